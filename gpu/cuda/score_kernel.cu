/* The kernel that scores a batch. A block takes a group of networks through its bars, a tile at a time, in a pipeline:
 * while the next tile's features load, the decider warps run each network on this tile, and the account warps, a
 * thread for each network, trade the tile before. Decisions never leave shared memory. */
#include <cuda_pipeline.h>

#include "gpu/cuda/plain_path.cuh"
#include "gpu/cuda/program.cuh"

#include "gpu/float_account.h"

static_assert(TILE_BARS == 4 * QUARTER_BARS && TILE_BARS == THREAD_BARS * WARP, "a warp decides one tile");

namespace {

/* One group, as a block holds it. */
struct Block {
    const ScoreArguments &a;
    Group group;

    /* Three counters: the next member to decide in each of two tiles, and the group being worked on. */
    static __device__ uint32_t &queue(const ScoreArguments &a, uint32_t which) {
        return shared_at<uint32_t>(a.layout.queues + 4 * which);
    }

    __device__ Wins wins(uint32_t tile, uint32_t member) const {
        uint32_t stride = group.member_count * CELL_BYTES;
        return {a.layout.members + tile % 2 * 6 * stride + member * CELL_BYTES, stride};
    }

    /* Zero for a network that takes the plain path. */
    __device__ uint32_t &program(uint32_t member) const {
        return shared_at<uint32_t>(a.layout.members + 12 * group.member_count * CELL_BYTES + 4 * member);
    }

