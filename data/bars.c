#include "data/bars.h"

#include <stdlib.h>
#include <string.h>

#include "data/base/memory.h"
#include "data/words.h"

enum { STEP_SAMPLES = 1001 };

bool bars_create(Bars *bars, const char *market, uint32_t count, Error *error) {
    *bars = (Bars){.market = memory_copy_text(market, error), .count = count};
    if (bars->market && ALLOCATE(bars->time, count, error) && ALLOCATE(bars->open, count, error) &&
        ALLOCATE(bars->high, count, error) && ALLOCATE(bars->low, count, error) &&
        ALLOCATE(bars->close, count, error) && ALLOCATE(bars->volume, count, error))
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
    }
    void *owned[] = {bars->market, bars->time,  bars->open,   bars->high,
                     bars->low,    bars->close, bars->volume, bars->extras};
    for (size_t i = 0; i < COUNT_OF(owned); i++) memory_free(owned[i]);
    *bars = (Bars){0};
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

int64_t bars_typical_step(const Bars *bars) {
    if (bars->count < 2) return 0;
    int64_t steps[STEP_SAMPLES];
    uint64_t available = bars->count - 1, samples = MIN(available, STEP_SAMPLES), stride = available / samples;
    for (uint64_t i = 0; i < samples; i++) {
        /* The jitter keeps the samples from falling on every weekend. */
        uint64_t t = i * available / samples + i * i % stride;
        steps[i] = bars->time[t + 1] - bars->time[t];
    }
    qsort(steps, samples, sizeof *steps, compare_steps);
    return steps[(samples - 1) / 2];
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
