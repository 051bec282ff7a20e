#pragma once

/* A champion's networks buy, sell or hold. A committee's give a signal, and are scored as portfolios. */
typedef enum { MODEL_CHAMPION, MODEL_COMMITTEE, MODEL_COUNT } Model;

extern const char *const MODEL_NAMES[MODEL_COUNT];
