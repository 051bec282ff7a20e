#include "data/bars.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data/base/memory.h"
#include "data/words.h"

enum { STEP_SAMPLES = 1001, RECENT_STEPS = 32, LATE_IN_MONTH = 24 };

bool bars_create(Bars *bars, const char *market, uint32_t count, Error *error) {
    *bars = (Bars){.market = memory_copy_text(market, error), .count = count};
    if (bars->market && ALLOCATE(bars->time, count, error) && ALLOCATE(bars->open, count, error) &&
        ALLOCATE(bars->high, count, error) && ALLOCATE(bars->low, count, error) &&
        ALLOCATE(bars->close, count, error) && ALLOCATE(bars->volume, count, error) &&
        ALLOCATE(bars->close_time, count, error))
        return true;
    bars_destroy(bars);
    return false;
}

bool bars_add_extra(Bars *bars, const char *name, Error *error) {
    size_t capacity = bars->extra_count;
    TRY(RESERVE(bars->extras, capacity, bars->extra_count + 1, error));
    ExtraColumn extra = {.name = memory_copy_text(name, error)};
    if (!extra.name || !ALLOCATE(extra.values, bars->count, error)) {
        memory_free(extra.name);
        return false;
    }
    bars->extras[bars->extra_count++] = extra;
    return true;
}

void bars_destroy(Bars *bars) {
    for (uint32_t i = 0; i < bars->extra_count; i++) {
        memory_free(bars->extras[i].name);
        memory_free(bars->extras[i].values);
        memory_free(bars->extras[i].carried);
    }
    void *owned[] = {bars->market, bars->time,   bars->open,       bars->high,   bars->low,     bars->close,
                     bars->volume, bars->extras, bars->close_time, bars->spread, bars->funding, bars->in_universe};
    for (size_t i = 0; i < COUNT_OF(owned); i++) memory_free(owned[i]);
    zone_destroy(&bars->clock);
    *bars = (Bars){0};
}

static void keep_items(void *items, size_t size, uint32_t first, uint32_t count) {
    if (items && first) memmove(items, (char *)items + first * size, count * size);
}

void bars_keep(Bars *bars, uint32_t first, uint32_t count) {
    void *columns[] = {bars->time,   bars->open,       bars->high,   bars->low,    bars->close,
                       bars->volume, bars->close_time, bars->spread, bars->funding};
    for (size_t i = 0; i < COUNT_OF(columns); i++) keep_items(columns[i], sizeof(double), first, count);
    keep_items(bars->in_universe, sizeof *bars->in_universe, first, count);
    for (ExtraColumn *extra = bars->extras; extra < bars->extras + bars->extra_count; extra++) {
        keep_items(extra->values, sizeof *extra->values, first, count);
        keep_items(extra->carried, sizeof *extra->carried, first, count);
        if (!extra->carried) continue;
        extra->missing = 0;
        for (uint32_t t = 0; t < count; t++) extra->missing += extra->carried[t];
    }
    bars->last_is_unfinished &= first + count == bars->count;
    bars->count = count;
}

uint32_t bars_count_in_universe(const Bars *bars, Range range) {
    if (!bars->in_universe) return range.count;
    uint32_t count = 0;
    for (uint32_t i = 0; i < range.count; i++) count += bars->in_universe[range.first + i];
    return count;
}

uint32_t extra_carried_run(const ExtraColumn *extra, uint32_t bar_count) {
    uint32_t run = 0;
    while (extra->carried && run < bar_count && extra->carried[bar_count - 1 - run]) run++;
    return run;
}

uint32_t first_known(const double *values, uint32_t count) {
    uint32_t first = 0;
    while (first < count && isnan(values[first])) first++;
    return first;
}

const ExtraColumn *bars_find_extra(const Bars *bars, const char *name) {
    for (uint32_t i = 0; i < bars->extra_count; i++)
        if (equal_in_any_case(bars->extras[i].name, name)) return &bars->extras[i];
    for (uint32_t i = 0; i < bars->extra_count; i++)
        if (names_match(bars->extras[i].name, name)) return &bars->extras[i];
    return NULL;
}

bool bars_have_closes_only(const Bars *bars) {
    for (uint32_t t = 0; t < bars->count; t++)
        if (bars->high[t] != bars->low[t]) return false;
    return true;
}

static int compare_steps(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* Mostly one step is more than half of all, and then one of the first few is it. */
static int64_t median_step(int64_t *steps, size_t count) {
    enum { GUESSES = 5 };
    for (size_t guess = 0; guess < MIN(count, GUESSES); guess++) {
        size_t votes = 0;
        for (size_t i = 0; i < count; i++) votes += steps[i] == steps[guess];
        if (2 * votes > count) return steps[guess];
    }
    qsort(steps, count, sizeof *steps, compare_steps);
    return steps[(count - 1) / 2];
}

int64_t bars_typical_step(const Bars *bars) {
    if (bars->count < 2) return 0;
    int64_t steps[STEP_SAMPLES];
    uint32_t available = bars->count - 1, samples = MIN(available, STEP_SAMPLES), stride = available / samples;
    for (uint32_t i = 0; i < samples; i++) {
        /* The jitter keeps the samples from falling on every weekend. Dividing by a constant is several times as fast.
         */
        uint64_t t =
            (samples < STEP_SAMPLES ? i : (uint64_t)i * available / STEP_SAMPLES) + (stride > 1 ? i * i % stride : 0);
        steps[i] = bars->time[t + 1] - bars->time[t];
    }
    return median_step(steps, samples);
}

/* The lower quartile of the steps from `time` on: nights, weekends and missing bars only make steps longer.
 * `guess` spares the sorting. */
static int64_t size_of_steps(const int64_t *time, uint32_t count, int64_t guess) {
    int64_t steps[RECENT_STEPS];
    uint32_t shorter = 0, equal = 0, rank = (count - 1) / 4;
    for (uint32_t i = 0; i < count; i++) {
        steps[i] = time[i + 1] - time[i];
        shorter += steps[i] < guess;
        equal += steps[i] == guess;
    }
    if (shorter <= rank && rank < shorter + equal) return guess;
    qsort(steps, count, sizeof *steps, compare_steps);
    return steps[rank];
}

static int64_t end_of_months(int64_t time, int64_t size) {
    int64_t month = time_to_months(time), within = time - time_from_months(month);
    if (time_to_days(within) >= LATE_IN_MONTH) return time_from_months(month + 1) + time_since_midnight(time);
    /* A month's first trading day stands for its first day. */
    if (time_to_days(within) < 4) within = time_since_midnight(time);
    return time_from_months(month + (time_to_days(size) * 12 + 182) / 365) + within;
}

void bars_fill_close_times(Bars *bars) {
    const int64_t *time = bars->time;
    int64_t size = MICROSECONDS_A_DAY;
    for (uint32_t t = 0; t < bars->count; t++) {
        if (t % RECENT_STEPS == 0 && bars->count > 1)
            size = size_of_steps(time + (t ? t - RECENT_STEPS : 0), MIN(bars->count - 1, RECENT_STEPS), size);
        int64_t end = size > 27 * MICROSECONDS_A_DAY ? end_of_months(time[t], size) : time[t] + size;
        bars->close_time[t] = t + 1 < bars->count ? MIN(end, time[t + 1]) : end;
    }
}

uint32_t bars_first_from(const Bars *bars, int64_t time) {
    uint32_t low = 0, high = bars->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (bars->time[middle] < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
