/* What the kernels share: shared memory by address, and a node's arithmetic on the N bars that one thread holds. */
#pragma once

#include "gpu/cuda/gpu_link.cuh"
#include "gpu/cuda/warp.h"
#include "gpu/lanes.h"

extern "C" {
#include "gpu/nodes.h"
}

extern __shared__ __align__(LINE_BYTES)
char shared_memory[];

enum : uint32_t { WHOLE_WARP = ~0U };

/* The shuffle keeps the compiler from working this out again, slowly, wherever it is used. */
LANE_FUNCTION uint32_t shared_start() {
    return __shfl_sync(WHOLE_WARP, (uint32_t)__cvta_generic_to_shared(shared_memory), 0);
}

template <class T> LANE_FUNCTION T &shared_at(uint32_t address) {
    return *static_cast<T *>(__cvta_shared_to_generic(address));
}

LANE_FUNCTION uint32_t lane_index() { return threadIdx.x % WARP; }

/* The shuffle tells the compiler that a warp's threads agree, so that branches on this need no reconvergence. */
LANE_FUNCTION uint32_t warp_index() { return __shfl_sync(WHOLE_WARP, threadIdx.x / WARP, 0); }

/* Scratch in global memory for the plain path, which is the scalar evaluator on a thread for each bar. It takes a
 * network of any size. */
struct PlainScratch {
    float *values; /* [warps][slot_count][WARP] */
    uint32_t slot_count;

    /* This thread's, which lie WARP apart. */
    __device__ float *slots(uint32_t warp) const { return values + (size_t)warp * slot_count * WARP + lane_index(); }
};

#if __CUDA_ARCH__ >= 860
/* The same clamp in one instruction: the lesser magnitude, with the sign of x. */
LANE_FUNCTION float lesser_magnitude(float x, float limit) {
    asm("min.xorsign.abs.f32 %0, %0, %1;" : "+f"(x) : "f"(limit));
    return x;
}
#undef within
#define within(x, limit) lesser_magnitude(x, limit)
#endif

#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12000
/* Likewise: as integers, positive floats keep their order and negative ones are negative. */
LANE_FUNCTION float lesser_or_zero(float x, float limit) {
    asm("{ .reg .b32 bits; mov.b32 bits, %0; min.relu.s32 bits, bits, %1; mov.b32 %0, bits; }"
        : "+f"(x)
        : "r"(__float_as_uint(limit)));
    return x;
}
#undef from_zero_to
#define from_zero_to(x, limit) lesser_or_zero(x, limit)
#endif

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