    __device__ uint32_t features(uint32_t tile) const { return tile % 2 * a.layout.feature_bytes; }
    __device__ Quote *quotes(uint32_t tile) const { return &shared_at<Quote>(a.layout.quotes) + tile % 2 * TILE_BARS; }
    __device__ Extremes *extremes(uint32_t tile) const {
        return &shared_at<Extremes>(a.layout.extremes) + tile % 2 * TILE_BARS;
    }
    __device__ const DeviceHistory &history() const { return a.histories[group.history]; }
};

__device__ void write_programs(const Block &block) {
    for (uint32_t member = threadIdx.x / WARP; member < block.group.member_count; member += BLOCK_THREADS / WARP) {
        GroupMember from = block.a.members[block.group.first_member + member];
        uint32_t name = from.plain ? 0 : write_program(block.a, from.network, from.program);
        if (threadIdx.x % WARP == 0) block.program(member) = name;
    }
}

/* Each warp's read is four runs of eight floats, and its write is 128 bytes in a row. */
__device__ void fetch_features(const Block &block, uint32_t tile, uint32_t warp) {
    const ScoreArguments &a = block.a;
    if (a.layout.feature_bytes == 0) return;
    uint32_t lane = threadIdx.x % WARP, cells = a.layout.feature_cells, bar_count = block.history().bar_count;
    const float *first =
        block.history().features + block.group.first_bar + tile * TILE_BARS - (a.window - 1) + lane % 4 * QUARTER_BARS;
    for (uint32_t feature = warp; feature < a.feature_count; feature += DECIDER_WARPS) {
        const float *from = first + (size_t)feature * bar_count;
        float *to = &shared_at<float>(block.features(tile) + feature * cells * CELL_BYTES) + lane % 4;
        for (uint32_t cell = lane / 4; cell < cells; cell += WARP / 4)
            __pipeline_memcpy_async(to + 4 * cell, from + cell, sizeof(float));
    }
}

/* A tile's decisions are traded on the bars one later. */
template <bool EXTENDED> __device__ void fetch_prices(const Block &block, uint32_t tile, uint32_t warp) {
    uint32_t i = warp * WARP + threadIdx.x % WARP, bar = block.group.first_bar + tile * TILE_BARS + i + 1;
    if (i >= TILE_BARS) return;
    __pipeline_memcpy_async(block.quotes(tile) + i, block.history().quotes + bar, sizeof(Quote));
    if (EXTENDED) __pipeline_memcpy_async(block.extremes(tile) + i, block.history().extremes + bar, sizeof(Extremes));
}

__device__ void decide_tile_plainly(const Block &block, uint32_t tile, uint32_t member, uint32_t decider) {
    const ScoreArguments &a = block.a;
    uint32_t network = a.members[block.group.first_member + member].network, lane = threadIdx.x % WARP;
    float *slots = plain_slots(a.plain, blockIdx.x * DECIDER_WARPS + decider);
#pragma unroll 1
    for (uint32_t word = 0; word < TILE_WORDS; word++) {
        uint32_t bar = block.group.first_bar + tile * TILE_BARS + word * WARP + lane;
        uint32_t decision = decide_plainly(a.networks, network, a.output_count, block.history(), bar, slots);
        for (uint32_t output = 1; output < a.output_count; output++) {
            uint32_t bits = __ballot_sync(~0U, decision == output);
            if (lane == 0) (&block.wins(tile, member).half(output, word / 4).x)[word % 4] = bits;
        }
    }
}

/* Each decider starts with a member of its own, then takes the next that nobody has. The largest come first. */
__device__ void decide_tile(const Block &block, uint32_t tile, uint32_t decider) {
    const Sources sources(block.features(tile), block.group.scratch + decider * block.group.slot_count * SLOT_BYTES);
    for (uint32_t member = decider; member < block.group.member_count;) {
        uint32_t program = block.program(member), next = 0;
        if (program)
            run_program(program, block.a.output_count, sources, block.wins(tile, member));
        else
            decide_tile_plainly(block, tile, member, decider);
        if (threadIdx.x % WARP == 0) next = atomicInc(&Block::queue(block.a, tile % 2), ~0U);
        member = __shfl_sync(~0U, next, 0);
    }
}

template <bool EXTENDED>
__device__ void trade_tile(const Block &block, uint32_t tile, uint32_t member, FloatAccount &account) {
    const Wins wins = block.wins(tile, member);
    uint32_t steps_left = block.group.steps - tile * TILE_BARS;
    float_account_start_tile(&account);
#pragma unroll 1
    for (uint32_t word = 0; word < TILE_WORDS && word * WORD_BARS < steps_left; word++) {
        auto bits = [&](uint32_t output) { return (&wins.half(output, word / 4).x)[word % 4]; };
        uint32_t sell = bits(DECISION_SELL), exit = block.a.output_count > DECISION_EXIT ? bits(DECISION_EXIT) : 0;
        float_account_trade_word(&account, &block.a.terms, (bits(DECISION_BUY) & ~sell) | exit, sell | exit,
                                 block.quotes(tile) + word * WORD_BARS, block.extremes(tile) + word * WORD_BARS,
                                 steps_left - word * WORD_BARS, EXTENDED);
    }
}

/* Warps take turns on an SM's four schedulers, and the first account warp is the one that a small group waits for.
 * So the deciders that share its scheduler are the last to be used. */
__device__ uint32_t decider_of(uint32_t warp) {
    uint32_t round = warp / 4 - 1, scheduler = warp % 4;
    return scheduler ? round * 3 + scheduler - 1 : DECIDER_WARPS / 4 * 3 + round;
}

template <bool EXTENDED> __device__ void score_group(const Block &block) {
    const uint32_t warp = __shfl_sync(~0U, threadIdx.x / WARP, 0), decider = decider_of(warp);
    const uint32_t tiles = (block.group.steps + TILE_BARS - 1) / TILE_BARS;
    const bool keeps_account = threadIdx.x < block.group.member_count;
    FloatAccount account;
    Score score;
    float_account_open(&account);
    score_clear(&score, 0, false);
    write_programs(block);

    /* In round r, tile r loads, tile r - 1 is decided and tile r - 2 is traded. */
    for (uint32_t round = 0; round < tiles + 2; round++) {
        if (warp >= ACCOUNT_WARPS) {
            uint32_t loader = DECIDER_WARPS - 1 - decider; /* idle deciders load first */
            bool deciding = round >= 1 && round <= tiles;
            if (round < tiles) fetch_features(block, round, loader);
            if (deciding) fetch_prices<EXTENDED>(block, round - 1, loader);
            __pipeline_commit();
            if (deciding && decider < block.group.decider_count) decide_tile(block, round - 1, decider);
            __pipeline_wait_prior(0);
        } else {
            if (threadIdx.x == 0) Block::queue(block.a, round % 2) = block.group.decider_count;
            if (keeps_account && round >= 2) {
                trade_tile<EXTENDED>(block, round - 2, threadIdx.x, account);
                score_add_tile(&score, &account, 0);
            }
        }
        __syncthreads();
    }
    if (keeps_account) block.a.scores[block.a.members[block.group.first_member + threadIdx.x].score] = score;
}

template <bool EXTENDED>
__global__ __launch_bounds__(BLOCK_THREADS, 1) void score_kernel(const __grid_constant__ ScoreArguments a) {
    for (uint32_t group = blockIdx.x; group < a.group_count; group = Block::queue(a, 2)) {
        score_group<EXTENDED>(Block{a, a.groups[group]});
        if (threadIdx.x == 0) Block::queue(a, 2) = gridDim.x + atomicAdd(a.groups_taken, 1);
        __syncthreads();
    }
}

} // namespace

cudaError_t load_score_kernels() {
    cudaError_t status = load_kernel(score_kernel<false>);
    return status ? status : load_kernel(score_kernel<true>);
}

cudaError_t launch_score_kernel(const ScoreArguments &arguments, uint32_t blocks, uint32_t shared_bytes,
                                cudaStream_t stream) {
    auto kernel = arguments.terms.extended ? score_kernel<true> : score_kernel<false>;
    kernel<<<blocks, BLOCK_THREADS, shared_bytes, stream>>>(arguments);
    return cudaGetLastError();
}
