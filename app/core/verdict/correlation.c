#include "app/core/verdict/correlation.h"

#include <math.h>
#include <stdbool.h>

#include "data/base/memory.h"

/* Several running sums, so that no addition waits for the one before. */
static inline double mean_of(const float *values, size_t count, bool of_sizes) {
    enum { LANES = 8 };
    double sums[LANES] = {0}, sum = 0;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++) sums[lane] += of_sizes ? fabsf(values[i + lane]) : values[i + lane];
    for (; i < count; i++) sum += of_sizes ? fabsf(values[i]) : values[i];
    for (size_t lane = 0; lane < LANES; lane++) sum += sums[lane];
    return sum / (double)count;
}

static void centre(float *values, size_t count) {
    float mean = (float)mean_of(values, count, false);
    for (size_t i = 0; i < count; i++) values[i] -= mean;
}

void centre_and_clip(float *values, size_t count) {
    centre(values, count);
    float limit = (float)(4 * mean_of(values, count, true));
    for (size_t i = 0; i < count; i++) values[i] = MAX(MIN(values[i], limit), -limit);
    centre(values, count);
}

Correlation correlation_of(const float *x, const float *y, size_t count, size_t stride) {
    double xy = 0, xx = 0, yy = 0, squares = 0;
    for (size_t i = 0; i < count; i += stride) {
        double a = x[i], b = y[i];
        xy += a * b;
        xx += a * a;
        yy += b * b;
        squares += a * b * a * b;
    }
    return squares > 0 ? (Correlation){xy / sqrt(xx * yy), xy / sqrt(squares)} : (Correlation){0, 0};
}
