/* A node's arithmetic on the N bars that one thread holds. */
#pragma once

#include "gpu/cuda/device.cuh"
#include "gpu/lanes.h"

#define FOR_BARS(k, count) _Pragma("unroll") for (int k = 0; k < (count); k++)

template <int N> LANE_FUNCTION void activate(uint32_t activation, float (&values)[N]) {
#define ACTIVATE(constant, name, value) \
    case constant:                      \
        FOR_BARS(k, N) {                \
            Real x = values[k];         \
            values[k] = value;          \
        }                               \
        break;
    switch (activation) {
        ACTIVATIONS(ACTIVATE)
    default: __builtin_unreachable();
    }
}

/* For any aggregation but a sum. */
template <int N>
LANE_FUNCTION void take_in(uint32_t aggregation, float (&totals)[N], float weight, const float (&sources)[N]) {
#define TAKE_IN(constant, name, value)                          \
    case constant:                                              \
        FOR_BARS(k, N) {                                        \
            Real total = totals[k], term = weight * sources[k]; \
            totals[k] = value;                                  \
        }                                                       \
        break;
    switch (aggregation) {
        OTHER_AGGREGATIONS(TAKE_IN)
    default: __builtin_unreachable();
    }
}
