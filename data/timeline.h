/* The times at which any of several markets has a bar. */
#pragma once

#include "data/bars.h"

typedef struct {
    uint32_t count;
    int64_t *time; /* [count], rising */
} Timeline;

/* Leaves out each market's first `skipped` bars. The caller destroys `timeline`, after a failure too. */
MUST_CHECK bool timeline_create(Timeline *timeline, const Bars *markets, uint32_t market_count, uint32_t skipped,
                                Error *error);
void timeline_destroy(Timeline *timeline);

/* The first place at or after `time`; `count` if there is none. */
uint32_t timeline_find(const Timeline *timeline, int64_t time);
