/* Random genomes, and random changes to them. All work in place, in room that the caller has set aside. */
#pragma once

#include "app/core/evolution/genome.h"
#include "app/core/evolution/rates.h"
#include "data/base/random.h"

/* The most genes that one call of genome_mutate adds. */
enum { MUTATION_NODES = 1, MUTATION_CONNECTIONS = 4 };

/* A sparse genome with no hidden node. Needs room for the outputs and `initial_connections`. */
void genome_found(Genome *genome, const EvolutionSettings *settings, Shape shape, Random *random);

void genome_mutate(Genome *genome, const EvolutionSettings *settings, Shape shape, Random *random);

/* Fits a genome of another run to these settings and this shape. Needs room for MAX_OUTPUTS more nodes.
 * feature_map[f] is the new index of its feature f, or -1. */
void genome_adapt(Genome *genome, const EvolutionSettings *settings, Shape shape, const int32_t *feature_map,
                  uint32_t feature_map_count);
