/* The kernel that scores signal networks. A task is one group of networks on one tile of time, through every slot, with
 * the portfolios' profits in registers. Tasks need nothing from each other. Those of one tile come together, so that
 * jobs on the same panel find it in the cache. The block that ends a group's last task adds up its tiles. */
#include <cuda_pipeline.h>

#include "gpu/cuda/signal_steps.cuh"
#include "gpu/scalar_evaluator.h"

namespace {

enum { SIGNAL_THREADS = SIGNAL_WARPS * WARP, BLOCK_LANES = BLOCK_ROWS / CELL_FLOATS };
/* A warp looks up this many planes before it copies any, which is its whole share of a usual stage. */
enum { FETCHED_AT_ONCE = 3 };

static_assert(TILE_BLOCKS * BLOCK_LANES == WARP && (int)BLOCK_ROWS == WARP,
              "a warp holds a tile in cells, or a block in rows");

/* One block of a panel. Past the job's last it has no slots. */
struct PanelBlock {
    const float *values;
    uint32_t slots;
};

/* What a block is working on. It lies in shared memory and is read afresh, since the profits leave few registers. */
struct SignalTile {
    SignalGroup group;
    uint32_t task, group_index, tile;
    uint32_t stages;
    PanelBlock blocks[TILE_BLOCKS];
};

__shared__ SignalTile current;

__device__ PanelBlock find_block(const SignalArguments &a, const SignalGroup &group, uint32_t listed) {
    const Panel &panel = a.panels[group.panel];
    if (listed >= group.block_count) return {panel.values, 0};
    const uint32_t *first_slot = panel.first_slot + a.listed_blocks[group.first_listed + listed];
    return {panel.values + panel_offset(a.shape, first_slot[0], 0), first_slot[1] - first_slot[0]};
}

/* One warp does this, skipping the tiles that their groups do not have. */
__device__ void take_task(const SignalArguments &a) {
    uint32_t task = 0;
    do {
        if (lane_index() == 0) task = atomicAdd(a.tasks_taken, 1);
        task = __shfl_sync(WHOLE_WARP, task, 0);
    } while (task < a.task_count && task / a.group_count >= tile_count(a.groups[task % a.group_count].block_count));
    const SignalGroup &group = a.groups[task % a.group_count];
    const uint32_t tile = task / a.group_count;
    const PanelBlock block = find_block(a, group, tile * TILE_BLOCKS + lane_index() % TILE_BLOCKS);
    uint32_t slots = 0;
    FOR_BARS(i, TILE_BLOCKS) slots = max(slots, __shfl_sync(WHOLE_WARP, block.slots, i));
    if (lane_index() < TILE_BLOCKS) current.blocks[lane_index()] = block;
    if (lane_index() != 0) return;
    current.group = group;
    current.task = task;
    current.group_index = task % a.group_count;
    current.tile = tile;
    current.stages = (slots + STAGE_SLOTS - 1) / STAGE_SLOTS;
}

/* A thread's row of each of a tile's blocks, summed in the order that gpu/panel.h states. */
struct TileSums {
    float sum = 0, squares = 0;

    __device__ void add(float profit) {
        sum += profit;
        squares = fused(profit, profit, squares);
    }

    __device__ void write(const SignalArguments &a, uint32_t network) {
        const SignalGroup &group = current.group;
        for (uint32_t half = BLOCK_ROWS / 2; half; half /= 2) {
            sum += __shfl_xor_sync(WHOLE_WARP, sum, half);
            squares += __shfl_xor_sync(WHOLE_WARP, squares, half);
        }
        if (lane_index() == 0)
            a.sums[group.first_sum + (size_t)current.tile * group.networks.count + network] = {sum, squares};
    }
};

/* A warp for each network, and a thread for each row. */
__device__ void score_tile_plainly(const SignalArguments &a) {
    const SignalGroup &group = current.group;
    const uint32_t warp = warp_index(), row = lane_index();
    float *slots = a.plain.slots(blockIdx.x * SIGNAL_WARPS + warp);
    for (uint32_t member = warp; member < group.networks.count; member += SIGNAL_WARPS) {
        const PackedNetwork network = network_at(&a.networks, group.networks.first + member);
        TileSums sums;
#pragma unroll 1
        for (const PanelBlock &block : current.blocks) {
            float profit = 0;
            for (uint32_t slot = 0; slot < block.slots; slot++) {
                auto plane = [&](uint32_t number) { return block.values + panel_offset(a.shape, slot, number) + row; };
                BarSources sources = {plane(0), (ptrdiff_t)a.shape.window * BLOCK_ROWS, BLOCK_ROWS, slots, WARP};
                float signal = network_signal(network, group.floor, sources);
                float change = magnitude(signal - __shfl_up_sync(WHOLE_WARP, signal, 1)); /* zero in the first row */
                profit = fused(signal, *plane(group.reward_plane), profit);
                profit = fused(-*plane(group.cost_plane), change, profit);
            }
            sums.add(profit);
        }
        sums.write(a, member);
    }
}

/* `from` is not read unless `wanted`. */
LANE_FUNCTION void copy_cell_or_zeros(uint32_t to, const float *from, bool wanted) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(wanted ? CELL_BYTES : 0));
#else
    shared_at<float4>(to) = wanted ? __ldg(reinterpret_cast<const float4 *>(from)) : float4{};
