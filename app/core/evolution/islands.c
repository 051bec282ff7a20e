#include "app/core/evolution/islands.h"

#include <string.h>

#include "app/core/evolution/island.h"
#include "data/base/memory.h"
#include "data/base/parallel.h"

static bool allocate_arrays(Islands *all, Error *error) {
    size_t members = all->members;
    return ALLOCATE(all->islands, all->count, error) && ALLOCATE(all->restored, all->count, error) &&
           ALLOCATE(all->living.genomes, members, error) && ALLOCATE(all->spare.genomes, members, error) &&
           ALLOCATE(all->fitness, members, error) && ALLOCATE(all->species_of, members, error) &&
           ALLOCATE(all->by_fitness, members, error) && ALLOCATE(all->by_species, members, error) &&
           ALLOCATE(all->place, members, error) && ALLOCATE(all->births, members, error);
}

bool islands_create(const EvolutionSettings *settings, Shape shape, const Random *streams, uint32_t count,
                    Islands **islands, Error *error) {
    Islands *all;
    *islands = NULL;
    TRY(ALLOCATE(all, 1, error));
    *all = (Islands){.settings = *settings, .shape = shape, .count = count, .members = count * settings->population};
    if (!allocate_arrays(all, error)) {
        islands_destroy(all);
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        size_t first = (size_t)i * settings->population;
        all->islands[i] = (Island){
            .random = streams[i],
            .threshold = (float)settings->threshold,
            .genomes = all->living.genomes + first,
            .fitness = all->fitness + first,
            .species_of = all->species_of + first,
            .by_fitness = all->by_fitness + first,
            .by_species = all->by_species + first,
            .place = all->place + first,
            .births = all->births + first,
        };
    }
    *islands = all;
    return true;
}

static void arena_destroy(Arena *arena) {
    memory_free(arena->genomes);
    memory_free(arena->nodes);
    memory_free(arena->connections);
}

void genomes_destroy(Genome *genomes, uint32_t count) {
    for (uint32_t i = 0; genomes && i < count; i++) genome_destroy(&genomes[i]);
    memory_free(genomes);
}

void arrivals_clear(Arrivals *arrivals) {
    genomes_destroy((Genome *)arrivals->genomes, arrivals->count);
    *arrivals = (Arrivals){0};
}

Genome *arrivals_expect(Arrivals *arrivals, uint32_t count, Error *error) {
    Genome *genomes;
    arrivals_clear(arrivals);
    if (ALLOCATE(genomes, count, error)) *arrivals = (Arrivals){genomes, count};
    return genomes;
}

bool arrivals_copy(Arrivals *arrivals, const Genome *genomes, uint32_t count, Error *error) {
    Genome *copies = arrivals_expect(arrivals, count, error);
    TRY(copies);
    for (uint32_t i = 0; i < count; i++) TRY(genome_clone(&copies[i], &genomes[i], error));
    return true;
}

static void release_restored(Islands *all) {
    for (uint32_t i = 0; all->restored && i < all->count; i++) {
        genomes_destroy(all->restored[i], all->settings.population);
        all->restored[i] = NULL;
    }
}

void islands_destroy(Islands *islands) {
    if (!islands) return;
    release_restored(islands);
    arena_destroy(&islands->living);
    arena_destroy(&islands->spare);
    void *arrays[] = {islands->islands,    islands->restored,   islands->fitness, islands->species_of,
                      islands->by_fitness, islands->by_species, islands->place,   islands->births};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) memory_free(arrays[i]);
    memory_free(islands);
}

