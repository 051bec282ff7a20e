/* How a step's code shares out its task, so that one text serves both back ends. Lanes have been included before. */
#pragma once

#include "data/base/memory.h"
#include "gpu/steps/steps.h"

#ifdef __CUDACC__

#define STEP_FUNCTION static __device__ __forceinline__
#define FOR_EACH(i, first, end) for (int i = (int)(first) + (int)threadIdx.x; i < (int)(end); i += (int)blockDim.x)
#define FOR_EACH_ALIKE FOR_EACH
#define FOR_ROWS(row) for (uint32_t row = threadIdx.x % BLOCK_ROWS, once = 1; once; once = 0)
#define UNROLLED _Pragma("unroll")
#define PARTLY_UNROLLED _Pragma("unroll 8")
#define DEEPLY_UNROLLED _Pragma("unroll 16")
#define TASK_SHARED __shared__
#define OWN_PART (threadIdx.x / BLOCK_ROWS)
/* A thread has the loads of several slots under way at once. */
enum { TILE = GPU_TILE, SLOTS_AT_ONCE = 8, TEAM = 4, OWN_FACTORS = FACTORS_AT_ONCE / TEAM };
STEP_FUNCTION void wait_for_all() { __syncthreads(); }

/* From each part's own factors to all the team's. */
STEP_FUNCTION void share_factors(const Real *own, Real *all) {
    __shared__ float shared[FACTORS_AT_ONCE][BLOCK_ROWS];
    UNROLLED for (int k = 0; k < OWN_FACTORS; k++) shared[OWN_PART * OWN_FACTORS + k][threadIdx.x % BLOCK_ROWS] =
        own[k];
    __syncthreads();
    UNROLLED for (int k = 0; k < FACTORS_AT_ONCE; k++) all[k] = shared[k][threadIdx.x % BLOCK_ROWS];
}

/* Copies the values that are known, in any order, and counts them. */
STEP_FUNCTION uint32_t list_known(const float *values, uint32_t count, float *known, uint32_t *counter) {
    if (threadIdx.x == 0) *counter = 0;
    __syncthreads();
    FOR_EACH(i, 0, count)
        if (values[i] == values[i]) known[atomicAdd(counter, 1)] = values[i];
    __syncthreads();
    return *static_cast<volatile uint32_t *>(counter);
}

#else

#define STEP_FUNCTION LANE_FUNCTION
/* NOLINTBEGIN(*-parentheses) */
#define FOR_EACH(i, first, end) for (int i = (int)(first); i < (int)(end); i++)
/* For turns that can be the lanes of a vector. */
#define FOR_EACH_ALIKE(i, first, end) _Pragma("omp simd") FOR_EACH(i, first, end)
/* The first row of each Real. */
#define FOR_ROWS(row) for (uint32_t row = 0; row < BLOCK_ROWS; row += LANES)
/* NOLINTEND(*-parentheses) */
#define UNROLLED _Pragma("GCC unroll 16")
#define PARTLY_UNROLLED
#define DEEPLY_UNROLLED
#define TASK_SHARED
enum { TILE = CPU_TILE, SLOTS_AT_ONCE = 2, TEAM = 1, OWN_PART = 0, OWN_FACTORS = FACTORS_AT_ONCE };
STEP_FUNCTION void wait_for_all(void) {}
STEP_FUNCTION void share_factors(const Real *own, Real *all) {
    UNROLLED for (int k = 0; k < OWN_FACTORS; k++) all[k] = own[k];
}

STEP_FUNCTION uint32_t list_known(const float *values, uint32_t count, float *known, uint32_t *counter) {
    uint32_t listed = 0;
    for (uint32_t i = 0; i < count; listed += isnan(values[i++]) ? 0U : 1U) known[listed] = values[i];
    return *counter = listed;
}

#endif
