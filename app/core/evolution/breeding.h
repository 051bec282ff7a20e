/* What an island is told when it breeds, and what a change to a genome needs. */
#pragma once

#include "app/core/evolution/rates.h"
#include "app/core/network/genome.h"
#include "data/base/random.h"

/* Genomes that enter an island unchanged, in place of its last children: migrants, or another run's population. */
typedef struct {
    const Genome *genomes;
    uint32_t count; /* at most the population */
} Arrivals;

/* What an island does in a generation. {0} goes on as it was, with every feature. */
typedef struct {
    uint32_t round;         /* each has random numbers of its own */
    bool begins;            /* with a new population */
    uint32_t feature_count; /* as in a Variation */
    const uint16_t *features;
    double gate_rate;
} IslandPlan;

/* The same change to two genomes gives nodes of one number, which crossover then lines up. */
static inline uint32_t hidden_id(uint64_t origin) {
    return FIRST_HIDDEN_ID + (uint32_t)(random_mix(origin) % (UINT32_MAX - FIRST_HIDDEN_ID));
}

typedef struct {
    Genome *genome;
    const EvolutionSettings *settings;
    Shape shape;
    Random *random;
    uint32_t feature_count; /* of those that new connections may read; zero for all */
    const uint16_t *features;
    double gate_rate; /* the share of new factors that are gates */
} Variation;