/* Leaves in each child's counts the room that it may need. */
static void plan_island(const Islands *all, Island *island, Arrivals arrivals, const IslandPlan *plan,
                        Genome *children) {
    const EvolutionSettings *settings = &all->settings;
    uint32_t natives = settings->population - arrivals.count,
             first_genes = MIN(settings->initial_connections, settings->max_connections);
    island->plan = plan ? *plan : (IslandPlan){0};
    if (island->plan.begins) {
        island->generation = island->species_count = 0;
        island->threshold = (float)settings->threshold;
    }
    if (island->generation) island_plan_births(island, natives, settings);
    for (uint32_t child = 0; child < settings->population; child++) {
        Birth *birth = &island->births[child];
        if (child >= natives)
            *birth = (Birth){.mother = &arrivals.genomes[child - natives], .species = NO_SPECIES};
        else if (island->generation == 0)
            *birth = (Birth){.random = birth_random(island, child), .species = NO_SPECIES};
        children[child].node_count =
            birth->mother ? birth->mother->node_count + MUTATION_NODES : MAX_OUTPUTS + first_genes;
        children[child].connection_count =
            birth->mother ? birth->mother->connection_count + MUTATION_CONNECTIONS : 2 * first_genes;
    }
}

static void give_birth(const Islands *all, const IslandPlan *plan, Birth birth, Genome *child) {
    const Variation change = {child,          &all->settings, all->shape, &birth.random, plan->feature_count,
                              plan->features, plan->gate_rate};
    if (!birth.mother) {
        genome_found(&change);
    } else {
        genome_copy(child, birth.mother);
        if (birth.father) genome_cross(child, birth.father, &birth.random);
        if (birth.mutated) genome_mutate(&change, birth.father);
    }
}

static bool lay_out(Arena *arena, uint32_t members, Error *error) {
    size_t nodes = 0, connections = 0;
    for (uint32_t i = 0; i < members; i++) {
        nodes += arena->genomes[i].node_count;
        connections += arena->genomes[i].connection_count;
    }
    TRY(RESERVE(arena->nodes, arena->node_capacity, nodes, error));
    TRY(RESERVE(arena->connections, arena->connection_capacity, connections, error));
    nodes = connections = 0;
    for (Genome *genome = arena->genomes; genome < arena->genomes + members; genome++) {
        genome->nodes = arena->nodes + nodes;
        genome->connections = arena->connections + connections;
        nodes += genome->node_count;
        connections += genome->connection_count;
    }
    return true;
}

bool islands_breed(Islands *islands, const Arrivals *arrivals, const IslandPlan *plans, Error *error) {
    uint32_t population = islands->settings.population, members = islands->members;
    Genome *children = islands->spare.genomes;
#pragma omp parallel for schedule(dynamic) if (worth_threads(members))
    for (uint32_t i = 0; i < islands->count; i++)
        plan_island(islands, &islands->islands[i], arrivals ? arrivals[i] : (Arrivals){0}, plans ? &plans[i] : NULL,
                    children + (size_t)i * population);
    TRY(lay_out(&islands->spare, members, error));

#pragma omp parallel if (worth_threads(members))
    {
#pragma omp for schedule(dynamic, THREAD_CHUNK)
        for (uint32_t i = 0; i < members; i++) {
            give_birth(islands, &islands->islands[i / population].plan, islands->births[i], &children[i]);
            islands->species_of[i] = island_species_for(&islands->islands[i / population], &children[i],
                                                        islands->births[i].species, &islands->settings);
        }
#pragma omp for schedule(dynamic)
        for (uint32_t i = 0; i < islands->count; i++) {
            Island *island = &islands->islands[i];
            island->genomes = children + (size_t)i * population;
            island->generation++;
            island_settle_species(island, &islands->settings);
        }
    }
    Arena parents = islands->living;
    islands->living = islands->spare;
    islands->spare = parents;
    release_restored(islands);
    return true;
}

const Genome *islands_genomes(const Islands *islands) { return islands->living.genomes; }

void islands_select(Islands *islands, const float *fitness) {
    memcpy(islands->fitness, fitness, islands->members * sizeof *fitness);
#pragma omp parallel for schedule(dynamic) if (worth_threads(islands->members))
    for (uint32_t i = 0; i < islands->count; i++) {
        island_rank(&islands->islands[i], islands->settings.population);
        island_track_stagnation(&islands->islands[i]);
    }
}

const uint32_t *islands_ranking(const Islands *islands, uint32_t island) { return islands->islands[island].by_fitness; }

uint32_t islands_species_count(const Islands *islands, uint32_t island) {
    return islands->islands[island].species_count;
}
