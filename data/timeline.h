/* The bars of several markets in one order. A row holds the bars that go together, at most one of each market. */
#pragma once

#include <stddef.h>

#include "data/bars.h"
#include "data/base/range.h"

typedef enum {
    ALIGN_BY_TIME,   /* bars with one time; or with one date, if every market's bars are a day or more */
    ALIGN_BY_PERIOD, /* bars that start in one period of the longest bar, so that staggered clocks share their rows */
    ALIGN_BY_CLOSE,  /* bars that closed at one time */
} Alignment;

typedef struct {
    uint32_t market, bar;
} MarketBar;

typedef struct {
    uint32_t count;
    int64_t *time;         /* [count], rising: the earliest time, or close, of each row's bars */
    int64_t *latest_start; /* [count]: the latest time of each row's bars */
    size_t *first;         /* [count + 1]: where each row starts in `bars` */
    MarketBar *bars;       /* by row, and then by market */
    uint32_t **rows;       /* [market][bar, from the first of its range] */
    uint32_t *row_memory;
} Timeline;

/* Takes a range of each market, or with no ranges all the bars. The caller destroys `timeline`, after a failure too. */
MUST_CHECK bool timeline_create(Timeline *timeline, const Bars *markets, const Range *ranges, uint32_t market_count,
                                Alignment alignment, Error *error);
void timeline_destroy(Timeline *timeline);

static inline uint32_t timeline_row_size(const Timeline *timeline, uint32_t row) {
    return (uint32_t)(timeline->first[row + 1] - timeline->first[row]);
}
static inline const MarketBar *timeline_row(const Timeline *timeline, uint32_t row) {
    return timeline->bars + timeline->first[row];
}

/* Of a market's rows[count]. */
uint32_t bars_before_row(const uint32_t *rows, uint32_t count, uint32_t row);

/* Threads share the rows in parts, of which a short timeline has one. */
size_t timeline_part_count(const Timeline *timeline);
Range timeline_part(const Timeline *timeline, size_t part);

/* The first row at or after `time`; `count` if there is none. */
uint32_t timeline_find(const Timeline *timeline, int64_t time);

/* Gives times[row]: the latest time of those of a row's bars that are in the universe, or of an input; INT64_MIN if
 * none is. The caller frees them, after a failure too. */
MUST_CHECK bool member_times(int64_t **times, const Timeline *timeline, const Bars *markets, Error *error);

/* The largest of the markets' bar sizes over those ranges, or over all their bars. At least 1. */
int64_t longest_bar_size(const Bars *markets, const Range *ranges, uint32_t market_count);

/* Fills places[count] with each market's place in the order of their symbols. */
MUST_CHECK bool places_by_symbol(const Bars *markets, uint32_t count, uint32_t *places, Error *error);

/* A change of clocks can shorten a day. */
static inline bool is_a_day_or_more(int64_t bar_size) { return bar_size >= MICROSECONDS_A_DAY / 24 * 23; }
