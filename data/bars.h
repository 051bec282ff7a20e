/* One market's price history, a column for each field. */
#pragma once

#include <stdint.h>

#include "data/base/error.h"
#include "data/base/range.h"
#include "data/calendar.h"
#include "data/zone.h"

/* A column of the user's own, such as a funding rate. */
typedef struct {
    char *name;
    double *values;   /* [count], finite; or NaN before the column's first */
    uint32_t missing; /* how many of them the file lacked */
    bool *carried;    /* [count] which those are: each has the last earlier value. NULL if none is known. */
} ExtraColumn;

/* Owns all that it points to. Prices are finite and above zero, with low <= open, close <= high.
 *
 * `time` is the file's stamp for the bar, in UTC. For bars of a day or more, its UTC date is the bar's own date:
 * - Stamps on another clock, by their offsets or by `time-zone`, become 00:00 UTC of the date that this clock shows.
 *   So a bar stamped 17:00-05:00 has that day's date, though it closes on the next.
 * - Stamps in UTC stay as they are, such as 05:00 or 23:59:59.999, unless `time-zone` shows them to be local midnights.
 *   Two of those can share a date, since a day is 23 hours long when summer time starts.
 * - A resampled bar has 00:00 UTC of its period's first date. */
typedef struct {
    char *market; /* the symbol, else the file's name */
    uint32_t count, extra_count;
    int64_t *time;                              /* [count] microseconds since 1970, rising */
    double *open, *high, *low, *close, *volume; /* [count]; volume is zero where the file has none */
    ExtraColumn *extras;                        /* [extra_count] */
    int64_t *close_time;      /* [count] the instant, in UTC and rising, from which all of the bar is known */
    double *spread;           /* [count] at the open, not negative, in the file's own unit; or NULL */
    double *funding;          /* [count] the rate settled at the open; or NULL */
    bool *in_universe;        /* [count], or NULL for always */
    Zone clock;               /* of the rows' own offsets, for bars under a day; it has no rules if they are in UTC */
    bool is_input;            /* features may read it, and it is not traded */
    bool is_benchmark;        /* it is the input that results are measured against */
    bool prices_are_mids;     /* of the file's bids and asks, whatever `quotes` says */
    bool spread_is_in_prices; /* it is their difference, so `point` does not apply */
    bool stamps_are_ends;     /* a bar of under a day closes at its `time`, rounded up, and opened a bar size before */
    bool last_is_unfinished;  /* the data ends within the last bar. Whoever cuts that bar off clears this. */
    int64_t last_broken_row;  /* the time of the latest row whose prices could not all be true; zero if there is none */
} Bars;

/* Of each bar of some shuffled markets, market after market: which real bar it is, and what its prices are multiplied
 * by. */
typedef struct {
    uint32_t *sources;
    double *scales;
} BarOrigins;

/* Allocates zeroed columns, with no spread, funding, universe or extra ones. */
MUST_CHECK bool bars_create(Bars *bars, const char *market, uint32_t count, Error *error);
MUST_CHECK bool bars_add_extra(Bars *bars, const char *name, Error *error);
void bars_destroy(Bars *bars);

/* Whether the market may be held after this bar. */
static inline bool bars_in_universe(const Bars *bars, uint32_t bar) {
    return !bars->in_universe || bars->in_universe[bar];
}

/* Whether it may be held from this bar's open, as the bar before says. The first bar speaks for itself. */
static inline bool bars_may_hold(const Bars *bars, uint32_t bar) { return bars_in_universe(bars, bar - (bar > 0)); }

/* In how many of these bars the market is in the universe. */
uint32_t bars_count_in_universe(const Bars *bars, Range range);

/* Whether it is in the universe at no bar, or at its last bar no longer. */
static inline bool bars_never_in_universe(const Bars *bars) {
    return bars->in_universe && bars_count_in_universe(bars, (Range){0, bars->count}) == 0;
}
static inline bool bars_end_outside_universe(const Bars *bars) {
    return bars->count > 0 && !bars_in_universe(bars, bars->count - 1);
}

/* Keeps `count` bars from `first` on. */
void bars_keep(Bars *bars, uint32_t first, uint32_t count);

/* Sets each close time to the bar's time plus the bar size, in calendar months for monthly bars, or to the next bar's
 * time if that is sooner. A bar dated in the last days of a month ends with that month.
 * The size is judged on 32 steps before the bar, so after the first 33 bars, later ones change nothing but
 * the close of a bar that they show to have been cut short. A lone bar is taken to last a day. */
void bars_fill_close_times(Bars *bars);

/* How many of the column's values, counting back from the last of `bar_count`, were carried forward over blanks. */
uint32_t extra_carried_run(const ExtraColumn *extra, uint32_t bar_count);

/* The first of a column's values that is not NaN; `count` if there is none. */
uint32_t first_known(const double *values, uint32_t count);

/* A day with the clocks put forward is an hour short. */
static inline bool is_daily_step(int64_t step) { return step >= 23 * MICROSECONDS_AN_HOUR; }

/* Months differ in length, and so do days when the clocks change. */
static inline bool bar_size_is_shorter(int64_t size, int64_t other) { return (double)size < 0.85 * (double)other; }

/* The extra column of that name, in any letter case, else with any punctuation; NULL if there is none. */
const ExtraColumn *bars_find_extra(const Bars *bars, const char *name);

/* Whether each bar's four prices are its close. */
bool bars_have_closes_only(const Bars *bars);

/* The bar size: the median step, in microseconds, over a thousand steps spread through the bars. Zero for one bar. */
int64_t bars_typical_step(const Bars *bars);

/* The first bar at or after `time`; `count` if there is none. */
uint32_t bars_first_from(const Bars *bars, int64_t time);
