/* NEAT on islands. It sees only a fitness array, and knows no markets. The results depend on each island's random
 * stream alone, never on the threads or on which islands are held together. */
#pragma once

#include "app/core/evolution/breeding.h"
#include "app/core/network/genome.h"
#include "data/base/random.h"

typedef struct Islands Islands;

/* `streams` is [count]. */
MUST_CHECK bool islands_create(const EvolutionSettings *settings, Shape shape, const Random *streams, uint32_t count,
                               Islands **islands, Error *error);
void islands_destroy(Islands *islands);

/* Makes the next generation and its species. `arrivals` and `plans` are [count], or NULL. */
MUST_CHECK bool islands_breed(Islands *islands, const Arrivals *arrivals, const IslandPlan *plans, Error *error);

/* [count * population], by island. They hold until the next breeding has ended. */
const Genome *islands_genomes(const Islands *islands);

/* `fitness` is [count * population], and finite. */
void islands_select(Islands *islands, const float *fitness);

/* After selection: an island's members, the best first, and its number of species. */
const uint32_t *islands_ranking(const Islands *islands, uint32_t island);
uint32_t islands_species_count(const Islands *islands, uint32_t island);

/* After selection: all that an island needs to go on. */
void islands_write(const Islands *islands, uint32_t island, Buffer *buffer);

/* Validates what islands_write wrote, and makes it the island's state. After a failure, read the island again. */
MUST_CHECK bool islands_read(Islands *islands, uint32_t island, Cursor *cursor, Error *error);

/* Reads only the genomes, the best first, into an array that the caller destroys, after a failure too. */
MUST_CHECK bool islands_read_genomes(Cursor *cursor, Shape shape, uint32_t population, Genome **genomes, Error *error);
void genomes_destroy(Genome *genomes, uint32_t count);

/* For arrivals that own their genomes. The first replaces them with room for so many, which it returns; or NULL. */
Genome *arrivals_expect(Arrivals *arrivals, uint32_t count, Error *error);
MUST_CHECK bool arrivals_copy(Arrivals *arrivals, const Genome *genomes, uint32_t count, Error *error);
void arrivals_clear(Arrivals *arrivals);

static inline bool genome_fits(const Genome *genome, const EvolutionSettings *settings, Shape shape) {
    return genome->node_count - shape.output_count <= settings->max_nodes &&
           genome->connection_count <= settings->max_connections;
}
