#include "app/core/evolution/island.h"
#include "data/base/memory.h"

/* A species' members share their fitness, so it earns their mean. Fitness is taken by rank, which any measure has:
 * negative, equal throughout, or with outliers. */
static double shared_fitness(const Island *island, const Species *species, uint32_t population) {
    double total = 0;
    for (uint32_t i = 0; i < species->size; i++) {
        double merit = population - island->place[island->by_species[species->first + i]];
        total += merit * merit;
    }
    return total / species->size;
}

/* Rounds the running total, so that the shares add up to `count` exactly. */
static void allot_offspring(Island *island, uint32_t count, const EvolutionSettings *settings) {
    double running[MAX_SPECIES], total = 0;
    for (uint32_t i = 0; i < island->species_count; i++) {
        if (!species_is_stagnant(island, i, settings))
            total += shared_fitness(island, &island->species[i], settings->population);
        running[i] = total;
    }
    uint32_t reserved = MIN(count, 2), given = 0; /* for the island's best: itself and a child */
    for (uint32_t i = 0; i < island->species_count; i++) {
        uint32_t due = (uint32_t)((count - reserved) * (running[i] / total) + 0.5);
        island->species[i].offspring = due - given;
        given = due;
    }
    island->species[island->species_of[island->by_fitness[0]]].offspring += reserved;
}

static uint32_t pick_parent(const Island *island, const Species *species, const EvolutionSettings *settings,
                            Random *random) {
    uint32_t survivors = (uint32_t)(settings->survival * species->size + 0.999);
    return island->by_species[species->first + random_below(random, MAX(MIN(survivors, species->size), 1))];
}

static void plan_offspring(const Island *island, const Species *species, const EvolutionSettings *settings,
                           Birth *birth) {
    uint32_t mother = pick_parent(island, species, settings, &birth->random), father = mother;
    if (random_chance(&birth->random, settings->crossover_rate)) {
        if (random_chance(&birth->random, settings->interspecies_rate))
            species = &island->species[random_below(&birth->random, island->species_count)];
        father = pick_parent(island, species, settings, &birth->random);
    }
    uint32_t fitter = island->place[father] < island->place[mother] ? father : mother, other = mother ^ father ^ fitter;
    birth->mother = &island->genomes[fitter];
    birth->father = other == fitter ? NULL : &island->genomes[other];
    birth->species = island->species_of[fitter];
    birth->mutated = true;
}

void island_plan_births(Island *island, uint32_t count, const EvolutionSettings *settings) {
    allot_offspring(island, count, settings);
    uint32_t child = 0;
    for (uint32_t index = 0; index < island->species_count; index++) {
        Species *species = &island->species[index];
        species->representative = &island->genomes[species_best(island, index)];
        species->gene_bits = genome_gene_bits(species->representative);
        for (uint32_t i = 0; i < species->offspring; i++, child++) {
            Birth *birth = &island->births[child];
            *birth = (Birth){.random = birth_random(island, child), .species = (uint16_t)index};
            /* A species' last child is never an elite, or a population of one could not change. */
            if (i < settings->elites && i < species->size && i + 1 < species->offspring)
                birth->mother = &island->genomes[island->by_species[species->first + i]];
            else
                plan_offspring(island, species, settings, birth);
        }
    }
}
