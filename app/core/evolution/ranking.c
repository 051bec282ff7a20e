/* Orders an island's members by fitness, ties going to the lower member. */
#include <string.h>

#include "app/core/evolution/island.h"

/* Rises as the fitness falls. */
static uint32_t sort_key(float fitness) {
    uint32_t bits;
    fitness += 0.0F; /* minus zero ties with zero */
    memcpy(&bits, &fitness, sizeof bits);
    return bits >> 31 ? bits : ~bits & INT32_MAX;
}

/* A stable radix sort, a byte at a time. */
static void sort_by_fitness(Island *island, uint32_t population) {
    uint32_t *keys = island->place, *from = island->by_fitness, *to = island->by_species, starts[4][256] = {0};
    for (uint32_t member = 0; member < population; member++) {
        keys[member] = sort_key(island->fitness[member]);
        from[member] = member;
        for (uint32_t byte = 0; byte < 4; byte++) starts[byte][keys[member] >> 8 * byte & 255]++;
    }
    for (uint32_t byte = 0; byte < 4; byte++) {
        for (uint32_t digit = 0, total = 0; digit < 256; digit++) {
            total += starts[byte][digit];
            starts[byte][digit] = total - starts[byte][digit];
        }
        for (uint32_t i = 0; i < population; i++) to[starts[byte][keys[from[i]] >> 8 * byte & 255]++] = from[i];
        uint32_t *sorted = to;
        to = from;
        from = sorted;
    }
}

void island_rank(Island *island, uint32_t population) {
    sort_by_fitness(island, population);
    uint32_t sizes[MAX_SPECIES] = {0};
    for (uint32_t member = 0; member < population; member++) sizes[island->species_of[member]]++;
    for (uint32_t i = 0, first = 0; i < island->species_count; first += sizes[i++]) {
        island->species[i].first = first;
        island->species[i].size = 0;
    }
    for (uint32_t place = 0; place < population; place++) {
        uint32_t member = island->by_fitness[place];
        Species *species = &island->species[island->species_of[member]];
        island->place[member] = place;
        island->by_species[species->first + species->size++] = member;
    }
}
