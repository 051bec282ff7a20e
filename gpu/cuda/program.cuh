/* The fast path: a network as a program in shared memory, which one warp runs on a tile of bars, eight to a thread.
 *
 * A program is a row of entries. A row's first entry is {source, header, weight, bias}, and each further one is
 * {source, source, weight, weight}. The entries lie half a cell early, so that a cell holds one entry's weights and the
 * next one's sources. One load, the same for all threads, then decodes two connections for 256 bars, and no load of
 * values waits for it. The first half-entry is in the ProgramStart. */
#pragma once

#include "gpu/cuda/score_launch.cuh"

enum { THREAD_BARS = TILE_BARS / WARP };
typedef float ThreadValues[THREAD_BARS];

/* A row's header. Its flags each choose one branch, the commonest first. */
enum : uint32_t {
    ROW_IS_NO_SUM = 1 << 0,
    ROW_HAS_MORE = 1 << 1,   /* than one connection */
    ROW_ENDS_ALONE = 1 << 2, /* its last entry has one connection, and is not its first */
    ROW_ONLY_CLAMPS = 1 << 3,
    ROW_CLAMPS_AT_ONE = 1 << 4,
    ROW_IS_RELU = 1 << 5,
    ROW_IS_STEP = 1 << 6,
    ROW_IS_ABS = 1 << 7,
    ROW_IS_LAST_HIDDEN = 1 << 8,
};

template <uint32_t SHIFT, uint32_t BITS> struct HeaderField {
    enum : uint32_t { END = SHIFT + BITS, VALUES = 1U << BITS };
    static __device__ uint32_t put(uint32_t value) { return value << SHIFT; }
    static __device__ uint32_t of(uint32_t header) { return header >> SHIFT & (VALUES - 1); }
};
typedef HeaderField<9, 2> RowAggregation;
typedef HeaderField<RowAggregation::END, 6> RowSlot;
typedef HeaderField<RowSlot::END, 5> RowActivation;
typedef HeaderField<RowActivation::END, 10> RowPairs; /* the entries with two connections */

static_assert((int)AGGREGATION_COUNT <= (int)RowAggregation::VALUES &&
                  (int)ACTIVATION_COUNT <= (int)RowActivation::VALUES && (int)MOST_SLOTS <= (int)RowSlot::VALUES &&
                  MOST_PROGRAM_BYTES / CELL_BYTES < (int)RowPairs::VALUES,
              "a header holds any row that is planned for");

LANE_FUNCTION uint32_t encode_header(Row row, uint32_t count, bool is_last_hidden) {
    uint32_t flags =
        (count && row.aggregation != AGGREGATION_SUM ? ROW_IS_NO_SUM : 0) | (count > 1 ? ROW_HAS_MORE : 0) |
        (count && count % 2 == 0 ? ROW_ENDS_ALONE : 0) | (ONLY_CLAMPS(row.activation) ? ROW_ONLY_CLAMPS : 0) |
        (row.activation == ACTIVATION_CLAMPED ? ROW_CLAMPS_AT_ONE : 0) |
        (row.activation == ACTIVATION_RELU ? ROW_IS_RELU : 0) | (row.activation == ACTIVATION_ABS ? ROW_IS_ABS : 0) |
        (row.activation == ACTIVATION_STEP ? ROW_IS_STEP : 0) | (is_last_hidden ? ROW_IS_LAST_HIDDEN : 0);
    return flags | RowAggregation::put(row.aggregation) | RowSlot::put(row.slot) | RowActivation::put(row.activation) |
           RowPairs::put(count ? (count - 1) / 2 : 0);
}

/* A source's low half counts cells. Its high half is SLOT_BYTES for a slot, and zero for an input. */
LANE_FUNCTION uint32_t encode_source(uint32_t source, uint32_t window, uint32_t feature_cells) {
    if (source >= FIRST_SLOT_SOURCE) return SLOT_BYTES << 16 | (source - FIRST_SLOT_SOURCE) * QUARTER_BARS;
    return source / MAX_WINDOW * feature_cells + window - 1 - source % MAX_WINDOW;
}

/* One warp turns a network's rows into its program at `address`, a thread for each connection of a row.
 * A row with no connections gets one of weight zero, which is cheaper than a branch in every row. */
LANE_FUNCTION void write_program(const ScoreArguments &a, uint32_t index, uint32_t address, ProgramStart &start) {
    const PackedNetwork network = network_at(&a.networks, index);
    const uint32_t lane = lane_index(), hidden_rows = network.row_count - a.output_count;
    auto weights = [&](uint32_t entry) { return &shared_at<float>(address + entry * CELL_BYTES); };
    auto sources = [&](uint32_t entry) {
        return entry ? &shared_at<uint32_t>(address + entry * CELL_BYTES - CELL_BYTES / 2) : &start.source;
    };
    for (uint32_t number = 0, entry = 0; number < network.row_count; number++) {
        const Row row = network.rows[number];
        const uint32_t first = network.first_connection[number], count = network.first_connection[number + 1] - first;
        if (lane == 0) {
            sources(entry)[1] = encode_header(row, count, number + 1 == hidden_rows);
            weights(entry)[1] = row.bias;
        }
        for (uint32_t i = lane; i < max(count, 1U); i += WARP) {
            Connection connection = count ? network.connections[first + i] : Connection{0, 0};
            uint32_t own = entry + (i + 1) / 2, half = i ? (i + 1) % 2 : 0;
            sources(own)[half] = encode_source(connection.source, a.window, a.layout.feature_cells);
            weights(own)[half] = connection.weight;
        }
        entry += 1 + count / 2;
    }
    if (lane == 0) {
        start.program = address;
        start.has_hidden_rows = hidden_rows;
    }
}

