/* Builds a JSON document in Jansson. `key` names a member of an object, and is NULL elsewhere. A failure sticks, so a
 * run of calls is checked once, when the document is written. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "data/base/buffer.h"

enum { DEEPEST_JSON = 16 };

/* Starts as {0}. The first value that is put is the root. */
typedef struct {
    json_t *root;
    json_t *open[DEEPEST_JSON];
    uint32_t depth;
    bool failed;
} Json;

void json_destroy(Json *json);

void json_begin_object(Json *json, const char *key);
void json_end_object(Json *json);
void json_begin_array(Json *json, const char *key);
void json_end_array(Json *json);

/* NULL text, and a number that is not finite, are null. Broken UTF-8 becomes U+FFFD. Numbers read back exactly, and a
 * whole one is written as an integer. */
void json_put_text(Json *json, const char *key, const char *text);
void json_put_time(Json *json, const char *key, int64_t microseconds);
void json_put_number(Json *json, const char *key, double value);
void json_put_float(Json *json, const char *key, float value);
void json_put_integer(Json *json, const char *key, int64_t value);
void json_put_bool(Json *json, const char *key, bool value);
void json_put_null(Json *json, const char *key);
/* Takes over the caller's reference. NULL is a failure to allocate. */
void json_put_value(Json *json, const char *key, json_t *value);

typedef enum { LAYOUT_COMPACT, LAYOUT_ONE_LINE, LAYOUT_INDENTED } JsonLayout;

/* Appends the document, with no newline after it. The text holds nothing that steers a terminal. The document's
 * failure, or this call's, sticks to the buffer. */
void json_write(const Json *json, JsonLayout layout, Buffer *text);
