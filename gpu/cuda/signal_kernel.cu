/* A block of threads takes a group of networks through a chunk, a stage of four quads at a time. It turns the stage's
 * bytes into planes of floats in shared memory, and its warps then take turns at the networks. A thread has one row of
 * all sixteen slots, so that a step is decoded once for sixteen values, and a row's profit needs one register. */
#include "gpu/cuda/signal_kernel.cuh"

#include "gpu/cuda/gpu_link.cuh"
#include "gpu/cuda/warp.h"
#include "gpu/lanes.h"

enum { STAGE_QUADS = 4, WIDTH = STAGE_QUADS * QUAD_SLOTS, SIGNAL_WARPS = SIGNAL_THREADS / WARP };
enum { BLOCKS_A_PROCESSOR = 3, PLANE_CELLS = STAGE_QUADS * WARP, PLANE_BYTES = PLANE_CELLS * CELL_BYTES };
static_assert((int)BLOCK_ROWS == WARP && (int)QUAD_SLOTS == CELL_FLOATS, "a thread loads a row of a quad at once");

/* Both point to the thread's own row, and the rewards lie before the inputs. Few networks need scratch, so it lies in
 * global memory: room for it in shared memory would cost each processor a block. */
struct Planes {
    float4 *inputs, *scratch;
    uint32_t input_count;
};

LANE_FUNCTION void load_cells(const float4 *cells, float *values) {
#pragma unroll
    for (int quad = 0; quad < STAGE_QUADS; quad++) {
        const float4 cell = cells[quad * WARP];
        values[4 * quad] = cell.x, values[4 * quad + 1] = cell.y, values[4 * quad + 2] = cell.z,
                   values[4 * quad + 3] = cell.w;
    }
}
LANE_FUNCTION void load_input(Planes planes, uint32_t plane, float *values) {
    load_cells(planes.inputs + plane * PLANE_CELLS, values);
}
LANE_FUNCTION void load_plane(Planes planes, uint32_t plane, float *values) {
    if (plane < planes.input_count)
        load_input(planes, plane, values);
    else
        load_cells(planes.scratch + (plane - planes.input_count) * PLANE_CELLS, values);
}
LANE_FUNCTION void store_plane(Planes planes, uint32_t plane, const float *values) {
    float4 *cells = planes.scratch + (plane - planes.input_count) * PLANE_CELLS;
#pragma unroll
    for (int quad = 0; quad < STAGE_QUADS; quad++)
        cells[quad * WARP] = {values[4 * quad], values[4 * quad + 1], values[4 * quad + 2], values[4 * quad + 3]};
}
LANE_FUNCTION SignalStep load_step(const SignalStep *step) {
    const uint4 words = *reinterpret_cast<const uint4 *>(step);
    return {words.x, __uint_as_float(words.y), __uint_as_float(words.z), __uint_as_float(words.w)};
}

#include "gpu/steps/signal_steps.h"

namespace {

struct Profits {
    float rows[GROUP_NETWORKS][WARP]; /* of the block in hand */
    SignalScore spans[GROUP_NETWORKS][BLOCK_SPANS];
};

/* The shuffle tells the compiler that the threads agree, so that it keeps what follows in uniform registers. */
LANE_FUNCTION uint32_t own_warp() { return __shfl_sync(~0U, threadIdx.x / WARP, 0); }

/* Gives the same pointer to shared memory. The compiler would otherwise work it out afresh at each use. */
template <class T> LANE_FUNCTION T *kept(T *pointer) {
    uint32_t address = (uint32_t)__cvta_generic_to_shared(pointer);
    asm volatile("" : "+r"(address));
    return static_cast<T *>(__cvta_shared_to_generic(address));
}

/* A warp's networks. Their steps follow one another. */
struct Share {
    uint32_t first, end, first_step;
};

/* About its instructions, in eights. */
LANE_FUNCTION uint32_t cost_of(const SignalStep *step) {
    const bool is_product = step->code & ONLY_FACTORS;
    for (uint32_t cost = is_product ? 3 : 5;; step++) {
        const uint32_t code = step->code;
        cost += is_product ? 6 + (code & FORM_UNIT_1) + 3 * (code & FORM_GATE_2) : 16;
        if (code & LAST_STEP) return cost;
    }
}

/* A network goes to the warp in whose equal part of all the costs its middle lies. */
LANE_FUNCTION Share share_of_warp(const SignalStep *steps, const uint32_t *first_step, uint32_t count) {
    enum { EACH = GROUP_NETWORKS / WARP };
    const uint32_t warp = own_warp(), lane = threadIdx.x % WARP;
    uint32_t middles[EACH], total = 0;
#pragma unroll
    for (uint32_t i = 0, n = lane; i < EACH; i++, n += WARP) {
        const uint32_t own = n < count ? cost_of(steps + __ldg(first_step + n)) : 0;
        uint32_t sum = own;
#pragma unroll
        for (uint32_t reach = 1; reach < WARP; reach *= 2) {
            const uint32_t before = __shfl_up_sync(~0U, sum, reach);
            sum += lane >= reach ? before : 0;
        }
        middles[i] = total + sum - own / 2;
        total += __shfl_sync(~0U, sum, WARP - 1);
    }
    Share share = {0, 0, 0};
#pragma unroll
    for (uint32_t i = 0; i < EACH; i++) { /* those past the last lie at the total, and so go to none */
        share.first += __popc(__ballot_sync(~0U, middles[i] * SIGNAL_WARPS < warp * total));
        share.end += __popc(__ballot_sync(~0U, middles[i] * SIGNAL_WARPS < (warp + 1) * total));
    }
    share.first_step = __ldg(first_step + min(share.first, count - 1)) - __ldg(first_step);
    return share;
}

/* The quads of a chunk's blocks that a job takes. Every thread follows them alike. */
struct QuadCursor {
    uint32_t block, end_block;
    uint32_t quad = 0, slot = 0, end_slot = 0;

