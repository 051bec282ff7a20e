#include "data/reader/bar_times.h"

#include <stdlib.h>
#include <string.h>

#include "data/base/memory.h"
#include "data/reader/night_sessions.h"

#define MINUTE (60 * MICROSECONDS_A_SECOND)
#define NOON (12 * MICROSECONDS_AN_HOUR)
/* No exchange opens this late on its own clock or in UTC, and most have closed. */
#define LATE_AFTERNOON (16 * MICROSECONDS_AN_HOUR)

/* In UTC where the row has its own offset. */
static int64_t rough_time(const Series *series, size_t row) {
    return series->time[row] - (series->offset[row] == NO_OFFSET ? 0 : series->offset[row] * MICROSECONDS_A_SECOND);
}

bool settle_times(Series *series, const Zone *zone, Error *error) {
    int64_t *time = series->time, direction = 0;
    for (size_t i = 1; i < series->count; i++) {
        int64_t step = rough_time(series, i) - rough_time(series, i - 1);
        direction += (step > 0) - (step < 0);
    }
    if (direction < 0) series_reverse(series);
    if ((size_t)llabs(direction) + 1 < series->count) TRY(redate_night_sessions(series, error));
    for (size_t i = 0; i < series->count; i++) {
        if (series->offset[i] == NO_OFFSET &&
            !zone_offset(zone, time[i], i ? time[i - 1] : INT64_MIN, &series->offset[i]))
            warnings_count(&series->warnings, FLAW_SKIPPED_TIME, series->place[i]);
        time[i] -= series->offset[i] * MICROSECONDS_A_SECOND;
        if (i && time[i] < time[i - 1]) warnings_count(&series->warnings, FLAW_OUT_OF_ORDER, series->place[i]);
    }
    return true;
}

static int64_t instant_of(const Series *series, size_t row) {
    return (series->stamp ? series->stamp : series->time)[row];
}

static int64_t local_time(const Series *series, size_t row) {
    return instant_of(series, row) + series->offset[row] * MICROSECONDS_A_SECOND;
}

/* An end is often written as the last second or millisecond before it. */
static int64_t round_end(int64_t time, int64_t step) {
    int64_t unit = step >= MINUTE ? MINUTE : MICROSECONDS_A_SECOND, rounded = (divide_down(time - 1, unit) + 1) * unit;
    return rounded - time <= (step >= MINUTE ? MICROSECONDS_A_SECOND : step / 1000) ? rounded : time;
}

/* Whether times in UTC are the zone's midnights, or its mornings on the day after. */
static bool are_days_of_zone(const Series *series, const Zone *zone) {
    size_t shifted = 0, midnights = 0, utc_days = 0;
    for (size_t i = 0; i < series->count; i++) {
        int64_t time = series->time[i], local = time + zone_offset_at(zone, time) * MICROSECONDS_A_SECOND;
        utc_days += time_since_midnight(round_end(time, MICROSECONDS_A_DAY)) == 0;
        midnights += local != time && time_since_midnight(local) == 0;
        shifted += time_to_days(local) > time_to_days(time) && time_since_midnight(local) < NOON;
    }
    return utc_days < series->count && (shifted || 2 * midnights > series->count);
}

bool use_own_dates(Series *series, const Zone *zone, Error *error) {
    bool in_utc = true;
    for (size_t i = 0; i < series->count; i++) in_utc &= series->offset[i] == 0;
    if (in_utc && !are_days_of_zone(series, zone)) return true;
    TRY(ALLOCATE(series->stamp, series->capacity, error));
    for (size_t i = 0; i < series->count; i++) {
        if (in_utc) series->offset[i] = zone_offset_at(zone, series->time[i]);
        series->stamp[i] = series->time[i];
        series->time[i] = time_to_days(local_time(series, i)) * MICROSECONDS_A_DAY;
    }
    return true;
}

