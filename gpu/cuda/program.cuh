/* The fast path: a network as a program in shared memory, which one warp runs on a tile of bars, eight to a thread.
 *
 * A program is a row of 16-byte cells. A row's first cell is {header, bias, source, weight}, and each further one holds
 * two more connections. So one load, the same for all threads, decodes two connections for 256 bars. */
#pragma once

#include "gpu/cuda/thread_bars.cuh"

extern __shared__ __align__(16) char shared_memory[];

template <class T> LANE_FUNCTION T &shared_at(uint32_t offset) {
    return *reinterpret_cast<T *>(shared_memory + offset);
}

enum { THREAD_BARS = 8 };

/* A header's bytes: the activation; the aggregation, and a flag on the last hidden row; the slot and the connections.
 */
enum : uint32_t {
    ACTIVATION_MASK = 255,
    AGGREGATION_SHIFT = 8,
    AGGREGATION_MASK = 127 << AGGREGATION_SHIFT,
    IS_LAST_HIDDEN = 1 << 15,
    SLOT_SHIFT = 16,
    SLOT_MASK = 63,
    COUNT_SHIFT = 22,
};

/* A program is named by its offset, with this added if it has hidden rows. */
enum : uint32_t { HAS_HIDDEN = 1 };

/* A source's low half counts cells. Its high half is SLOT_BYTES for a slot, and zero for an input. */
LANE_FUNCTION uint32_t encode_source(uint32_t source, uint32_t window, uint32_t feature_cells) {
    if (source >= FIRST_SLOT_SOURCE) return SLOT_BYTES << 16 | (source - FIRST_SLOT_SOURCE) * QUARTER_BARS;
    return source / MAX_WINDOW * feature_cells + window - 1 - source % MAX_WINDOW;
}

/* One warp turns a network's rows into its program, a thread for each connection of a row, and returns its name.
 * A row with no connections gets one of weight zero, which is cheaper than a branch in every row. */
LANE_FUNCTION uint32_t write_program(const ScoreArguments &a, uint32_t network, uint32_t start) {
    uint32_t first_row = a.networks.first_row[network], end_row = a.networks.first_row[network + 1];
    uint32_t lane = threadIdx.x % WARP, first_output = end_row - a.output_count, offset = start;
    for (uint32_t index = first_row; index < end_row; index++) {
        Row row = a.networks.rows[index];
        uint32_t first = a.networks.first_connection[index], count = a.networks.first_connection[index + 1] - first;
        uint32_t header = row.activation | row.slot << SLOT_SHIFT | (index + 1 == first_output ? IS_LAST_HIDDEN : 0);
        header |= count ? row.aggregation << AGGREGATION_SHIFT | count << COUNT_SHIFT : 1 << COUNT_SHIFT;
        uint2 *halves = &shared_at<uint2>(offset);
        if (lane == 0) halves[0] = {header, __float_as_uint(row.bias)};
        for (uint32_t i = lane; i < max(count, 1U); i += WARP) {
            Connection connection = count ? a.networks.connections[first + i] : Connection{0, 0};
            halves[1 + i] = {encode_source(connection.source, a.window, a.layout.feature_cells),
                             __float_as_uint(connection.weight)};
        }
        offset += (1 + count / 2) * CELL_BYTES;
    }
    return start + (first_output > first_row ? HAS_HIDDEN : 0);
}

/* Where one thread's values lie. */
struct Sources {
    uint32_t inputs, slots;
    uint32_t factors; /* bytes: CELL_BYTES, and the distance from the inputs to the slots in SLOT_BYTES */

    __device__ Sources(uint32_t tile_offset, uint32_t scratch_offset)
        : inputs(tile_offset + threadIdx.x % WARP * CELL_BYTES),
          slots(scratch_offset + threadIdx.x % WARP * CELL_BYTES),
          factors(CELL_BYTES | (scratch_offset - tile_offset) / SLOT_BYTES << 8) {}

    /* Value k is for bar 32 k + lane. One dot product gives the address of an input or a slot alike. */
    __device__ __forceinline__ void load(uint32_t source, float (&values)[THREAD_BARS]) const {
        const float4 *cells = &shared_at<float4>(__dp2a_lo(source, factors, inputs));
        float4 a = cells[0], b = cells[WARP];
        values[0] = a.x, values[2] = a.y, values[4] = a.z, values[6] = a.w;
        values[1] = b.x, values[3] = b.y, values[5] = b.z, values[7] = b.w;
    }

    __device__ __forceinline__ void store(uint32_t slot, const float (&values)[THREAD_BARS]) const {
        float4 *cells = &shared_at<float4>(slots + slot * SLOT_BYTES);
        cells[0] = {values[0], values[2], values[4], values[6]};
        cells[WARP] = {values[1], values[3], values[5], values[7]};
    }
};