#endif
}

/* Copies STAGE_SLOTS slots from `first` on. A block that has fewer gets zeros, which earn and cost nothing. */
LANE_FUNCTION void fetch_stage(const SignalArguments &a, uint32_t first, uint32_t warp, uint32_t image,
                               uint32_t stage) {
    const PanelBlock block = current.blocks[lane_index() / BLOCK_LANES];
    const uint32_t slot_floats = plane_count(a.shape) * BLOCK_ROWS, places = current.group.staged_planes;
    const float *cells = block.values + (size_t)first * slot_floats + lane_index() % BLOCK_LANES * CELL_FLOATS;
#pragma unroll 1
    for (uint32_t next = warp; next < places; next += FETCHED_AT_ONCE * SIGNAL_WARPS) {
        uint32_t offsets[FETCHED_AT_ONCE];
        FOR_BARS(i, FETCHED_AT_ONCE)
        offsets[i] = (&shared_at<uint32_t>(image + sizeof(ImageHeader)))[min(next + i * SIGNAL_WARPS, places - 1)];
        FOR_BARS(i, FETCHED_AT_ONCE) {
            uint32_t place = next + i * SIGNAL_WARPS;
            if (place >= places) break;
            FOR_BARS(slot, STAGE_SLOTS)
            copy_cell_or_zeros(stage + place * STAGE_PLANE_BYTES + slot * TILE_CELL_BYTES,
                               cells + (offsets[i] + slot * slot_floats), first + slot < block.slots);
        }
    }
    __pipeline_commit();
}

typedef float CellProfits[CELL_FLOATS];

/* Registers cannot be indexed at run time, so each of a warp's networks has a case of its own. */
template <int FIRST, int COUNT, class Use>
LANE_FUNCTION void with_profits(uint32_t turn, CellProfits (&profits)[WARP_NETWORKS], Use use) {
    if constexpr (COUNT == 1)
        use(profits[FIRST]);
    else if (turn < FIRST + COUNT / 2)
        with_profits<FIRST, COUNT / 2>(turn, profits, use);
    else
        with_profits<FIRST + COUNT / 2, COUNT - COUNT / 2>(turn, profits, use);
}

/* Each of the warp's networks takes a turn on one stage. */
template <bool LONG_ONLY>
LANE_FUNCTION void trade_stage(uint32_t stage, uint32_t next_step, uint32_t turns,
                               CellProfits (&profits)[WARP_NETWORKS]) {
    StageValues rewards, costs, signals = {};
    load_plane(stage + REWARD_PLACE * STAGE_PLANE_BYTES, rewards);
    load_plane(stage + COST_PLACE * STAGE_PLANE_BYTES, costs);
    if (lane_index() % BLOCK_LANES == 0) FOR_BARS(slot, STAGE_SLOTS) costs[slot * CELL_FLOATS] = 0;
#pragma unroll 1
    for (uint32_t turn = 0; turn < turns; turn++) {
        run_steps(next_step, stage, signals);
        FOR_BARS(k, STAGE_VALUES) signals[k] = LONG_ONLY ? __saturatef(signals[k]) : within(signals[k], 1);
        float before[STAGE_SLOTS];
        FOR_BARS(slot, STAGE_SLOTS)
        before[slot] = __shfl_up_sync(WHOLE_WARP, signals[slot * CELL_FLOATS + CELL_FLOATS - 1], 1);
        with_profits<0, WARP_NETWORKS>(turn, profits, [&](CellProfits &cell) {
            FOR_BARS(k, STAGE_VALUES) {
                float &profit = cell[k % CELL_FLOATS];
                float change = magnitude(signals[k] - (k % CELL_FLOATS ? signals[k - 1] : before[k / CELL_FLOATS]));
                profit = fused(-costs[k], change, fused(signals[k], rewards[k], profit));
            }
        });
    }
}

