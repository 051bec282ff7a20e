#include "data/reader/history.h"

#include <math.h>

#include "data/base/memory.h"
#include "data/times.h"

enum { GAP_STEPS = 10, LONG_WEEKEND_DAYS = 5, STALE_DAYS = 5, STALE_INTRADAY_BARS = 30 };

/* A little under the 1.5 of a three-for-two split. */
static const double JUMP = 1.4;

static bool same_prices(const Series *series, size_t a, size_t b) {
    for (int role = 0; role <= ROLE_CLOSE; role++)
        if (series->fields[role].values[a] != series->fields[role].values[b]) return false;
    return true;
}

static bool drop_repeats(Series *series, ReadWarnings *warnings, Error *error) {
    size_t kept = 0, revised = 0;
    Place first_place = 0;
    int64_t first_time = 0;
    for (size_t row = 0; row < series->count; row++) {
        if (kept && series->time[row] == series->time[kept - 1]) {
            bool same = same_prices(series, --kept, row);
            warnings_count(warnings, same ? FLAW_REPEATED_BAR : FLAW_REVISED_BAR, series->place[row]);
            if (!same && revised++ == 0) {
                first_place = series->place[row];
                first_time = series->time[row];
            }
        }
        series_copy_row(series, kept++, row);
    }
    char text[TIME_TEXT_SIZE];
    if (revised > 1 && revised > series->count / 10)
        return FAIL_AT(warnings, first_place, error,
                       "the time %s is repeated with different prices, as are %zu of %zu rows. If the time of day was "
                       "lost, export the file again with it; if these are several markets, read them apart or give "
                       "`columns=symbol=NAME`",
                       time_format(first_time, text), revised, series->count);
    series->count = kept;
    return true;
}

/* Nights and weekends are no gaps. A market that pauses less than once in two weeks has none of those. */
static void count_gaps(const Series *series, int64_t step, ReadWarnings *warnings) {
    const int64_t *time = series->time;
    int64_t longest = GAP_STEPS * step, pauses = 0;
    for (size_t i = 1; i < series->count; i++) pauses += time[i] - time[i - 1] > longest;
    if (pauses * 14 > time_to_days(time[series->count - 1] - time[0]))
        longest = MAX(longest, LONG_WEEKEND_DAYS * MICROSECONDS_A_DAY);
    for (size_t i = 1; i < series->count; i++)
        if (time[i] - time[i - 1] > longest) warnings_count(warnings, FLAW_GAP, series->place[i]);
}

static void count_stale_runs_and_jumps(const Series *series, int64_t step, ReadWarnings *warnings) {
    const double *open = series->fields[ROLE_OPEN].values, *close = series->fields[ROLE_CLOSE].values;
    size_t run = 1, stale_run = is_daily_step(step) ? STALE_DAYS : STALE_INTRADAY_BARS;
    for (size_t i = 1; i < series->count; i++) {
        run = same_prices(series, i - 1, i) ? run + 1 : 1;
        if (run == stale_run) warnings_count(warnings, FLAW_STALE, series->place[i + 1 - run]);
        double before = close[i - 1];
        bool gapped = MIN(open[i], close[i]) > JUMP * before || JUMP * MAX(open[i], close[i]) < before;
        if (gapped || close[i] > 10 * before || 10 * close[i] < before)
            warnings_count(warnings, FLAW_JUMP, series->place[i]);
    }
}

static double *take_values(Field *field) {
    double *values = field->values;
    field->values = NULL;
    return values;
}

/* A missing value is the last one before it, and zero before the first. */
static void move_extra(Field *field, Bars *bars) {
    uint32_t missing = 0;
    for (uint32_t t = 0; t < bars->count; t++) {
        if (!isnan(field->values[t])) continue;
        field->values[t] = t ? field->values[t - 1] : 0;
        missing++;
    }
    if (missing == bars->count) return;
    bars->extras[bars->extra_count++] = (ExtraColumn){field->name, take_values(field), missing};
    field->name = NULL;
}

bool history_finish(Series *series, Bars *bars, Error *error) {
    ReadWarnings *warnings = &series->warnings;
    TRY(series_sort(series, error) && drop_repeats(series, warnings, error));
    bool lone_date =
        series->count == 1 && (series->time[0] + series->offset[0] * MICROSECONDS_A_SECOND) % MICROSECONDS_A_DAY == 0;
    if (lone_date || is_daily_step(series_typical_step(series))) {
        series_keep_dates(series);
        TRY(series_sort(series, error) && drop_repeats(series, warnings, error));
    }
    int64_t step = series->step = series_typical_step(series);
    count_gaps(series, step, warnings);
    count_stale_runs_and_jumps(series, step, warnings);

    Field *fields = series->fields;
    *bars = (Bars){.count = (uint32_t)series->count,
                   .time = series->time,
                   .open = take_values(&fields[ROLE_OPEN]),
                   .high = take_values(&fields[ROLE_HIGH]),
                   .low = take_values(&fields[ROLE_LOW]),
                   .close = take_values(&fields[ROLE_CLOSE]),
                   .volume = take_values(&fields[ROLE_VOLUME])};
    series->time = NULL;
    TRY(ALLOCATE(bars->extras, series->field_count - NUMBER_ROLE_COUNT, error));
    for (uint32_t i = NUMBER_ROLE_COUNT; i < series->field_count; i++) move_extra(&fields[i], bars);
    return true;
}
