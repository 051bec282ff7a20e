#include "data/features/running_mean.h"

#include <math.h>

#include "data/base/memory.h"

/* `blocks` holds the sums of 1, 2, 4... values from each start in turn, and `sums` gathers those that make the span. */
static void sum_spans(double *blocks, double *sums, size_t count, uint32_t span) {
    for (size_t size = 1, gathered = 0; size <= span; size *= 2) {
        if (span & size) {
#pragma omp simd
            for (size_t i = 0; i <= count - span; i++) sums[i] = blocks[i + gathered] + sums[i];
            gathered += size;
        }
        if (2 * size > span) return;
#pragma omp simd
        for (size_t i = 0; i <= count - 2 * size; i++) blocks[i] = blocks[i + size] + blocks[i];
    }
}

bool running_mean(const float *values, uint32_t count, uint32_t span, float *means, Error *error) {
    double *blocks = NULL, *sums = NULL;
    bool ok = ALLOCATE(blocks, count, error) && ALLOCATE(sums, count, error);
    for (size_t i = 0; ok && i < count; i++) {
        blocks[i] = values[i];
        sums[i] = -0.0; /* the one number whose addition changes no other */
    }
    if (ok && count >= span) sum_spans(blocks, sums, count, span);
    for (size_t i = 0; ok && i < count; i++) means[i] = i + 1 < span ? NAN : (float)(sums[i + 1 - span] / span);
    memory_free(blocks);
    memory_free(sums);
    return ok;
}
