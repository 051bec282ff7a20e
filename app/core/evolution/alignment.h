/* What two genomes give when their genes are lined up by innovation number. */
#pragma once

#include "app/core/evolution/genome.h"
#include "app/core/evolution/rates.h"
#include "data/base/random.h"

/* `child` is a copy of the fitter parent, whose topology it keeps. Each gene that `other` has too comes from either. */
void genome_cross(Genome *child, const Genome *other, Random *random);

/* The compatibility distance: the genes that only one has, and how much the others differ, over the larger's genes. */
float genome_distance(const Genome *a, const Genome *b, const EvolutionSettings *settings);

/* A bit for each connection, by a hash of its number. The bits in which two such sets differ tell about how many
 * connections their genomes do not share, without lining them up. */
typedef struct {
    uint64_t bits[8];
} GeneBits;

GeneBits genome_gene_bits(const Genome *genome);
uint32_t gene_bits_difference(const GeneBits *a, const GeneBits *b);
