/* Changes to a genome's structure that keep its genes in order. The caller sees to room, and to cycles. */
#pragma once

#include "app/core/evolution/genome.h"

/* NULL if there is none. */
ConnectionGene *genome_connection(const Genome *genome, uint32_t from, uint32_t to);

void genome_insert_connection(Genome *genome, ConnectionGene gene);
void genome_insert_node(Genome *genome, NodeGene gene);
void genome_remove_connection(Genome *genome, uint32_t index);

/* Removes a node with its connections. */
void genome_remove_node(Genome *genome, uint32_t index);

/* Removes the hidden nodes that no connection leaves, so that dead genes do not pile up. */
void genome_remove_dead_ends(Genome *genome);
