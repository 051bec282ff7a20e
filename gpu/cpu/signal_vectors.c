/* Scores a group of signal networks. A stride is a few slots of one block: their planes are copied side by side, and
 * every network of the group runs on the copy. */
#include "data/base/memory.h"
#include "gpu/cpu/vector_rows.h"

enum { BLOCK_VECTORS = BLOCK_ROWS / LANES, STRIDE_SLOTS = STRIDE / BLOCK_ROWS };

/* The cells hold a stride of each copied plane, in this order, and the scratch slots after the room for all planes. */
enum { REWARD_COPY, COST_COPY, FIRST_INPUT_COPY };

typedef struct {
    uint32_t count;
    PackedNetwork networks[SIGNAL_GROUP];
    float lowest;
    uint32_t copy_count;
    const uint32_t *copied_planes; /* [copy_count]: only those that the group reads */
    size_t slot_floats;            /* from one of the panel's slots to the next */
    float *cells;
    StrideSources sources;
} PreparedGroup;

typedef struct {
    Real rows[BLOCK_VECTORS];
} BlockValues;

/* Consecutive slots of a panel. */
typedef struct {
    const float *values;
    uint32_t count;
} SlotRun;

static void prepare_group(const SignalTask *task, Range networks, PreparedGroup *group) {
    const Networks *all = task->networks;
    uint32_t planes = plane_count(task->shape), copy_count = FIRST_INPUT_COPY;
    uint32_t *copy_of_plane = task->indices, *copied_planes = copy_of_plane + planes, *offsets = copied_planes + planes;
    uint32_t first = all->first_connection[all->first_row[networks.first]];
    uint32_t end = all->first_connection[all->first_row[networks.first + networks.count]];
    memset(copy_of_plane, 0, planes * sizeof *copy_of_plane);
    copied_planes[REWARD_COPY] = reward_plane(task->shape, task->job->reward);
    copied_planes[COST_COPY] = cost_plane(task->shape, task->job->cost);
    for (uint32_t i = first; i < end; i++) {
        uint32_t source = all->connections[i].source;
        if (source >= FIRST_SLOT_SOURCE) {
            offsets[i - first] = (planes + source - FIRST_SLOT_SOURCE) * STRIDE;
            continue;
        }
        uint32_t plane = input_plane(task->shape, source / MAX_WINDOW, source % MAX_WINDOW);
        if (!copy_of_plane[plane]) copied_planes[copy_of_plane[plane] = copy_count++] = plane;
        offsets[i - first] = copy_of_plane[plane] * STRIDE;
    }
    group->count = networks.count;
    for (uint32_t i = 0; i < networks.count; i++) group->networks[i] = network_at(all, networks.first + i);
    group->lowest = task->job->floor;
    group->copy_count = copy_count;
    group->copied_planes = copied_planes;
    group->slot_floats = panel_offset(task->shape, 1, 0);
    group->cells = task->cells;
    group->sources = (StrideSources){.inputs = task->cells,
                                     .offsets = offsets,
                                     .first_located = first,
                                     .slots = task->cells + (size_t)planes * STRIDE};
}

/* Here and below `slots` is a constant, up to STRIDE_SLOTS. */
LANE_FUNCTION void copy_planes(const PreparedGroup *group, const float *values, size_t slots) {
    float *cells = group->cells;
    for (size_t copy = 0; copy < group->copy_count; copy++) {
        const float *plane = values + (size_t)group->copied_planes[copy] * BLOCK_ROWS;
        FOR_VECTORS(k, slots * BLOCK_VECTORS)
        store(cells + copy * STRIDE + k * LANES,
              load(plane + k / BLOCK_VECTORS * group->slot_floats + k % BLOCK_VECTORS * LANES));
    }
    for (size_t slot = 0; slot < slots; slot++) cells[(size_t)COST_COPY * STRIDE + slot * BLOCK_ROWS] = 0;
}

/* Each network asks for its share of the planes that will be copied next, which hides the wait for memory. */
LANE_FUNCTION void prefetch_planes(const PreparedGroup *group, uint32_t member, SlotRun next) {
    for (uint32_t copy = member; copy < group->copy_count; copy += group->count) {
        const float *plane = next.values + (size_t)group->copied_planes[copy] * BLOCK_ROWS;
        FOR_VECTORS(slot, STRIDE_SLOTS) {
            if (slot >= next.count) break;
            __builtin_prefetch(plane + slot * group->slot_floats);
            __builtin_prefetch(plane + slot * group->slot_floats + CACHE_LINE_FLOATS);
        }
    }
}

