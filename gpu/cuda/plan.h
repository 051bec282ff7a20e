/* How a batch is laid out on a GPU: which networks share a block, and what goes where in its shared memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "data/base/error.h"
#include "gpu/batch.h"

enum {
    WARP = 32,
    ACCOUNT_WARPS = 4, /* one on each of an SM's schedulers */
    DECIDER_WARPS = 16,
    BLOCK_THREADS = WARP * (ACCOUNT_WARPS + DECIDER_WARPS),
    GROUP_LIMIT = WARP * ACCOUNT_WARPS,

    /* A cell is four floats: the same place in each quarter of a tile of bars. A lag then moves a load by whole
     * cells, so every load is aligned and free of bank conflicts. */
    CELL_BYTES = 16,
    QUARTER_BARS = 64,
    SLOT_BYTES = QUARTER_BARS * CELL_BYTES,

    /* For each network: two tiles of three outputs' wins, and where its program starts. */
    MEMBER_BYTES = 2 * 3 * 32 + 8,
};

/* Byte offsets in shared memory. Tiles of features and of prices come in pairs, to load one while the other is read. */
typedef struct {
    uint32_t feature_cells; /* for each feature */
    uint32_t feature_bytes; /* of one tile; zero if they do not fit, and every network takes the plain path */
    uint32_t quotes, extremes, queues;
    uint32_t members; /* from here on, the layout is each group's own: members, programs, scratch */
    uint32_t limit;
} SharedLayout;

/* The networks that one block takes through a job. */
typedef struct {
    uint32_t history, first_bar, steps;
    uint32_t first_member, member_count;
    uint32_t scratch, slot_count; /* the byte offset of the first decider's slots, and how many each has */
    uint32_t decider_count;
} Group;

typedef struct {
    uint32_t network, score;
    uint32_t program; /* its byte offset in shared memory */
    uint32_t plain;   /* it is too large for shared memory, so it has no program and runs from global memory */
} GroupMember;

/* Starts as {0}, and keeps its memory from one batch to the next. */
typedef struct {
    uint32_t group_count, member_count, plain_count;
    Group *groups;        /* [group_count] */
    GroupMember *members; /* [member_count], a group's largest first */
    uint32_t shared_bytes;

    struct NetworkSize *sizes;
    struct JobSize *jobs;
    uint32_t *sorted;
    size_t group_capacity, member_capacity, size_capacity, job_capacity, sorted_capacity;
} Plan;

/* `limit` is the shared memory that a block may have: 48 KiB or more. */
SharedLayout shared_layout_for(uint32_t feature_count, uint32_t window, bool with_extremes, uint32_t limit);

/* Makes groups of about equal work, as many as fill whole waves of `processors` blocks. */
MUST_CHECK bool plan_batch(Plan *plan, const Batch *batch, const SharedLayout *layout, uint32_t processors,
                           Error *error);
void plan_destroy(Plan *plan);
