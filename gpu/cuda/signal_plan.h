/* How a batch of signal networks is laid out on a GPU: which networks share a block, and what they bring to it.
 *
 * A block takes one group of networks through one tile of its job, STAGE_SLOTS slots at a time. Its shared memory
 * holds the group's image, and then one stage or two. A stage has the planes that the group reads, and after those each
 * warp's scratch planes. */
#pragma once

#include "data/base/error.h"
#include "gpu/cuda/signal_program.h"
#include "gpu/cuda/warp.h"

enum {
    SIGNAL_WARPS = 8,
    WARP_NETWORKS = 8, /* their profits stay in registers */
    BLOCK_NETWORKS = SIGNAL_WARPS * WARP_NETWORKS,
    RESIDENT_BLOCKS = 2, /* on an SM, so that one computes while the other waits */

    /* A thread holds a cell of consecutive rows in each slot of a stage, so one step is decoded for 16 values. */
    STAGE_SLOTS = 4,
    TILE_CELL_BYTES = WARP * CELL_BYTES, /* one slot of one plane */
    STAGE_PLANE_BYTES = STAGE_SLOTS * TILE_CELL_BYTES,
};

/* The first planes of a stage. */
enum { REWARD_PLACE, COST_PLACE, FIRST_INPUT_PLACE };

/* An image starts with this. Then come a uint32_t for each staged plane, which is its offset in a panel's slot, and
 * the steps of each warp's networks in turn. Member m is network number m / SIGNAL_WARPS of warp m % SIGNAL_WARPS. */
typedef struct __attribute__((aligned(16))) {
    uint32_t first_step[SIGNAL_WARPS]; /* byte offsets */
    uint8_t networks[BLOCK_NETWORKS];  /* each member's, counted from the group's first */
} ImageHeader;

/* Consecutive networks of one job. */
typedef struct {
    uint32_t panel, first_listed, block_count; /* the job's blocks, in the batch's one list of them */
    uint32_t reward_plane, cost_plane;
    float floor;
    Range networks;
    uint32_t first_score;
    uint32_t image_bytes; /* zero for networks that fit no block, and take the plain path */
    uint32_t staged_planes, stage_bytes, stage_count;
    uint32_t tiles_done; /* starts at zero */
    uint64_t image;      /* its byte offset among the batch's images */
    uint64_t first_sum;  /* of its [tiles][networks] sums */
} SignalGroup;

/* A job with no blocks has one tile, with nothing in it. */
HOST_OR_DEVICE uint32_t tile_count(uint32_t block_count) {
    return block_count ? (block_count - 1) / TILE_BLOCKS + 1 : 1;
}

/* Starts as {0}, and keeps its memory from one batch to the next. */
typedef struct {
    uint32_t group_count;
    SignalGroup *groups; /* [group_count] */
    uint32_t score_count, plain_count;
    uint32_t most_tiles, most_plain_slots;
    uint32_t shared_bytes;
    uint64_t listed_blocks, image_bytes, sum_count;

    ProgramSize *sizes; /* [score_count] */
    struct JobPart *parts;
    uint8_t *input_places; /* [threads][input planes]; zero between uses */
    size_t group_capacity, size_capacity, part_capacity;
    int thread_count;
} SignalPlan;

/* `limit` is the shared memory that a block may have: 48 KiB or more. */
MUST_CHECK bool signal_plan_batch(SignalPlan *plan, const SignalBatch *batch, PanelShape shape, uint32_t limit,
                                  Error *error);

/* Fills images[plan->image_bytes], which is aligned to a cell. */
void signal_plan_write_images(const SignalPlan *plan, const Networks *networks, PanelShape shape, char *images);

void signal_plan_destroy(SignalPlan *plan);
