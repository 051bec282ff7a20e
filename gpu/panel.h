/* A committee's batch: panels of markets, and the jobs that say which signal networks trade which of their time. */
#pragma once

#include <stddef.h>

#include "data/base/range.h"
#include "gpu/networks.h"

/* A panel's time is cut into blocks of this many rows. */
enum { BLOCK_ROWS = 32 };

/* A block has a slot for each market that is live in it, and a slot has a plane of BLOCK_ROWS floats for each of its
 * inputs, rewards and costs, in that order. The kernels know no lags: each is a plane of its own. */
typedef struct {
    uint32_t feature_count, window;
    uint32_t reward_count, cost_count;
} PanelShape;

HOST_OR_DEVICE uint32_t input_plane(PanelShape shape, uint32_t feature, uint32_t lag) {
    return feature * shape.window + lag;
}
HOST_OR_DEVICE uint32_t reward_plane(PanelShape shape, uint32_t reward) {
    return shape.feature_count * shape.window + reward;
}
HOST_OR_DEVICE uint32_t cost_plane(PanelShape shape, uint32_t cost) {
    return reward_plane(shape, shape.reward_count) + cost;
}
HOST_OR_DEVICE uint32_t plane_count(PanelShape shape) { return cost_plane(shape, shape.cost_count); }

/* Where a plane starts in a panel's values. Its rows follow in order. Slots are counted through the whole panel. */
HOST_OR_DEVICE size_t panel_offset(PanelShape shape, size_t slot, uint32_t plane) {
    return (slot * plane_count(shape) + plane) * BLOCK_ROWS;
}

/* Every value is finite, and no sum of them may overflow. A row in which a slot's market has no bar gets a reward and a
 * cost of zero. */
typedef struct {
    uint32_t block_count;
    const uint32_t *first_slot; /* [block_count + 1], from zero; a block may have no slots */
    const float *values;        /* [panel_offset(shape, first_slot[block_count], 0)] */
} Panel;

/* Each network of a job has one output, and is scored as a portfolio of all the panel's markets. A row's profit is
 * the sum over its block's slots, in order, of
 *
 *     signal * reward - cost * |signal - the row before's|
 *
 * as two fused multiply-adds. A block's first row pays no cost. */
typedef struct {
    Range networks;
    uint32_t panel;
    uint32_t block_count;
    const uint32_t *blocks; /* [block_count], rising */
    uint32_t reward, cost;  /* which of the shape's, each counted from zero */
    float floor;            /* the least signal: -1 or 0 */
} SignalJob;

/* A job's blocks are summed this many at a time, in float32: first each row over the tile's blocks, in order, and then
 * the upper half of the rows into the lower until one is left. The tiles' sums are added in order, as doubles. */
enum { TILE_BLOCKS = 4 };

/* Of the profit over all the job's rows, and of its square. */
typedef struct {
    double sum, squares;
} SignalScore;

/* Its scores are each job's `networks.count` in turn. Jobs may share networks. */
typedef struct {
    Networks networks;
    uint32_t job_count;
    const SignalJob *jobs;
} SignalBatch;
