#include "data/reader/night_sessions.h"

#include <math.h>

#include "data/calendar.h"

#define EVENING (15 * MICROSECONDS_AN_HOUR)
#define LATE_NIGHT (20 * MICROSECONDS_AN_HOUR)

/* The rows of one date. If they are two rising runs, of which the second is wholly earlier, `turn` starts the second;
 * otherwise it is zero. */
typedef struct {
    size_t first, turn, end;
} DateRows;

static DateRows date_from(const Series *series, size_t first) {
    const int64_t *time = series->time;
    DateRows date = {first, 0, first + 1};
    size_t turns = 0;
    for (; date.end < series->count && time_to_days(time[date.end]) == time_to_days(time[first]); date.end++) {
        if (time[date.end] >= time[date.end - 1]) continue;
        date.turn = date.end;
        turns++;
    }
    if (turns != 1 || time[date.end - 1] >= time[first]) date.turn = 0;
    return date;
}

/* How far the price moves from one row into the next; zero if that cannot be told, as for targets. */
static double seam(const Series *series, size_t before, size_t after) {
    const double *open = series->fields[ROLE_OPEN].values, *close = series->fields[ROLE_CLOSE].values;
    double move = open ? fabs((open[after] > 0 ? open[after] : close[after]) / close[before] - 1) : 0;
    return isfinite(move) ? move : 0;
}

static bool seems_in_true_order(const Series *series) {
    size_t turned = 0, strays = 0;
    double as_written = 0, as_sorted = 0;
    for (DateRows date = {0}; date.end < series->count;) {
        date = date_from(series, date.end);
        strays += date.end < series->count && series->time[date.end] < series->time[date.first];
        if (!date.turn) continue;
        turned++;
        as_written += seam(series, date.turn - 1, date.turn);
        as_sorted += seam(series, date.end - 1, date.first);
    }
    return turned >= 2 && 10 * strays < turned && as_written <= as_sorted;
}

static void move_rows(Series *series, size_t first, size_t end, int64_t days) {
    for (size_t row = first; row < end; row++) {
        series->time[row] += days * MICROSECONDS_A_DAY;
        warnings_count(&series->warnings, FLAW_NIGHT_SESSION, series->place[row]);
    }
}

bool redate_night_sessions(Series *series, Error *error) {
    if (!seems_in_true_order(series)) return true;
    for (DateRows date = {0}; date.end < series->count;) {
        date = date_from(series, date.end);
        if (!date.turn) continue;
        int64_t start = time_since_midnight(series->time[date.first]);
        if (start >= EVENING)
            move_rows(series, date.first, date.turn, -1);
        else if (time_since_midnight(series->time[date.turn - 1]) >= LATE_NIGHT)
            move_rows(series, date.turn, date.end, 1);
        else
            return REFUSE_AT(series, series->place[date.turn], error,
                             "day after day the time runs back within one date while the prices follow on, so sorting "
                             "the rows would let a strategy see the future; export calendar dates and a 24-hour clock");
    }
    return true;
}
