/* The memory behind Islands. Private to this folder. */
#pragma once

#include "app/core/evolution/island.h"
#include "app/core/evolution/islands.h"

/* One generation's genes, in flat arrays. */
typedef struct {
    Genome *genomes; /* [members] */
    NodeGene *nodes;
    ConnectionGene *connections;
    size_t node_capacity, connection_capacity;
} Arena;

struct Islands {
    EvolutionSettings settings;
    Shape shape;
    uint32_t count, members;
    Island *islands;
    Arena living, spare; /* swapped each generation */
    Genome **restored;   /* [count]: the owned genomes of an island that was read, until they have bred */

    /* Each [members]; an island has a slice of each. */
    float *fitness;
    uint16_t *species_of;
    uint32_t *by_fitness, *by_species, *place;
    Birth *births;
};