LANE_FUNCTION void trade_slots(const PreparedGroup *group, const float *values, size_t slots, SlotRun next,
                               BlockValues *profits) {
    const size_t width = slots * BLOCK_VECTORS;
    const float *rewards = group->cells + (size_t)REWARD_COPY * STRIDE;
    const float *costs = group->cells + (size_t)COST_COPY * STRIDE;
    StrideSources sources = group->sources;
    sources.in_place = false; /* it is already, but so the compiler knows */
    copy_planes(group, values, slots);
    for (uint32_t member = 0; member < group->count; member++) {
        Real signals[VECTORS];
        prefetch_planes(group, member, next);
        stride_signals(&group->networks[member], group->lowest, &sources, width, signals);
        FOR_VECTORS(part, BLOCK_VECTORS) {
            Real profit = profits[member].rows[part];
            FOR_VECTORS(slot, slots) {
                size_t k = slot * BLOCK_VECTORS + part;
                Real change = magnitude(signals[k] - lanes_before(signals[part ? k - 1 : k], signals[k]));
                profit = fused(signals[k], load(rewards + k * LANES), profit);
                profit = fused(-load(costs + k * LANES), change, profit);
            }
            profits[member].rows[part] = profit;
        }
    }
}

/* Past the job's last block there are no slots. */
static SlotRun listed_block(const SignalTask *task, uint32_t listed) {
    if (listed >= task->job->block_count) return (SlotRun){task->panel->values, 0};
    const uint32_t *first_slot = &task->panel->first_slot[task->job->blocks[listed]];
    return (SlotRun){task->panel->values + panel_offset(task->shape, first_slot[0], 0), first_slot[1] - first_slot[0]};
}

static void trade_block(const PreparedGroup *group, SlotRun left, SlotRun next_block, BlockValues *profits) {
    memset(profits, 0, group->count * sizeof *profits);
    while (left.count) {
        const float *values = left.values;
        uint32_t slots = left.count >= STRIDE_SLOTS ? STRIDE_SLOTS : 1;
        left = (SlotRun){values + slots * group->slot_floats, left.count - slots};
        if (slots == STRIDE_SLOTS)
            trade_slots(group, values, STRIDE_SLOTS, left.count ? left : next_block, profits);
        else
            trade_slots(group, values, 1, left.count ? left : next_block, profits);
    }
}

LANE_FUNCTION float fold_rows(BlockValues block) {
    float lanes[LANES];
    FOR_VECTORS(round, (size_t)__builtin_ctz(BLOCK_VECTORS)) {
        size_t half = BLOCK_VECTORS / 2 >> round;
        FOR_VECTORS(k, half) block.rows[k] = block.rows[k] + block.rows[k + half];
    }
    store(lanes, block.rows[0]);
    FOR_VECTORS(round, (size_t)__builtin_ctz(LANES)) {
        size_t half = LANES / 2 >> round;
        FOR_VECTORS(k, half) lanes[k] += lanes[k + half];
    }
    return lanes[0];
}

void FOR_THESE_VECTORS(score_signals)(const SignalTask *task, Range networks, SignalScore *results) {
    const SignalJob *job = task->job;
    PreparedGroup group;
    SignalScore scores[SIGNAL_GROUP] = {{0, 0}}; /* the results share cache lines with other threads' */
    BlockValues profits[TILE_BLOCKS][SIGNAL_GROUP];
    prepare_group(task, networks, &group);
    for (uint32_t first = 0; first < job->block_count; first += TILE_BLOCKS) {
        uint32_t blocks = MIN(job->block_count - first, TILE_BLOCKS);
        for (uint32_t i = 0; i < blocks; i++)
            trade_block(&group, listed_block(task, first + i), listed_block(task, first + i + 1), profits[i]);
        for (uint32_t member = 0; member < networks.count; member++) {
            BlockValues sums = {0}, squares = {0};
            for (uint32_t i = 0; i < blocks; i++) FOR_VECTORS(k, BLOCK_VECTORS) {
                    Real profit = profits[i][member].rows[k];
                    sums.rows[k] = sums.rows[k] + profit;
                    squares.rows[k] = fused(profit, profit, squares.rows[k]);
                }
            scores[member].sum += fold_rows(sums);
            scores[member].squares += fold_rows(squares);
        }
    }
    memcpy(results, scores, networks.count * sizeof *scores);
}
