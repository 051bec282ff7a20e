#include "app/core/evolution/island.h"
#include "data/base/memory.h"

void island_track_stagnation(Island *island) {
    for (uint32_t i = 0; i < island->species_count; i++) {
        Species *species = &island->species[i];
        float best = island->fitness[species_best(island, i)];
        species->stagnant_for = best > species->best_fitness ? 0 : species->stagnant_for + 1;
        species->best_fitness = MAX(species->best_fitness, best);
    }
}

bool species_is_stagnant(const Island *island, uint32_t species, const EvolutionSettings *settings) {
    if (settings->stagnation == 0 || island->species[species].stagnant_for < settings->stagnation) return false;
    uint32_t better = 0, place = island->place[species_best(island, species)];
    for (uint32_t other = 0; other < island->species_count; other++)
        better += island->place[species_best(island, other)] < place;
    return better >= MAX(settings->kept_species, 1); /* the best always lives, so an island never dies out */
}
