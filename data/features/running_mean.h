#pragma once

#include <stdint.h>

#include "data/base/error.h"

/* Fills means[count] with the mean of the `span` values that end at each, with the bits of sum_by_halves. The first
 * span - 1 are NaN. `means` may be `values`. */
MUST_CHECK bool running_mean(const float *values, uint32_t count, uint32_t span, float *means, Error *error);
