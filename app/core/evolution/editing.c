#include "app/core/evolution/editing.h"

#include <string.h>

ConnectionGene *genome_connection(const Genome *genome, uint32_t from, uint32_t to) {
    uint64_t innovation = innovation_of(&(ConnectionGene){.from = from, .to = to});
    uint32_t index = genome_find_connection(genome, innovation);
    ConnectionGene *gene = &genome->connections[index];
    return index < genome->connection_count && innovation_of(gene) == innovation ? gene : NULL;
}

void genome_insert_connection(Genome *genome, ConnectionGene gene) {
    uint32_t index = genome_find_connection(genome, innovation_of(&gene));
    ConnectionGene *place = &genome->connections[index];
    memmove(place + 1, place, (genome->connection_count++ - index) * sizeof gene);
    *place = gene;
}

void genome_insert_node(Genome *genome, NodeGene gene) {
    uint32_t index = genome->node_count++;
    for (; index && genome->nodes[index - 1].id > gene.id; index--) genome->nodes[index] = genome->nodes[index - 1];
    genome->nodes[index] = gene;
}

void genome_remove_connection(Genome *genome, uint32_t index) {
    ConnectionGene *place = &genome->connections[index];
    memmove(place, place + 1, (--genome->connection_count - index) * sizeof *place);
}

void genome_remove_node(Genome *genome, uint32_t index) {
    NodeGene *place = &genome->nodes[index];
    uint32_t id = place->id, kept = 0;
    memmove(place, place + 1, (--genome->node_count - index) * sizeof *place);
    for (uint32_t i = 0; i < genome->connection_count; i++) {
        ConnectionGene gene = genome->connections[i];
        genome->connections[kept] = gene;
        kept += gene.from != id && gene.to != id;
    }
    genome->connection_count = kept;
}

static bool is_source(const Genome *genome, uint32_t id) {
    for (uint32_t i = 0; i < genome->connection_count; i++)
        if (genome->connections[i].from == id) return true;
    return false;
}

void genome_remove_dead_ends(Genome *genome) {
    for (uint32_t index = genome->node_count; index && genome->nodes[index - 1].id >= FIRST_HIDDEN_ID;) {
        if (is_source(genome, genome->nodes[--index].id)) continue;
        genome_remove_node(genome, index);
        index = genome->node_count; /* its sources may be dead ends now */
    }
}
