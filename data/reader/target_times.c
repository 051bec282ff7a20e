#include "data/reader/target_times.h"

#include <string.h>

#include "data/base/memory.h"
#include "data/base/random.h"
#include "data/reader/bar_times.h"

typedef enum { BY_INSTANT, BY_DATE, BY_LOCAL_DAY } Matching;

/* Slots hold a time with its top bit turned over, so that zero is an empty one. */
static int64_t *slot_of(const BarTimes *times, int64_t time) {
    for (uint64_t hash = random_mix((uint64_t)time);; hash++) {
        int64_t *slot = &times->slots[hash & (times->slot_count - 1)];
        if (*slot == 0 || *slot == (time ^ INT64_MIN)) return slot;
    }
}

static bool add_time(BarTimes *times, int64_t time, Error *error) {
    if (2 * times->count >= times->slot_count) {
        BarTimes grown = {.count = times->count, .slot_count = MAX(2 * times->slot_count, 1024)};
        TRY(ALLOCATE(grown.slots, grown.slot_count, error));
        for (size_t i = 0; i < times->slot_count; i++)
            if (times->slots[i]) *slot_of(&grown, times->slots[i] ^ INT64_MIN) = times->slots[i];
        memory_free(times->slots);
        *times = grown;
    }
    int64_t *slot = slot_of(times, time);
    times->count += *slot == 0;
    *slot = time ^ INT64_MIN;
    return true;
}

/* What a row must say to name the bar. A day is written as its 00:00 UTC. */
static int64_t key_of(const Bars *bars, uint32_t t, Matching matching, const Zone *zone) {
    if (matching == BY_INSTANT) return bars->time[t];
    if (matching == BY_DATE) return time_to_days(bars->time[t]) * MICROSECONDS_A_DAY;
    int64_t within = bars->stamps_are_ends ? bars->close_time[t] - 1 : bars->time[t];
    return time_to_days(within + zone_offset_at(zone, within) * MICROSECONDS_A_SECOND) * MICROSECONDS_A_DAY;
}

static bool has_daily_bars(const Bars *bars) { return is_daily_step(bars_typical_step(bars)); }

bool target_clock_add_markets(TargetClock *clock, const Bars *markets, uint32_t count, Error *error) {
    for (const Bars *bars = markets; count > 1 && bars < markets + count; bars++) {
        if (bars > markets && bars->count == bars[-1].count &&
            memcmp(bars->time, bars[-1].time, bars->count * sizeof *bars->time) == 0)
            continue;
        Matching matching = has_daily_bars(bars) ? BY_DATE : clock->are_dates ? BY_LOCAL_DAY : BY_INSTANT;
        for (uint32_t t = 0; t < bars->count; t++) {
            int64_t key = key_of(bars, t, matching, clock->zone);
            TRY(add_time(&clock->bar_times, key, error));
            if (matching == BY_DATE && key != bars->time[t]) TRY(add_time(&clock->bar_times, bars->time[t], error));
        }
    }
    return true;
}

void target_clock_destroy(TargetClock *clock) {
    memory_free(clock->bar_times.slots);
    clock->bar_times = (BarTimes){0};
}

static bool are_midnights(const Series *series, bool on_own_clock) {
    for (size_t row = 0; row < series->count; row++)
        if (time_since_midnight(series->time[row] + (on_own_clock ? series->offset[row] * MICROSECONDS_A_SECOND : 0)))
            return false;
    return true;
}

static bool choose_matching(Series *series, const Bars *bars, const TargetClock *clock, Matching *matching,
                            Error *error) {
    bool is_daily = has_daily_bars(bars);
    *matching = is_daily ? BY_DATE : clock->are_dates ? BY_LOCAL_DAY : BY_INSTANT;
    /* 20:00-04:00 is the very start of the next day's bar, where days are those of UTC. */
    bool has_utc_days = time_since_midnight(bars->close_time[0]) == 0;
    if (*matching == BY_INSTANT || (has_utc_days && are_midnights(series, false))) return true;
    TRY(use_own_dates(series, clock->zone, error));
    if (!are_midnights(series, false)) *matching = BY_INSTANT;
    return true;
}

/* A row's own date may name a bar that was over, and followed by another, by the instant of the row. */
static uint32_t open_after_instant(const Bars *bars, uint32_t open, int64_t instant) {
    while (!bars->stamps_are_ends && open > 0 && open < bars->count && bars->close_time[open - 1] <= instant &&
           bars->time[open] <= instant)
        open++;
    return open;
}

bool place_targets(Series *series, const Bars *bars, const TargetClock *clock, StatedMarket *targets,
                   TargetMatches *matches, Error *error) {
    Matching matching;
    bool are_local_midnights = series->count > 1 && are_midnights(series, true);
    TRY(series_sort(series, error) && choose_matching(series, bars, clock, &matching, error) &&
        series_sort(series, error));
    matches->named_days = matching == BY_LOCAL_DAY;
    matches->named_midnights = matching == BY_INSTANT && are_local_midnights;
    const double *values = series->fields[ROLE_CLOSE].values;
    double current = 0;
    uint32_t begun = 0, last_open = 0;
    for (size_t row = 0; row < series->count; row++) {
        int64_t key = series->time[row];
        if (row + 1 < series->count && series->time[row + 1] == key) continue;
        while (begun < bars->count && key_of(bars, begun, matching, clock->zone) <= key) begun++;
        bool is_matched = (begun > 0 && key_of(bars, begun - 1, matching, clock->zone) == key) ||
                          (clock->bar_times.count && *slot_of(&clock->bar_times, key));
        matches->matched += is_matched;
        if (!is_matched && !(clock->has_span && (begun == 0 || begun == bars->count)))
            tally_add(&matches->unmatched, (Tally){1, series->place[row]});
        uint32_t open = begun + (!is_matched && matching != BY_LOCAL_DAY);
        if (series->stamp && !clock->are_dates) open = open_after_instant(bars, open, series->stamp[row]);
        /* A later row that takes effect sooner overtakes those before it. */
        for (; last_open > open; last_open--) targets->stated[last_open] = targets->changed[last_open] = false;
        if (open > bars->count) continue;
        targets->changed[open] |= values[row] != current;
        targets->stated[open] = true;
        targets->target[open] = current = values[row];
        last_open = open;
    }
    for (uint32_t open = 0; open <= bars->count; open++) {
        double before = open ? targets->target[open - 1] : 0;
        if (!targets->stated[open]) targets->target[open] = before;
        targets->changed[open] |= targets->target[open] != before;
    }
    return true;
}
