/* A network's rows on a stride of bars, in the vectors of the instruction set that is being compiled for. */
#pragma once

#include <string.h>

#include "gpu/cpu/vectors.h"

#include "gpu/cpu/cpu_kernel.h"
#include "gpu/nodes.h"

/* Eight independent sums hide the latency of a fused multiply-add. */
enum { VECTORS = 8, STRIDE = VECTORS * LANES };

_Static_assert((int)STRIDE <= (int)LONGEST_STRIDE, "scratch is sized for the longest stride");

/* Where a stride's sources lie: copied into cells, or in place in a table of features. */
typedef struct {
    bool in_place;
    const float *inputs;     /* the cells; or the first feature at the stride's first bar */
    const uint32_t *offsets; /* in the cells, of each connection from `first_located` on */
    uint32_t first_located;
    size_t bar_count; /* of the table */
    float *slots;     /* each a stride wide */
} StrideSources;

LANE_FUNCTION const float *source_of(const StrideSources *sources, const Connection *connections, uint32_t i) {
    if (!sources->in_place) return sources->inputs + sources->offsets[i - sources->first_located];
    size_t source = connections[i].source;
    return source < FIRST_SLOT_SOURCE ? sources->inputs + source / MAX_WINDOW * sources->bar_count - source % MAX_WINDOW
                                      : sources->slots + (source - FIRST_SLOT_SOURCE) * STRIDE;
}

/* Here and below `width` is a constant: the vectors that are used, up to VECTORS. */
LANE_FUNCTION void aggregate(const PackedNetwork *network, uint32_t index, const StrideSources *sources, size_t width,
                             Real values[VECTORS]) {
    const Row row = network->rows[index];
    const Connection *connections = network->connections;
    uint32_t i = network->first_connection[index], end = network->first_connection[index + 1];
    if (row.aggregation == AGGREGATION_SUM || i == end) {
        FOR_VECTORS(k, width) values[k] = real(row.bias);
        for (; i < end; i++) {
            const float *source = source_of(sources, connections, i);
            FOR_VECTORS(k, width) values[k] = fused(real(connections[i].weight), load(source + k * LANES), values[k]);
        }
        return;
    }
    const float *source = source_of(sources, connections, i);
    FOR_VECTORS(k, width) values[k] = real(connections[i].weight) * load(source + k * LANES);
    while (++i < end) {
        source = source_of(sources, connections, i);
#define TAKE_IN(constant, name, value)                                                             \
    if (row.aggregation == (constant))                                                             \
        FOR_VECTORS(k, width) {                                                                    \
            Real total = values[k], term = real(connections[i].weight) * load(source + k * LANES); \
            values[k] = value;                                                                     \
        }
        OTHER_AGGREGATIONS(TAKE_IN)
    }
    FOR_VECTORS(k, width) values[k] = values[k] + real(row.bias);
}

LANE_FUNCTION void activate(Activation activation, size_t width, Real values[VECTORS]) {
#define ACTIVATE(constant, name, value) \
    case constant:                      \
        FOR_VECTORS(k, width) {         \
            Real x = values[k];         \
            values[k] = value;          \
        }                               \
        break;
    switch (activation) {
        ACTIVATIONS(ACTIVATE)
    default: break;
    }
}

LANE_FUNCTION void run_hidden_rows(const PackedNetwork *network, uint32_t count, const StrideSources *sources,
                                   size_t width) {
    for (uint32_t index = 0; index < count; index++) {
        Real values[VECTORS];
        aggregate(network, index, sources, width, values);
        activate(network->rows[index].activation, width, values);
        float *slot = sources->slots + (size_t)network->rows[index].slot * STRIDE;
        FOR_VECTORS(k, width) store(slot + k * LANES, values[k]);
    }
}

/* A stride's decisions, as the low and the high bit of each. */
enum { STRIDE_WORDS = STRIDE / WORD_BARS };
typedef struct {
    uint32_t low[STRIDE_WORDS], high[STRIDE_WORDS];
} StrideDecisions;

/* The bars where an output beats all those before it take its number as their decision. */
LANE_FUNCTION StrideDecisions stride_decisions(const PackedNetwork *network, uint32_t output_count,
                                               const StrideSources *sources) {
    enum { WORD_VECTORS = WORD_BARS / LANES };
    uint32_t first_output = network->row_count - output_count;
    StrideDecisions decisions = {{0}, {0}};
    Real best[VECTORS] = {0}, values[VECTORS];
    run_hidden_rows(network, first_output, sources, VECTORS);
    for (uint32_t output = 0; output < output_count; output++) {
        aggregate(network, first_output + output, sources, VECTORS, values);
        activate(network->rows[first_output + output].activation, VECTORS, values);
        if (output == 0) {
            FOR_VECTORS(k, VECTORS) best[k] = values[k];
            continue;
        }
        uint32_t wins[STRIDE_WORDS] = {0};
        FOR_VECTORS(k, VECTORS) {
            wins[k / WORD_VECTORS] |= ballot(less(best[k], values[k])) << k % WORD_VECTORS * LANES;
            best[k] = maximum(best[k], values[k]);
        }
        for (uint32_t word = 0; word < STRIDE_WORDS; word++) {
            decisions.low[word] = output & 1 ? decisions.low[word] | wins[word] : decisions.low[word] & ~wins[word];
            if (output & 2) decisions.high[word] |= wins[word];
        }
    }
    return decisions;
}
