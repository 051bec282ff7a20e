/* The open at which each row of targets takes effect; see targets.h for the rules. */
#pragma once

#include "data/reader/series.h"
#include "data/reader/targets.h"

/* The times that name a bar of any market. Starts as {0}. */
typedef struct {
    size_t count, slot_count;
    int64_t *slots;
} BarTimes;

typedef struct {
    const Zone *zone;
    bool are_dates; /* no row has a time of day */
    bool has_span;  /* `start` or `end` has cut the bars, so rows beyond them are expected */
    BarTimes bar_times;
} TargetClock;

/* What became of one market's rows. */
typedef struct {
    size_t matched;
    Tally unmatched;
    bool named_days, named_midnights; /* of bars under a day: by bare dates, or by times that are all 00:00 */
} TargetMatches;

MUST_CHECK bool target_clock_add_markets(TargetClock *clock, const Bars *markets, uint32_t count, Error *error);
void target_clock_destroy(TargetClock *clock);

/* `series` has the targets as its closes, with their times settled. `targets` starts as zeros. */
MUST_CHECK bool place_targets(Series *series, const Bars *bars, const TargetClock *clock, StatedMarket *targets,
                              TargetMatches *matches, Error *error);
