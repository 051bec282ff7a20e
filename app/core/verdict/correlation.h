/* A correlation that a few wild values cannot make or hide. */
#pragma once

#include <stddef.h>

typedef struct {
    double value;
    double z; /* close to a standard normal number where there is none */
} Correlation;

/* Takes the mean off each value, and limits it to a few times their mean size. */
void centre_and_clip(float *values, size_t count);

/* Of values that have been centred. It reads the first of every `stride`. */
Correlation correlation_of(const float *x, const float *y, size_t count, size_t stride);