    /* Returns whether there is one more. */
    __device__ bool find(const SignalGroup &group) {
        for (; slot >= end_slot && block < end_block; block++) {
            if (!__ldg(group.takes_block + block)) continue;
            const PanelBlock *own = group.panel.blocks + block;
            quad = __ldg(&own->first_quad), slot = __ldg(&own->first_slot), end_slot = __ldg(&own[1].first_slot);
        }
        return slot < end_slot;
    }
};

/* Flipping the sign bit and taking a float's own bits for the rest is faster than a conversion. */
LANE_FUNCTION float input_of(uint32_t flipped, int byte) {
    return __uint_as_float(__byte_perm(flipped, 0x48800000, 0x7640 + byte)) - (262144.0F + 128.0F / INPUT_STEPS);
}
static_assert(INPUT_STEPS == 32, "the last bit of 2^18 is worth one step");

/* A warp's part of a stage, on its way from global memory: every other input of one quad, as many as most groups have.
 * A quad that is lacking has the first one's inputs, and no reward. */
enum { WARPS_A_QUAD = SIGNAL_WARPS / STAGE_QUADS, INPUTS_AT_ONCE = 12 };
struct Stage {
    uint32_t quad;
    uint32_t block_ends; /* a bit for each of the stage's quads */
    float rewards[QUAD_SLOTS];
    uint32_t words[INPUTS_AT_ONCE];
};

LANE_FUNCTION void load_inputs(Stage &stage, const SignalGroup &group, const uint32_t *inputs, uint32_t first) {
    const uint32_t lane = threadIdx.x % WARP, count = group.input_count, own = first + lane * WARPS_A_QUAD;
    const uint32_t quad = (own < count ? __ldg(inputs + own) : 0) * group.panel.quad_count + stage.quad;
    const uint32_t(*rows)[WARP] = reinterpret_cast<const uint32_t(*)[WARP]>(group.panel.inputs + lane);
#pragma unroll
    for (int k = 0; k < INPUTS_AT_ONCE; k++) {
        if (k % 4 == 0 && first + k * WARPS_A_QUAD >= count) break;
        stage.words[k] = __ldcg(rows[__shfl_sync(~0U, quad, k)]);
    }
}

LANE_FUNCTION Stage load_stage(const SignalGroup &group, const uint32_t *inputs, QuadCursor &cursor) {
    const uint32_t warp = own_warp(), own = warp % STAGE_QUADS;
    Stage stage = {cursor.quad};
    uint32_t slot = 0, end_slot = 0;
    if (cursor.slot + WIDTH < cursor.end_slot) { /* as in all but a block's last stage */
        stage.quad += own, slot = cursor.slot + own * QUAD_SLOTS, end_slot = cursor.end_slot;
        cursor.quad += STAGE_QUADS, cursor.slot += WIDTH;
    } else {
#pragma unroll 1
        for (uint32_t i = 0; i < STAGE_QUADS && cursor.find(group); i++, cursor.quad++) {
            if (i == own) stage.quad = cursor.quad, slot = cursor.slot, end_slot = cursor.end_slot;
            cursor.slot += QUAD_SLOTS;
            stage.block_ends |= (cursor.slot >= cursor.end_slot) << i;
        }
    }
    load_inputs(stage, group, inputs, warp / STAGE_QUADS);
    if (warp < SIGNAL_WARPS - STAGE_QUADS) return stage;
    const float *reward = group.reward + (size_t)slot * WARP + threadIdx.x % WARP;
#pragma unroll
    for (int i = 0; i < QUAD_SLOTS; i++) stage.rewards[i] = slot + i < end_slot ? __ldg(reward + i * WARP) : 0;
    return stage;
}

LANE_FUNCTION void store_stage(Stage &stage, const SignalGroup &group, const uint32_t *inputs, float4 *planes) {
    const uint32_t warp = own_warp(), count = group.input_count;
    float4 *cells = planes + warp % STAGE_QUADS * WARP;
    if (warp >= SIGNAL_WARPS - STAGE_QUADS)
        *cells = {stage.rewards[0], stage.rewards[1], stage.rewards[2], stage.rewards[3]};
#pragma unroll 1
    for (uint32_t first = warp / STAGE_QUADS; first < count;) {
        float4 *own = cells + (1 + first) * PLANE_CELLS;
#pragma unroll
        for (int k = 0; k < INPUTS_AT_ONCE; k++) {
            if (first + k * WARPS_A_QUAD >= count) return;
            const uint32_t flipped = stage.words[k] ^ 0x80808080;
            own[k * WARPS_A_QUAD * PLANE_CELLS] = {input_of(flipped, 0), input_of(flipped, 1), input_of(flipped, 2),
                                                   input_of(flipped, 3)};
        }
        first += INPUTS_AT_ONCE * WARPS_A_QUAD;
        if (first < count) load_inputs(stage, group, inputs, first);
    }
}

LANE_FUNCTION void end_block(float profit, SignalScore *spans) {
#pragma unroll
    for (int half = SPAN_ROWS / 2; half; half /= 2) profit += __shfl_xor_sync(~0U, profit, half);
    SignalScore &span = spans[threadIdx.x % WARP / SPAN_ROWS];
    if (threadIdx.x % SPAN_ROWS == 0) span = {span.sum + profit, span.squares + profit * profit};
}

LANE_FUNCTION void trade_stage(const SignalStep *steps, Share share, Planes planes, uint32_t block_ends,
                               Profits &profits) {
    const SignalStep *next = steps + share.first_step;
    float rewards[WIDTH], *row = &profits.rows[share.first][threadIdx.x % WARP];
    load_cells(planes.inputs - PLANE_CELLS, rewards);
#pragma unroll 1
    for (uint32_t n = share.first; n < share.end; n++, row += WARP) {
        float held[WIDTH], profit = *row;
        next = run_signal_steps(next, planes, held);
        if (block_ends == 0) {
            FOR_WIDTH(k) profit = fused(held[k], rewards[k], profit);
        } else {
            FOR_WIDTH(k) {
                profit = fused(held[k], rewards[k], profit);
                if (k % QUAD_SLOTS < QUAD_SLOTS - 1 || !(block_ends >> k / QUAD_SLOTS & 1)) continue;
                end_block(profit, profits.spans[n]);
                profit = 0;
            }
        }
        *row = profit;
    }
}

/* The steps are copied to `step_room`, unless that is null. */
LANE_FUNCTION void score_task(const SignalScoring &a, uint32_t task, float4 *planes, float4 *scratch,
                              SignalStep *step_room, bool in_shared, Profits &profits) {
    const SignalGroup &group = a.groups[task % a.group_count];
    const uint32_t chunk = task / a.group_count, count = group.network_count;
    SignalScore *sums = a.sums + (size_t)chunk * a.score_count + group.first_score;
    QuadCursor cursor = {0, 0};
    if (chunk < group.panel.chunk_count) cursor = {group.panel.first_block[chunk], group.panel.first_block[chunk + 1]};
    if (!cursor.find(group)) {
        if (threadIdx.x < count) sums[threadIdx.x] = {0, 0};
        return;
    }
#pragma unroll
    for (uint32_t i = 0; i < GROUP_NETWORKS; i += SIGNAL_WARPS)
        profits.rows[i + threadIdx.x / WARP][threadIdx.x % WARP] = 0;
    static_assert(GROUP_NETWORKS * BLOCK_SPANS == SIGNAL_THREADS, "a thread clears a span");
    profits.spans[threadIdx.x / BLOCK_SPANS][threadIdx.x % BLOCK_SPANS] = {0, 0};
    const Share share = share_of_warp(a.steps, a.first_step + group.first_score, count);
    const SignalStep *steps = a.steps + __ldg(a.first_step + group.first_score);
    for (uint32_t i = threadIdx.x; in_shared && i < group.step_count; i += SIGNAL_THREADS) step_room[i] = steps[i];
    const Planes own = {planes + PLANE_CELLS, scratch, group.input_count};
    do {
        Stage stage = load_stage(group, a.inputs + group.first_input, cursor);
        __syncthreads(); /* a warp that is ahead waits for its loads and for the others at once */
        store_stage(stage, group, a.inputs + group.first_input, planes);
        __syncthreads();
        trade_stage(in_shared ? step_room : steps, share, own, stage.block_ends, profits);
    } while (cursor.find(group));
    __syncthreads();
    if (threadIdx.x >= count) return;
    const SignalScore *spans = profits.spans[threadIdx.x];
    sums[threadIdx.x] = {(spans[0].sum + spans[2].sum) + (spans[1].sum + spans[3].sum),
                         (spans[0].squares + spans[2].squares) + (spans[1].squares + spans[3].squares)};
}

LANE_FUNCTION void add_chunks(const SignalScoring &a, const SignalGroup &group) {
    if (threadIdx.x >= 2 * group.network_count) return;
    const float *terms = reinterpret_cast<const float *>(a.sums + group.first_score) + threadIdx.x;
    double sum = 0;
#pragma unroll 16
    for (size_t chunk = 0; chunk < a.chunk_count; chunk++) sum += __ldcg(terms + chunk * 2 * a.score_count);
    reinterpret_cast<float *>(a.scores + group.first_score)[threadIdx.x] = (float)sum;
}

/* Blocks stay, and draw tasks from a counter. Each task draws once, which leaves it at zero for the next launch. Inputs
 * that shared memory has no room for lie after the warps' scratch. */
template <bool IN_SHARED>
__global__ __launch_bounds__(SIGNAL_THREADS,
                             BLOCKS_A_PROCESSOR) void signal_kernel(const __grid_constant__ SignalScoring a,
                                                                    const Slice slice) {
    extern __shared__ float4 shared_planes[];
    __shared__ Profits profits;
    __shared__ uint32_t drawn, ended;
    float4 *room = reinterpret_cast<float4 *>(slice.scratch + blockIdx.x * slice.each);
    float4 *planes = IN_SHARED ? kept(shared_planes + a.most_steps + threadIdx.x % WARP)
                               : room + SIGNAL_WARPS * a.most_scratch * PLANE_CELLS + threadIdx.x % WARP;
    const uint32_t first = (uint32_t)slice.first, count = (uint32_t)slice.end - first;
    note_start(slice);
    for (uint32_t task = blockIdx.x; task < count; task = gridDim.x + __shfl_sync(~0U, drawn, 0)) {
        const uint32_t group = (first + task) % a.group_count;
        score_task(a, first + task, planes, room + own_warp() * a.most_scratch * PLANE_CELLS + threadIdx.x % WARP,
                   reinterpret_cast<SignalStep *>(shared_planes), IN_SHARED, profits);
        __threadfence();
        __syncthreads();
        if (threadIdx.x == 0) ended = atomicAdd(a.counters + group, 1) + 1, __threadfence();
        if (threadIdx.x == WARP) drawn = atomicInc(a.counters + a.group_count, count - 1);
        __syncthreads();
        if (ended == a.chunk_count) add_chunks(a, a.groups[group]);
    }
    note_end(slice);
}

} // namespace

cudaError_t load_signal_kernel() { return load_kernel(signal_kernel<true>); }

CudaLaunch plan_signal_kernel(const Device *device, const SignalScoring &batch, size_t tasks) {
    const size_t inputs = (1 + (size_t)batch.most_inputs) * PLANE_BYTES,
                 wanted = inputs + batch.most_steps * sizeof(SignalStep),
                 shared = wanted + sizeof(Profits) + CELL_BYTES <= device->shared_limit ? wanted : 0,
                 each = (size_t)SIGNAL_WARPS * batch.most_scratch * PLANE_BYTES + (shared ? 0 : inputs);
    /* Fewer blocks are better than having to allocate, as long as each processor has one. */
    const size_t fitting = MAX(USUAL_SIGNAL_SCRATCH / MAX(each, 1), device->processors);
    const uint32_t blocks = (uint32_t)MIN(MIN(tasks, fitting), (size_t)BLOCKS_A_PROCESSOR * device->processors);
    return {blocks, (uint32_t)shared, tasks, each, blocks * each};
}

const void *signal_kernel_for(CudaLaunch launch) {
    return reinterpret_cast<const void *>(launch.shared_bytes ? signal_kernel<true> : signal_kernel<false>);
}