/* How many stamps fall on each day of the week, at or after that time of day on their own clock. */
static size_t count_weekdays(const Series *series, int64_t from, size_t weekdays[7]) {
    size_t total = 0;
    for (size_t i = 0; i < series->count; i++) {
        if (time_since_midnight(local_time(series, i)) < from) continue;
        weekdays[time_to_weekday(local_time(series, i))]++;
        total++;
    }
    return total;
}

/* Days that start in the evening are stamped from Sunday to Thursday, and those that end there from Monday to Friday.
 */
static bool stamps_seem_ends(const Series *series) {
    size_t weekdays[7] = {0}, rounded = 0, sampled = MIN(series->count, HEAD_BARS);
    for (size_t i = 0; i < sampled; i++)
        rounded += round_end(instant_of(series, i), series->step) != instant_of(series, i);
    if (4 * rounded > 3 * sampled) return true;
    return is_daily_step(series->step) && 10 * count_weekdays(series, LATE_AFTERNOON, weekdays) >= 9 * series->count &&
           series->count >= 5 && weekdays[FRIDAY] && !weekdays[SATURDAY] && !weekdays[SUNDAY];
}

static bool warn_of_evening_dates(Series *series, Error *error) {
    size_t weekdays[7] = {0};
    count_weekdays(series, NOON - MICROSECONDS_AN_HOUR, weekdays);
    if (!weekdays[SUNDAY] || weekdays[FRIDAY] || series->count < 5) return true;
    return warnings_add_at(&series->warnings, FLAW_EVENING_DATES, series->place[0], error,
                           "the bars are stamped late on Sunday to Thursday in UTC, so each is dated a day early if "
                           "those are local midnights; give the market's `time-zone`");
}

/* A stated length is believed if the bar then ends before the next begins, or not long after its usual end. */
static int64_t length_of(const Series *series, const Bars *bars, uint32_t t) {
    const double *stated = series->fields[ROLE_CLOSE_TIME].values;
    int64_t usual = bars->close_time[t] - bars->time[t], start = instant_of(series, t);
    int64_t most = t + 1 < bars->count ? instant_of(series, t + 1) - start : usual + usual / 2;
    return stated && stated[t] > 0 && stated[t] <= (double)MIN(most, usual + usual / 2)
               ? round_end(start + (int64_t)stated[t], series->step) - start
               : 0;
}

static int64_t close_time_of(const Series *series, const Zone *zone, const Bars *bars, uint32_t t) {
    int64_t start = instant_of(series, t), length = length_of(series, bars, t);
    bool is_date = is_daily_step(series->step) && time_since_midnight(local_time(series, t)) == 0;
    if (bars->stamps_are_ends && !is_date) return round_end(start, series->step);
    if (length) return start + length;
    length = bars->stamps_are_ends ? MICROSECONDS_A_DAY : bars->close_time[t] - bars->time[t];
    /* A day that the zone's clock changes in is not 24 hours long. */
    bool follows_zone = series->stamp && zone_offset_at(zone, start) == series->offset[t];
    int64_t end = follows_zone ? zone_to_utc(zone, local_time(series, t) + length) : start + length;
    return t + 1 < bars->count ? MIN(end, instant_of(series, t + 1)) : end;
}

bool find_close_times(Series *series, const Choices *choices, Bars *bars, Error *error) {
    TRY(ALLOCATE(bars->close_time, bars->count, error));
    bars_fill_close_times(bars);
    bars->stamps_are_ends = series->stamps_are_ends || stamps_seem_ends(series);
    if (bars->stamps_are_ends || series->stamp || series->fields[ROLE_CLOSE_TIME].values)
        for (uint32_t t = 0; t < bars->count; t++)
            bars->close_time[t] =
                MAX(close_time_of(series, &choices->zone, bars, t), t ? bars->close_time[t - 1] + 1 : INT64_MIN);
    bool is_in_doubt = is_daily_step(series->step) && !series->stamp && !choices->has_zone && !bars->stamps_are_ends;
    return !is_in_doubt || warn_of_evening_dates(series, error);
}
