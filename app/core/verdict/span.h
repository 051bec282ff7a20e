/* A length of history: a number of bars, or of calendar units. */
#pragma once

#include "data/timeline.h"

/* At most one is above zero. */
typedef struct {
    int64_t bars, months, microseconds;
} Span;

static inline bool span_is_set(Span span) { return span.bars || span.months || span.microseconds; }

/* Reads 500 (bars), 2y, 6mo, 4w, 30d, 12h or 90min. Empty text is no span. `setting` is for the message. */
MUST_CHECK bool span_parse(const char *text, const char *setting, Span *span, Error *error);

/* The place that lies `times` spans after another, or before it if that is negative; from 0 to the timeline's count. */
uint32_t span_move(const Timeline *timeline, uint32_t place, Span span, int64_t times);
