/* What a step's kernel is given beside its arguments. */
#pragma once

#include <cuda_runtime.h>
#include <stdint.h>

/* In nanoseconds, by the GPU's own clock. Events would also count the wait for the host's next call. */
struct KernelTimes {
    unsigned long long start, end;
};

struct Slice {
    size_t first, end; /* of the tasks */
    char *scratch;     /* null if it lies in shared memory */
    size_t each;
    KernelTimes *times; /* zeros, or null */
};

static __device__ __forceinline__ unsigned long long gpu_nanoseconds() {
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

static __device__ __forceinline__ void note_start(const Slice &slice) {
    if (slice.times && blockIdx.x == 0 && threadIdx.x == 0) slice.times->start = gpu_nanoseconds();
}

static __device__ __forceinline__ void note_end(const Slice &slice) {
    if (!slice.times) return;
    __syncthreads();
    if (threadIdx.x == 0) atomicMax(&slice.times->end, gpu_nanoseconds());
}
