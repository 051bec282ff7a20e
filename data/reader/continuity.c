#include "data/reader/continuity.h"

#include "data/base/memory.h"
#include "data/times.h"

enum { GAP_STEPS = 10, LONG_WEEKEND_DAYS = 5, STALE_DAYS = 5, STALE_INTRADAY_BARS = 30 };

/* A little under the 1.5 of a three-for-two split. */
static const double JUMP = 1.4;

/* Nights and weekends are no gaps. A market that pauses less than once in two weeks has none of those. */
static void count_gaps(const Bars *bars, const Place *places, int64_t step, ReadWarnings *warnings) {
    const int64_t *time = bars->time;
    int64_t longest = GAP_STEPS * step, pauses = 0;
    for (uint32_t t = 1; t < bars->count; t++) pauses += time[t] - time[t - 1] > longest;
    if (pauses * 14 > time_to_days(time[bars->count - 1] - time[0]))
        longest = MAX(longest, LONG_WEEKEND_DAYS * MICROSECONDS_A_DAY);
    for (uint32_t t = 1; pauses && t < bars->count; t++)
        if (time[t] - time[t - 1] > longest) warnings_count(warnings, FLAW_GAP, places[t]);
}

static void count_stale_runs_and_jumps(const Bars *bars, const Place *places, int64_t step, ReadWarnings *warnings) {
    const double *open = bars->open, *close = bars->close;
    uint32_t run = 1, stale_run = is_daily_step(step) ? STALE_DAYS : STALE_INTRADAY_BARS;
    for (uint32_t t = 1; t < bars->count; t++) {
        double before = close[t - 1];
        bool is_same = close[t] == before && open[t] == open[t - 1] && bars->high[t] == bars->high[t - 1] &&
                       bars->low[t] == bars->low[t - 1];
        run = is_same ? run + 1 : 1;
        if (run == stale_run) warnings_count(warnings, FLAW_STALE, places[t + 1 - run]);
        bool gapped = MIN(open[t], close[t]) > JUMP * before || JUMP * MAX(open[t], close[t]) < before;
        if (gapped || close[t] > 10 * before || 10 * close[t] < before) warnings_count(warnings, FLAW_JUMP, places[t]);
    }
}

bool check_continuity(Bars *bars, const Place *places, int64_t written, ReadWarnings *warnings, Error *error) {
    int64_t step = bars_typical_step(bars);
    count_gaps(bars, places, step, warnings);
    count_stale_runs_and_jumps(bars, places, step, warnings);
    (void)written, (void)error;
    return true;
}