/* Where one thread's values lie. */
struct TileSources {
    uint32_t inputs, slots;
    uint32_t factors; /* bytes: CELL_BYTES, and the distance from the inputs to the slots in SLOT_BYTES */

    __device__ TileSources(uint32_t tile, uint32_t scratch)
        : inputs(tile + lane_index() * CELL_BYTES), slots(scratch + lane_index() * CELL_BYTES),
          factors(CELL_BYTES | (scratch - tile) / SLOT_BYTES << 8) {}

    /* Value k is for bar 32 k + lane. One dot product gives the address of an input or a slot alike. */
    __device__ __forceinline__ void load(uint32_t source, ThreadValues &values) const {
        const float4 *cells = &shared_at<float4>(__dp2a_lo(source, factors, inputs));
        float4 a = cells[0], b = cells[WARP];
        values[0] = a.x, values[2] = a.y, values[4] = a.z, values[6] = a.w;
        values[1] = b.x, values[3] = b.y, values[5] = b.z, values[7] = b.w;
    }

    __device__ __forceinline__ void store(uint32_t slot, const ThreadValues &values) const {
        float4 *cells = &shared_at<float4>(slots + slot * SLOT_BYTES);
        cells[0] = {values[0], values[2], values[4], values[6]};
        cells[WARP] = {values[1], values[3], values[5], values[7]};
    }
};

struct ProgramReader {
    const TileSources &sources;
    uint32_t address;
    uint32_t first, second; /* the next entry's sources, or its source and header */

    /* Each loads the next entry's values, and returns its weights. */
    __device__ __forceinline__ float2 take(ThreadValues &x) {
        sources.load(first, x);
        uint4 cell = shared_at<uint4>(address);
        address += CELL_BYTES;
        first = cell.z, second = cell.w;
        return {__uint_as_float(cell.x), __uint_as_float(cell.y)};
    }

    __device__ __forceinline__ float2 take(ThreadValues &x, ThreadValues &y) {
        sources.load(second, y);
        return take(x);
    }
};

/* Calls `take_term(weight, sources)` for each connection after a row's first. */
template <class TakeTerm>
LANE_FUNCTION void take_other_terms(ProgramReader &program, uint32_t header, TakeTerm take_term) {
    if (!(header & ROW_HAS_MORE)) return;
    ThreadValues x, y;
#pragma unroll 1
    for (uint32_t pairs = RowPairs::of(header); pairs; pairs--) {
        float2 weights = program.take(x, y);
        take_term(weights.x, x);
        take_term(weights.y, y);
    }
    if (header & ROW_ENDS_ALONE) {
        float weight = program.take(x).x;
        take_term(weight, x);
    }
}

/* Returns the row's header. */
LANE_FUNCTION uint32_t run_row(ProgramReader &program, ThreadValues &values) {
    const uint32_t header = program.second;
    const float2 weight_and_bias = program.take(values);
    if (__builtin_expect(header & ROW_IS_NO_SUM, 0)) {
        FOR_BARS(k, THREAD_BARS) values[k] *= weight_and_bias.x;
        take_other_terms(program, header, [&](float weight, const ThreadValues &x) {
            take_in(RowAggregation::of(header), values, weight, x);
        });
        FOR_BARS(k, THREAD_BARS) values[k] += weight_and_bias.y;
    } else {
        FOR_BARS(k, THREAD_BARS) values[k] = fused(weight_and_bias.x, values[k], weight_and_bias.y);
        take_other_terms(program, header, [&](float weight, const ThreadValues &x) {
            FOR_BARS(k, THREAD_BARS) values[k] = fused(weight, x[k], values[k]);
        });
    }
    if (header & ROW_ONLY_CLAMPS) {
        const float limit = header & ROW_CLAMPS_AT_ONE ? 1 : NODE_LIMIT;
        FOR_BARS(k, THREAD_BARS) values[k] = within(values[k], limit);
    } else if (header & ROW_IS_RELU) {
        activate(ACTIVATION_RELU, values);
    } else if (header & ROW_IS_STEP) {
        activate(ACTIVATION_STEP, values);
    } else if (header & ROW_IS_ABS) {
        activate(ACTIVATION_ABS, values);
    } else {
        activate(RowActivation::of(header), values);
    }
    return header;
}

LANE_FUNCTION void run_program(const ProgramStart start, uint32_t output_count, const TileSources &sources,
                               Wins &wins) {
    ProgramReader program = {sources, start.program, start.source, start.header};
    ThreadValues values, best;
    for (bool more = start.has_hidden_rows; more;) {
        uint32_t header = run_row(program, values);
        sources.store(RowSlot::of(header), values);
        more = !(header & ROW_IS_LAST_HIDDEN);
    }
    run_row(program, best);
#pragma unroll 1 /* copies of a row's code would overflow the instruction cache */
    for (uint32_t output = 1;; output++) {
        uint32_t words[THREAD_BARS];
        run_row(program, values);
        FOR_BARS(k, THREAD_BARS) words[k] = __ballot_sync(WHOLE_WARP, values[k] > best[k]);
        if (lane_index() == 0) {
            uint4 *cells = reinterpret_cast<uint4 *>(wins.words[output - 1]);
            cells[0] = {words[0], words[1], words[2], words[3]};
            cells[1] = {words[4], words[5], words[6], words[7]};
        }
        if (output + 1 == output_count) return;
        FOR_BARS(k, THREAD_BARS) best[k] = maximum(best[k], values[k]);
    }
}
