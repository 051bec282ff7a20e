#include "app/workflow/predict/staleness.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "app/core/prediction/freshness.h"
#include "app/core/verdict/span.h"
#include "data/base/memory.h"
#include "data/times.h"

/* A holiday, or a vendor's delay, takes one bar from every market at once. */
enum { FORGIVEN_BARS = 1 };

typedef struct {
    Task *task;
    const Strategy *strategy;
    const Reading *reading;
    int64_t now, latest_close;
    Span max_age;
    bool stale;
} Checking;

static int64_t last_close(const Bars *bars) { return bars->close_time[bars->count - 1]; }

static const char *plural(uint32_t count) { return count == 1 ? "" : "s"; }

/* In whole units, rounded down. */
static const char *format_age(int64_t age, char text[TIME_TEXT_SIZE]) {
    const int64_t minute = 60 * MICROSECONDS_A_SECOND;
    const int64_t month = 487 * MICROSECONDS_A_DAY / 16; /* a twelfth of 365.25 days */
    if (age >= 3 * month) {
        snprintf(text, TIME_TEXT_SIZE, "%" PRId64 " months", age / month);
        return text;
    }
    int64_t unit = age >= 3 * MICROSECONDS_A_DAY     ? MICROSECONDS_A_DAY
                   : age >= 3 * MICROSECONDS_AN_HOUR ? MICROSECONDS_AN_HOUR
                   : age >= minute                   ? minute
                                                     : 1;
    return duration_format(age / unit * unit, text);
}

/* A month is taken at its longest. */
static bool check_max_age(const Checking *check, const Bars *bars, Error *error) {
    char time[TIME_TEXT_SIZE], age[TIME_TEXT_SIZE];
    const Span *most = &check->max_age;
    bool is_old = most->bars
                      ? bars_overdue(bars, check->now, check->strategy->bar_size) >= most->bars
                      : check->now - last_close(bars) > most->microseconds + most->months * 31 * MICROSECONDS_A_DAY;
    return !is_old || FAIL(error, "%s: the last bar, %s, closed %s ago, which is more than `max-age=%s`", bars->market,
                           time_format(bars->time[bars->count - 1], time),
                           format_age(check->now - last_close(bars), age), check->task->settings.max_age);
}

static void check_age(Checking *check, const Bars *bars) {
    char time[TIME_TEXT_SIZE], age[TIME_TEXT_SIZE];
    bool is_vouched_for = span_is_set(check->max_age);
    uint32_t behind = bars_overdue(bars, check->latest_close, check->strategy->bar_size);
    time_format(bars->time[bars->count - 1], time);
    bool is_old =
        !is_vouched_for && behind == 0 && bars_overdue(bars, check->now, check->strategy->bar_size) > FORGIVEN_BARS;
    if (is_old && *check->task->settings.as_of) {
        task_warn(check->task, "%s is stale: its last bar, %s, closed %s before the time of `as-of`", bars->market,
                  time, format_age(check->now - last_close(bars), age));
        check->stale = true;
    } else if (is_old && check->task->settings.capital > 0) {
        task_warn(check->task, "%s: its order is for the bar of %s, which is old; `as-of=now` refuses such orders",
                  bars->market, time);
    } else if (behind > 0 && is_vouched_for) {
        task_warn(check->task, "%s lags the other markets, within `max-age`: its last bar is %s", bars->market, time);
    } else if (behind > 0) {
        task_warn(check->task,
                  "%s is stale: its last bar, %s, lags the other markets by %s; `max-age` allows for a holiday, and "
                  "`symbols` leaves out a market that has ended",
                  bars->market, time, format_age(check->latest_close - last_close(bars), age));
        check->stale = true;
    }
}

static bool is_first_to_read(const FeatureSet *features, uint32_t index) {
    for (uint32_t i = 0; i < index; i++)
        if (feature_column(&features->features[i]) &&
            strcmp(feature_column(&features->features[i]), feature_column(&features->features[index])) == 0)
            return false;
    return true;
}

static void check_columns(Checking *check, const Bars *bars) {
    const FeatureSet *features = &check->strategy->features;
    for (uint32_t i = 0; i < features->count; i++) {
        const char *name = feature_column(&features->features[i]);
        const ExtraColumn *column = name && is_first_to_read(features, i) ? bars_find_extra(bars, name) : NULL;
        uint32_t run = column ? column_overdue(column, bars->count) : 0;
        if (run == 0) continue;
        task_warn(check->task, "%s is stale: its column %s is blank in the last %u bar%s, and was carried forward",
                  bars->market, column->name, run, plural(run));
        check->stale = true;
    }
}

static bool has_market(const Reading *reading, const char *symbol) {
    for (uint32_t m = 0; m < reading->market_count; m++)
        if (strcmp(reading->markets[m].market, symbol) == 0) return true;
    return false;
}

/* Prices with none of a champion's symbols are another market altogether, which it may be put to. */
static void check_missing(Checking *check) {
    const Strategy *strategy = check->strategy;
    bool any = false;
    if (*check->task->settings.symbols) return;
    for (uint32_t i = 0; !any && i < strategy->symbol_count; i++)
        any = has_market(check->reading, strategy->symbols[i]);
    for (uint32_t i = 0; any && i < strategy->symbol_count; i++) {
        if (has_market(check->reading, strategy->symbols[i])) continue;
        task_warn(check->task,
                  "%s is missing from the prices, so they are stale; to go on without it, list the others in "
                  "`symbols`",
                  strategy->symbols[i]);
        check->stale = true;
    }
}

bool check_staleness(Task *task, const Strategy *strategy, const Reading *reading, int64_t now, bool *stale,
                     Error *error) {
    Checking check = {task, strategy, reading, now, .latest_close = INT64_MIN};
    const Bars *end = reading->markets + reading->market_count;
    TRY(span_parse(task->settings.max_age, "`max-age`", &check.max_age, error));
    for (const Bars *bars = reading->markets; bars < end; bars++)
        if (bars->count) check.latest_close = MAX(check.latest_close, last_close(bars));
    check_missing(&check);
    for (const Bars *bars = reading->markets; bars < end; bars++) {
        if (bars->count == 0) continue;
        if (span_is_set(check.max_age)) TRY(check_max_age(&check, bars, error));
        check_age(&check, bars);
        check_columns(&check, bars);
    }
    *stale = check.stale;
    return true;
}
