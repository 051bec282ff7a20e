#include "app/core/strategy/wiring.h"

#include <stdio.h>

#include "data/base/memory.h"

/* The packer reuses scratch slots, so a slot stands for the last node that wrote to it. */
static void name_sources_by_node(const Wiring *wiring, Connection *links, bool *is_read) {
    uint32_t writer[MAX_NODES] = {0};
    for (uint32_t node = 0; node < wiring->node_count; node++) {
        for (Connection *link = links + wiring->first_link[node]; link < links + wiring->first_link[node + 1]; link++) {
            if (link->source < FIRST_SLOT_SOURCE)
                is_read[link->source] = true;
            else
                link->source = FIRST_NODE_SOURCE + writer[link->source - FIRST_SLOT_SOURCE];
        }
        if (node < wiring->first_output) writer[wiring->nodes[node].slot] = node;
    }
}

bool wiring_create(Wiring *wiring, const Genome *genome, Error *error) {
    bool is_read[MAX_FEATURES * MAX_WINDOW] = {0};
    *wiring = (Wiring){0};
    TRY(packer_pack(&wiring->packer, genome, 1, error) && ALLOCATE(wiring->inputs, genome->connection_count, error));
    const Networks *packed = &wiring->packer.networks;
    wiring->node_count = wiring->first_output = network_rows(packed, 0);
    for (uint32_t i = 0; i < genome->node_count; i++) wiring->first_output -= genome->nodes[i].id < FIRST_HIDDEN_ID;
    wiring->nodes = packed->rows;
    wiring->first_link = packed->first_connection;
    wiring->links = packed->connections;
    name_sources_by_node(wiring, packed->connections, is_read);
    for (uint32_t input = 0; input < COUNT_OF(is_read); input++)
        if (is_read[input]) wiring->inputs[wiring->input_count++] = input;
    return true;
}

void wiring_destroy(Wiring *wiring) {
    packer_destroy(&wiring->packer);
    memory_free(wiring->inputs);
    *wiring = (Wiring){0};
}

InputName input_name(const FeatureSet *features, uint32_t input) {
    InputName name;
    snprintf(name.text, sizeof name.text, input_lag(input) ? "%s [t-%u]" : "%s [t]",
             features->features[input_feature(input)].name, input_lag(input));
    return name;
}
