#include "app/core/prediction/freshness.h"

#include "data/base/memory.h"
#include "data/timeline.h"

#define WEEK (7 * MICROSECONDS_A_DAY)
enum { WEEKS_COMPARED = 3, RUNS_COMPARED = 10 };

static uint32_t closed_by(const Bars *bars, int64_t time) {
    return bars_first_from(&(Bars){.count = bars->count, .time = bars->close_time}, time + 1);
}

uint32_t bars_closed_at(const Bars *bars, int64_t time) {
    return MIN(closed_by(bars, time), bars->count - bars->last_is_unfinished);
}

uint32_t bars_overdue(const Bars *bars, int64_t now, int64_t usual_size) {
    int64_t last = bars->close_time[bars->count - 1], size = bars->count > 1 ? bars_typical_step(bars) : usual_size;
    /* A change of clocks moves a daily close by an hour. */
    int64_t slack = is_a_day_or_more(size) ? MICROSECONDS_AN_HOUR : 0;
    if (now <= last + slack) return 0;
    if (now - last > WEEK || size > WEEK / 2 || last - WEEK < bars->close_time[0])
        return (uint32_t)MIN((now - last + slack) / size, UINT32_MAX);
    uint32_t weeks = 0, sum = 0, least = UINT32_MAX, most = 0;
    for (int64_t back = WEEK; weeks < WEEKS_COMPARED && last - back >= bars->close_time[0]; back += WEEK, weeks++) {
        uint32_t count = closed_by(bars, now - back + slack) - closed_by(bars, last - back + slack);
        sum += count;
        least = MIN(least, count);
        most = MAX(most, count);
    }
    return weeks == WEEKS_COMPARED ? sum - least - most : most;
}

uint32_t column_overdue(const ExtraColumn *column, uint32_t bar_count) {
    uint32_t last_run = extra_carried_run(column, bar_count), end = bar_count - last_run, longest = 0, blanks = 0;
    if (last_run == 0) return 0;
    uint32_t runs = 0;
    for (; runs < RUNS_COMPARED && end > 1; runs++) {
        uint32_t run = extra_carried_run(column, end - 1);
        end -= run + 1;
        if (end == 0) break; /* blanks before the first value say nothing of its pace */
        longest = MAX(longest, run);
        blanks += run > 0;
    }
    return 2 * blanks > runs && last_run <= longest ? 0 : last_run;
}
