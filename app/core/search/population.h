/* The islands that one process holds, and their scorer. All trials' islands are numbered in one row, trial after trial,
 * and each process has a range of that row. Here they count from the first of that range. */
#pragma once

#include "app/core/search/crew.h"

typedef struct {
    ScorerSetup setup;
    const Scorer *scoring;
    void *scorer;
    Shape shape;
    uint32_t crew_count;
    Crew *crews;
    uint32_t *crew_of; /* [islands] */
    Leader *leading;   /* [islands], after population_list_leaders */
    SearchWork work;
} Population;

/* The set-up has some islands. `population` must not move, and the caller destroys it, after a failure too. */
MUST_CHECK bool population_create(Population *population, const ScorerSetup *setup, Error *error);
void population_destroy(Population *population);

typedef struct {
    Crew *crew;
    uint32_t index;
} IslandPlace;

static inline IslandPlace population_find(const Population *population, uint32_t island) {
    Crew *crew = &population->crews[population->crew_of[island]];
    return (IslandPlace){crew, island - crew->range.first};
}

static inline Arrivals *population_arrivals(const Population *population, uint32_t island) {
    IslandPlace at = population_find(population, island);
    return &at.crew->arrivals[at.index];
}

/* `generation` counts from the first of the last step. */
static inline const IslandReport *population_report(const Population *population, uint32_t generation,
                                                    uint32_t island) {
    IslandPlace at = population_find(population, island);
    return &at.crew->reports[(size_t)generation * at.crew->range.count + at.index];
}

/* After a step or a restore. */
void population_list_leaders(Population *population, uint32_t generation);

/* Runs some generations of one round. A trial that is done rests, and has no reports. */
MUST_CHECK bool population_step(Population *population, Range generations, Error *error);
