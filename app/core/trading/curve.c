#include "app/core/trading/curve.h"

#include <math.h>

#include "data/base/exact.h"
#include "data/base/memory.h"

static double scaled(double value, int64_t exponent) { return ldexp(value, (int)MAX(MIN(exponent, 4096), -4096)); }

Equity equity_of(double value, int64_t exponent) {
    int shift;
    double mantissa = frexp(value, &shift);
    return (Equity){mantissa, value == 0 ? 0 : exponent + shift};
}

double equity_value(Equity equity) { return scaled(equity.mantissa, equity.exponent); }

double equity_log(Equity equity) {
    if (!(equity.mantissa > 0 && equity.mantissa < 1)) return -INFINITY;
    return exact_log(2 * equity.mantissa) + M_LN2 * (double)(equity.exponent - 1);
}

double equity_ratio(Equity part, Equity whole) {
    return scaled(part.mantissa / whole.mantissa, part.exponent - whole.exponent);
}

bool curve_create(Curve *curve, uint32_t count, Error *error) {
    *curve = (Curve){.count = count};
    return ALLOCATE(curve->time, count, error) && ALLOCATE(curve->equity, count, error) &&
           ALLOCATE(curve->position, count, error);
}

void curve_destroy(Curve *curve) {
    memory_free(curve->time);
    memory_free(curve->equity);
    memory_free(curve->position);
    *curve = (Curve){0};
}

double curve_return(const Curve *curve, uint32_t index) {
    Equity before = curve->equity[index - 1];
    return before.mantissa > 0 ? equity_ratio(curve->equity[index], before) - 1 : 0;
}

/* The parts, and how many points of each have been passed. */
typedef struct {
    const Curve *const *parts;
    uint32_t *passed;
    uint32_t count;
} Merge;

/* Passes the earliest points that are left, and gives their time. */
static bool merge_step(const Merge *merge, int64_t *time) {
    *time = INT64_MAX;
    for (uint32_t i = 0; i < merge->count; i++)
        if (merge->passed[i] < merge->parts[i]->count) *time = MIN(*time, merge->parts[i]->time[merge->passed[i]]);
    for (uint32_t i = 0; i < merge->count; i++)
        if (merge->passed[i] < merge->parts[i]->count && merge->parts[i]->time[merge->passed[i]] == *time)
            merge->passed[i]++;
    return *time != INT64_MAX;
}

static Equity latest_equity(const Merge *merge, uint32_t part) {
    return merge->passed[part] ? merge->parts[part]->equity[merge->passed[part] - 1] : equity_of(1, 0);
}

static void sum_parts(const Merge *merge, Curve *portfolio, uint32_t index) {
    int64_t exponent = INT32_MIN;
    for (uint32_t i = 0; i < merge->count; i++)
        if (latest_equity(merge, i).mantissa > 0) exponent = MAX(exponent, latest_equity(merge, i).exponent);
    double total = 0, held = 0;
    for (uint32_t i = 0; i < merge->count; i++) {
        const Curve *part = merge->parts[i];
        Equity equity = latest_equity(merge, i);
        double value = scaled(equity.mantissa, equity.exponent - exponent);
        bool trading = merge->passed[i] > 0 && portfolio->time[index] <= part->time[part->count - 1];
        total += value;
        held += trading ? value * part->position[merge->passed[i] - 1] : 0;
    }
    portfolio->equity[index] = equity_of(total / merge->count, exponent);
    portfolio->position[index] = total > 0 ? held / total : 0;
}

bool curve_combine(Curve *portfolio, const Curve *const *parts, uint32_t part_count, Error *error) {
    Merge merge = {parts, NULL, part_count};
    *portfolio = (Curve){0};
    TRY(ALLOCATE(merge.passed, part_count, error));
    uint32_t count = 0;
    for (int64_t time; merge_step(&merge, &time);) count++;
    for (uint32_t i = 0; i < part_count; i++) merge.passed[i] = 0;
    bool ok = curve_create(portfolio, count, error);
    for (uint32_t index = 0; ok && index < count && merge_step(&merge, &portfolio->time[index]); index++)
        sum_parts(&merge, portfolio, index);
    memory_free(merge.passed);
    return ok;
}