/* Reads one cell ahead, so that no connection waits to be decoded. */
struct ProgramReader {
    uint32_t offset;
    uint4 ahead;

    __device__ explicit ProgramReader(uint32_t start) : offset(start), ahead(shared_at<uint4>(start)) {}

    __device__ __forceinline__ uint4 next() {
        uint4 cell = ahead;
        ahead = shared_at<uint4>(offset += CELL_BYTES);
        return cell;
    }
};

LANE_FUNCTION void sum_row(ProgramReader &program, const Sources &sources, uint4 first, uint32_t count,
                           float (&values)[THREAD_BARS]) {
    float x[THREAD_BARS], y[THREAD_BARS];
    sources.load(first.z, x);
    FOR_BARS(k, THREAD_BARS) values[k] = fused(__uint_as_float(first.w), x[k], __uint_as_float(first.y));
#pragma unroll 1
    for (; count >= 3; count -= 2) {
        uint4 pair = program.next();
        sources.load(pair.x, x);
        sources.load(pair.z, y);
        FOR_BARS(k, THREAD_BARS) values[k] = fused(__uint_as_float(pair.y), x[k], values[k]);
        FOR_BARS(k, THREAD_BARS) values[k] = fused(__uint_as_float(pair.w), y[k], values[k]);
    }
    if (count == 2) {
        uint4 last = program.next();
        sources.load(last.x, x);
        FOR_BARS(k, THREAD_BARS) values[k] = fused(__uint_as_float(last.y), x[k], values[k]);
    }
}

LANE_FUNCTION void aggregate_row(ProgramReader &program, const Sources &sources, uint4 first, uint32_t count,
                                 float (&values)[THREAD_BARS]) {
    float x[THREAD_BARS];
    sources.load(first.z, x);
    FOR_BARS(k, THREAD_BARS) values[k] = __uint_as_float(first.w) * x[k];
    uint4 pair = {};
#pragma unroll 1
    for (uint32_t i = 1; i < count; i++) {
        pair = i % 2 ? program.next() : uint4{pair.z, pair.w, 0, 0};
        sources.load(pair.x, x);
        take_in((first.x & AGGREGATION_MASK) >> AGGREGATION_SHIFT, values, __uint_as_float(pair.y), x);
    }
    FOR_BARS(k, THREAD_BARS) values[k] += __uint_as_float(first.y);
}

/* A network's wins in one tile: for each output after the first, a bit for each bar where it beats all before it.
 * They lie [output - 1][half of the tile][member], so that the accounts read them without conflicts. */
struct Wins {
    uint32_t offset, stride;

    __device__ uint4 &half(uint32_t output, uint32_t which) const {
        return shared_at<uint4>(offset + ((output - 1) * 2 + which) * stride);
    }
};

/* Returns the row's header. */
LANE_FUNCTION uint32_t run_row(ProgramReader &program, const Sources &sources, float (&values)[THREAD_BARS]) {
    uint4 first = program.next();
    if (first.x & AGGREGATION_MASK)
        aggregate_row(program, sources, first, first.x >> COUNT_SHIFT, values);
    else
        sum_row(program, sources, first, first.x >> COUNT_SHIFT, values);
    /* The two commonest skip the search through the others. */
    uint32_t activation = first.x & ACTIVATION_MASK;
    if (activation == ACTIVATION_CLAMPED)
        activate(ACTIVATION_CLAMPED, values);
    else if (activation == ACTIVATION_STEP)
        activate(ACTIVATION_STEP, values);
    else
        activate(activation, values);
    return first.x;
}

LANE_FUNCTION void run_program(uint32_t name, uint32_t output_count, const Sources &sources, Wins wins) {
    ProgramReader program(name & ~HAS_HIDDEN);
    float values[THREAD_BARS], best[THREAD_BARS];
    for (bool more = name & HAS_HIDDEN; more;) {
        uint32_t header = run_row(program, sources, values);
        sources.store(header >> SLOT_SHIFT & SLOT_MASK, values);
        more = !(header & IS_LAST_HIDDEN);
    }
    run_row(program, sources, best);
#pragma unroll 1
    for (uint32_t output = 1; output < MAX_OUTPUTS; output++) {
        if (output == output_count) break;
        uint32_t words[THREAD_BARS];
        run_row(program, sources, values);
        FOR_BARS(k, THREAD_BARS) words[k] = __ballot_sync(~0U, values[k] > best[k]);
        FOR_BARS(k, THREAD_BARS) best[k] = maximum(best[k], values[k]);
        if (threadIdx.x % WARP == 0) {
            wins.half(output, 0) = {words[0], words[1], words[2], words[3]};
            wins.half(output, 1) = {words[4], words[5], words[6], words[7]};
        }
    }
}
