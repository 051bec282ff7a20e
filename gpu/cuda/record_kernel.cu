/* Records decisions. All SMs decide words of bars, then one block compacts the changes by prefix sums, in order. */
#include "gpu/cuda/score_launch.cuh"

namespace {

enum { COMPACT_THREADS = WARP * WARP };

__global__ void decide_words(const __grid_constant__ RecordArguments a) {
    uint32_t warp = (blockIdx.x * blockDim.x + threadIdx.x) / WARP, lane = threadIdx.x % WARP;
    float *slots = a.plain.slots(warp);
    for (uint32_t i = warp; i <= a.word_count; i += gridDim.x * blockDim.x / WARP) {
        uint64_t word = max(a.first_word + i, uint64_t{1}) - 1;
        uint32_t network = a.job.networks.first + (uint32_t)(word / a.words_each);
        uint32_t bar = a.job.bars.first + (uint32_t)(word % a.words_each) * WARP + lane;
        uint32_t decision = decide_plainly(a.networks, network, a.output_count, a.history, bar, slots);
        uint2 planes = {__ballot_sync(~0U, decision & 1), __ballot_sync(~0U, decision & 2)};
        if (lane == 0) a.planes[i] = planes;
    }
}

/* A bit for each bar of the word that is its network's first, or differs from the bar before. */
__device__ uint32_t changes_in(const RecordArguments &a, uint32_t i) {
    uint2 before = a.planes[i], now = a.planes[i + 1];
    uint32_t first_bar = (uint32_t)((a.first_word + i) % a.words_each) * WARP, bars_left = a.job.bars.count - first_bar;
    uint32_t changed =
        (now.x ^ (now.x << 1 | before.x >> 31)) | (now.y ^ (now.y << 1 | before.y >> 31)) | (first_bar == 0);
    return bars_left < WARP ? changed & ((1U << bars_left) - 1) : changed;
}

__device__ uint32_t sum_up_to_lane(uint32_t count) {
    for (uint32_t distance = 1; distance < WARP; distance *= 2) {
        uint32_t below = __shfl_up_sync(~0U, count, distance);
        if (threadIdx.x % WARP >= distance) count += below;
    }
    return count;
}

__global__ __launch_bounds__(COMPACT_THREADS) void compact_changes(const __grid_constant__ RecordArguments a) {
    __shared__ uint32_t warp_totals[WARP];
    uint32_t warp = threadIdx.x / WARP, lane = threadIdx.x % WARP, written = 0;
    for (uint32_t first = 0; first < a.word_count; first += COMPACT_THREADS) {
        uint32_t i = first + threadIdx.x, changed = i < a.word_count ? changes_in(a, i) : 0;
        uint32_t through_mine = sum_up_to_lane(__popc(changed));
        if (lane == WARP - 1) warp_totals[warp] = through_mine;
        __syncthreads();
        uint32_t through_warps = sum_up_to_lane(warp_totals[lane]);
        uint32_t place =
            written + __shfl_sync(~0U, through_warps, warp) - warp_totals[warp] + through_mine - __popc(changed);
        written += __shfl_sync(~0U, through_warps, WARP - 1);
        for (; changed; changed &= changed - 1) {
            uint32_t bit = __ffs(changed) - 1;
            uint2 planes = a.planes[i + 1];
            a.changes[1 + place++] = (i * WARP + bit) << 2 | (planes.y >> bit & 1) << 1 | (planes.x >> bit & 1);
        }
        __syncthreads();
    }
    if (threadIdx.x == 0) a.changes[0] = written;
}

} // namespace

cudaError_t launch_record_kernels(const RecordArguments &arguments, uint32_t blocks, cudaStream_t stream) {
    decide_words<<<blocks, DECIDER_WARPS * WARP, 0, stream>>>(arguments);
    compact_changes<<<1, COMPACT_THREADS, 0, stream>>>(arguments);
    return cudaGetLastError();
}
