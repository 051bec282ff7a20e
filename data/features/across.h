/* How a value is read across markets, which are in the order of their symbols. Each market gives its latest value.
 * Exported C holds this text, so it needs nothing but the C library. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A market's value is forgotten once this many periods of the longest bar have passed without it. Only periods in which
 * some market has a bar count, so a weekend is none. */
enum { LONGEST_ABSENCE = 5 };

/* Starts as {0}. */
typedef struct {
    int64_t latest, count;
} PeriodCounter;

/* Takes the latest time of the bars that have just closed, and says whether they begin a period. */
static inline bool period_begins(PeriodCounter *periods, int64_t time, int64_t period) {
    int64_t number = time / period - (time % period < 0);
    if (periods->count > 0 && number <= periods->latest) return false;
    periods->latest = number;
    periods->count++;
    return true;
}

/* `seen` is the counter's count at the market's last bar. */
static inline bool is_forgotten(const PeriodCounter *periods, int64_t seen) {
    return periods->count - seen > LONGEST_ABSENCE;
}

/* A sum tree over `count` markets is 2 * count doubles: market m's value is at count + m, and their total at 1. Its
 * order is fixed, so the total depends on the values alone, and yet one changed value costs only a few additions. */
static inline void tree_sum_all(double *tree, uint32_t count) {
    for (size_t node = count - 1; node > 0; node--) tree[node] = tree[2 * node] + tree[2 * node + 1];
}

static inline void tree_sum_changed(double *tree, uint32_t count, const uint32_t *changed, uint32_t changed_count) {
    if (8 * changed_count >= count) tree_sum_all(tree, count);
    for (uint32_t i = 0; 8 * changed_count < count && i < changed_count; i++)
        for (size_t node = (count + changed[i]) / 2; node > 0; node /= 2)
            tree[node] = tree[2 * node] + tree[2 * node + 1];
}

/* From -1 for the least of the known values to 1 for the greatest. */
static inline float rank_of(double below, double above, double known) {
    return (float)((below - above) / fmax(fmax(known - 1, below + above), 1));
}

static inline float rank_among(float value, const float *latest, uint32_t count) {
    uint32_t below = 0, above = 0, known = 0;
    for (uint32_t m = 0; m < count; m++) {
        below += latest[m] < value;
        above += latest[m] > value;
        known += isnan(latest[m]) ? 0U : 1U;
    }
    return isnan(value) ? value : rank_of(below, above, known);
}
