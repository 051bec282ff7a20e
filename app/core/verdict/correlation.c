#include "app/core/verdict/correlation.h"

#include <math.h>

#include "data/base/memory.h"

static double centre(float *values, size_t count) {
    double sum = 0, sizes = 0;
    for (size_t i = 0; i < count; i++) sum += values[i];
    float mean = (float)(sum / (double)count);
    for (size_t i = 0; i < count; i++) {
        values[i] -= mean;
        sizes += fabsf(values[i]);
    }
    return sizes / (double)count;
}

void centre_and_clip(float *values, size_t count) {
    float limit = (float)(4 * centre(values, count));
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