/* Profits lie in cells, and are summed by rows, so they turn round in a corner of the stage. */
LANE_FUNCTION void write_sums(const SignalArguments &a, uint32_t warp, uint32_t image,
                              const CellProfits (&profits)[WARP_NETWORKS]) {
    const SignalGroup &group = current.group;
    const uint32_t room = image + group.image_bytes + warp * TILE_CELL_BYTES;
    FOR_BARS(turn, WARP_NETWORKS) {
        uint32_t member = turn * SIGNAL_WARPS + warp;
        if (member >= group.networks.count) break;
        const CellProfits &cell = profits[turn];
        shared_at<float4>(room + lane_index() * CELL_BYTES) = {cell[0], cell[1], cell[2], cell[3]};
        __syncwarp();
        TileSums sums;
        FOR_BARS(block, TILE_BLOCKS) sums.add((&shared_at<float>(room))[block * BLOCK_ROWS + lane_index()]);
        __syncwarp();
        sums.write(a, shared_at<ImageHeader>(image).networks[member]);
    }
}

static_assert(SIGNAL_WARPS * TILE_CELL_BYTES <= FIRST_INPUT_PLACE * STAGE_PLANE_BYTES,
              "every stage has room for the sums");

template <bool LONG_ONLY> __device__ void score_tile(const SignalArguments &a) {
    const SignalGroup &group = current.group;
    const uint32_t image = shared_start(), warp = warp_index();
    for (uint32_t i = threadIdx.x * CELL_BYTES; i < group.image_bytes; i += SIGNAL_THREADS * CELL_BYTES)
        __pipeline_memcpy_async(&shared_at<float4>(image + i), a.images + group.image + i, CELL_BYTES);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();

    /* Round r fetches stage r, and trades that or, if there is room for two, the one before. */
    CellProfits profits[WARP_NETWORKS] = {};
    for (uint32_t round = 0; round < current.stages + group.stage_count - 1; round++) {
        const uint32_t ahead = group.stage_count - 1;
        auto stage = [&](uint32_t number) {
            return image + group.image_bytes + (number & ahead) * group.stage_bytes + lane_index() * CELL_BYTES;
        };
        if (round < current.stages) fetch_stage(a, round * STAGE_SLOTS, warp, image, stage(round));
        if (!ahead) {
            __pipeline_wait_prior(0);
            __syncthreads();
        }
        if (round >= ahead)
            trade_stage<LONG_ONLY>(stage(round - ahead), image + shared_at<ImageHeader>(image).first_step[warp],
                                   (group.networks.count + SIGNAL_WARPS - 1 - warp) / SIGNAL_WARPS, profits);
        __pipeline_wait_prior(0);
        __syncthreads();
    }
    write_sums(a, warp, image, profits);
}

/* Counts the tile as done. The fences put this block's sums before the count, and the other blocks' after it. */
__device__ bool ends_group(const SignalArguments &a) {
    __threadfence();
    uint32_t done = atomicAdd(&a.groups[current.group_index].tiles_done, 1) + 1;
    __threadfence();
    return done == tile_count(current.group.block_count);
}

/* A thread for each network. The sums were written by other SMs, so they are read past this one's cache. */
__device__ void add_tiles(const SignalArguments &a) {
    const SignalGroup &group = current.group;
    if (threadIdx.x >= group.networks.count) return;
    SignalScore score = {0, 0};
    const float2 *sums = a.sums + group.first_sum + threadIdx.x;
#pragma unroll 8
    for (uint32_t tile = 0; tile < tile_count(group.block_count); tile++) {
        float2 tile_sums = __ldcg(sums + (size_t)tile * group.networks.count);
        score.sum += tile_sums.x;
        score.squares += tile_sums.y;
    }
    a.scores[group.first_score + threadIdx.x] = score;
}

__global__ __launch_bounds__(SIGNAL_THREADS,
                             RESIDENT_BLOCKS) void signal_kernel(const __grid_constant__ SignalArguments a) {
    for (;;) {
        if (warp_index() == 0) take_task(a);
        __syncthreads();
        if (current.task >= a.task_count) return;
        if (!current.group.image_bytes)
            score_tile_plainly(a);
        else if (current.group.floor == 0)
            score_tile<true>(a);
        else
            score_tile<false>(a);
        __syncthreads();
        if (!__syncthreads_or(threadIdx.x == 0 && ends_group(a))) continue;
        add_tiles(a);
        __syncthreads();
    }
}

} // namespace

cudaError_t load_signal_kernel() { return load_kernel(signal_kernel); }

cudaError_t launch_signal_kernel(const SignalArguments &arguments, uint32_t blocks, uint32_t shared_bytes,
                                 cudaStream_t stream) {
    signal_kernel<<<blocks, SIGNAL_THREADS, shared_bytes, stream>>>(arguments);
    return cudaGetLastError();
}
