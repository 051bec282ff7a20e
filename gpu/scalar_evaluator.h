/* What a packed network computes, for one bar, written for reading. The tests hold every faster path to these bits.
 * Plain C99, since the exported C holds this text too. A GPU runs it for networks too large for its shared memory. */
#pragma once

#include <stddef.h>

#include "gpu/lanes.h"
#include "gpu/networks.h"
#include "gpu/nodes.h"

/* Where a network's sources lie at one bar. The inputs are finite. */
typedef struct {
    const float *inputs; /* an input is inputs[feature * feature_step + lag * lag_step] */
    ptrdiff_t feature_step, lag_step;
    float *slots; /* room for the network's slot_count values, which are slot_step apart */
    size_t slot_step;
} BarSources;

/* For a table of features[feature][bar_count]. No lag may reach back past its first bar. */
LANE_FUNCTION BarSources table_sources(const float *features, uint32_t bar_count, uint32_t bar, float *slots) {
    BarSources sources = {features + bar, (ptrdiff_t)bar_count, -1, slots, 1};
    return sources;
}

LANE_FUNCTION float source_value(const BarSources *sources, uint32_t source) {
    if (source >= FIRST_SLOT_SOURCE) return sources->slots[(source - FIRST_SLOT_SOURCE) * sources->slot_step];
    ptrdiff_t feature = (ptrdiff_t)(source / MAX_WINDOW), lag = (ptrdiff_t)(source % MAX_WINDOW);
    return sources->inputs[feature * sources->feature_step + lag * sources->lag_step];
}

LANE_FUNCTION float aggregate_value(Row row, const Connection *connections, uint32_t count, const BarSources *sources) {
    float total = row.bias;
    if (row.aggregation == AGGREGATION_SUM || count == 0) {
        for (uint32_t i = 0; i < count; i++)
            total = fused(connections[i].weight, source_value(sources, connections[i].source), total);
        return total;
    }
    total = times(connections[0].weight, source_value(sources, connections[0].source));
    for (uint32_t i = 1; i < count; i++) {
        float term = times(connections[i].weight, source_value(sources, connections[i].source));
#define TAKE_IN_TERM(constant, name, value) \
    if (row.aggregation == (constant)) total = value;
        OTHER_AGGREGATIONS(TAKE_IN_TERM)
    }
    return total + row.bias;
}

LANE_FUNCTION float activate_value(uint32_t activation, float x) {
#define ACTIVATE_VALUE(constant, name, value) \
    if (activation == (constant)) return value;
    ACTIVATIONS(ACTIVATE_VALUE)
    return x;
}

/* Fills outputs[output_count] with the values of the network's last rows. */
LANE_FUNCTION void network_outputs(PackedNetwork network, uint32_t output_count, BarSources sources, float *outputs) {
    uint32_t first_output = network.row_count - output_count;
    for (uint32_t i = 0; i < network.row_count; i++) {
        Row row = network.rows[i];
        uint32_t first = network.first_connection[i], count = network.first_connection[i + 1] - first;
        float total = aggregate_value(row, network.connections + first, count, &sources);
        float value = activate_value(row.activation, total);
        if (i < first_output)
            sources.slots[row.slot * sources.slot_step] = value;
        else
            outputs[i - first_output] = value;
    }
}

/* A champion's Decision: the number of its largest output, or of the first of those that tie. */
LANE_FUNCTION uint32_t network_decision(PackedNetwork network, uint32_t output_count, BarSources sources) {
    float outputs[MAX_OUTPUTS] = {0};
    uint32_t best = 0;
    network_outputs(network, output_count, sources, outputs);
    for (uint32_t i = 1; i < output_count; i++)
        if (outputs[i] > outputs[best]) best = i;
    return best;
}

/* A member's signal: its one output, from `lowest`, which is -1 or 0, to 1.
 * Processors differ in the sign that they give the lesser of two zeros, and adding zero drops that sign. */
LANE_FUNCTION float network_signal(PackedNetwork network, float lowest, BarSources sources) {
    float output = 0;
    network_outputs(network, 1, sources, &output);
    return minimum(maximum(output, lowest), 1) + 0.0F;
}
