/* The sizes that every kernel and planner works in. */
#pragma once

#include <stdint.h>

enum {
    WARP = 32,
    SCHEDULERS = 4, /* of an SM; warps take turns on them */

    /* A cell is the most that a thread loads from shared memory at once. */
    CELL_FLOATS = 4,
    CELL_BYTES = 16,
    /* Copies into shared memory take nearly twice as long unless they start on a line. */
    LINE_BYTES = 128,
};

static inline uint32_t units_in(uint32_t count, uint32_t unit) { return (count + unit - 1) / unit; }
static inline uint32_t round_up(uint32_t count, uint32_t unit) { return units_in(count, unit) * unit; }
