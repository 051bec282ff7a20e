#include "app/core/evolution/alignment.h"

#include <math.h>

#include "data/base/memory.h"

/* The loops step by arithmetic, not by branches: which genome is ahead cannot be predicted. */

void genome_cross(Genome *child, const Genome *other, Random *random) {
    uint64_t coins = 0;
    for (uint32_t i = 0, j = 0, step = 0; i < child->connection_count && j < other->connection_count; step++) {
        if (step % 64 == 0) coins = random_bits(random);
        const ConnectionGene *genes[] = {&child->connections[i], &other->connections[j]};
        uint64_t mine = innovation_of(genes[0]), theirs = innovation_of(genes[1]);
        child->connections[i] = *genes[(mine == theirs) & coins >> step % 64];
        i += mine <= theirs;
        j += theirs <= mine;
    }
    for (uint32_t i = 0, j = 0, step = 0; i < child->node_count && j < other->node_count; step++) {
        if (step % 64 == 0) coins = random_bits(random);
        const NodeGene *genes[] = {&child->nodes[i], &other->nodes[j]};
        uint32_t mine = genes[0]->id, theirs = genes[1]->id;
        child->nodes[i] = *genes[(mine == theirs) & coins >> step % 64];
        i += mine <= theirs;
        j += theirs <= mine;
    }
}

float genome_distance(const Genome *a, const Genome *b, const EvolutionSettings *settings) {
    uint32_t matches = 0, other_kinds = 0;
    float difference = 0;
    for (uint32_t i = 0, j = 0; i < a->connection_count && j < b->connection_count;) {
        const ConnectionGene *x = &a->connections[i], *y = &b->connections[j];
        uint32_t match = innovation_of(x) == innovation_of(y);
        matches += match;
        other_kinds += match & (x->enabled ^ y->enabled);
        difference += (float)match * fabsf(x->weight - y->weight);
        i += innovation_of(x) <= innovation_of(y);
        j += innovation_of(y) <= innovation_of(x);
    }
    for (uint32_t i = 0, j = 0; i < a->node_count && j < b->node_count;) {
        const NodeGene *x = &a->nodes[i], *y = &b->nodes[j];
        uint32_t match = x->id == y->id;
        matches += match;
        other_kinds += (match & (x->activation != y->activation)) + (match & (x->aggregation != y->aggregation));
        difference += (float)match * fabsf(x->bias - y->bias);
        i += x->id <= y->id;
        j += y->id <= x->id;
    }
    uint32_t genes_a = a->node_count + a->connection_count, genes_b = b->node_count + b->connection_count;
    return ((float)settings->disjoint_weight * (float)(genes_a + genes_b - 2 * matches) +
            (float)settings->difference_weight * (difference + (float)other_kinds)) /
           (float)MAX(genes_a, genes_b);
}

GeneBits genome_gene_bits(const Genome *genome) {
    GeneBits gene_bits = {0};
    for (uint32_t i = 0; i < genome->connection_count; i++) {
        uint64_t bit = innovation_of(&genome->connections[i]) * 0x9e3779b97f4a7c15U >> 55;
        gene_bits.bits[bit / 64] |= UINT64_C(1) << bit % 64;
    }
    return gene_bits;
}

/* The compiler's own count of bits is a library call, unless it may assume the instruction. */
uint32_t gene_bits_difference(const GeneBits *a, const GeneBits *b) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < COUNT_OF(a->bits); i++) {
        uint64_t bits = a->bits[i] ^ b->bits[i];
        bits -= bits >> 1 & 0x5555555555555555U;
        bits = (bits & 0x3333333333333333U) + (bits >> 2 & 0x3333333333333333U);
        bytes += (bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0fU;
    }
    return (uint32_t)(((bytes & 0x00ff00ff00ff00ffU) + (bytes >> 8 & 0x00ff00ff00ff00ffU)) * 0x0001000100010001U >> 48);
}
