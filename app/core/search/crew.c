#include "app/core/search/crew.h"

#include <math.h>

#include "data/base/clock.h"
#include "data/base/memory.h"

static const Scorer *scoring_of(const Crew *crew) { return MODELS[crew->setup->settings->model]->scorer; }

/* A report of all the genomes holds only until they have bred. */
uint32_t longest_step(const SearchSettings *settings) {
    enum { LONGEST = 16 };
    bool goes_apart = MODELS[settings->model]->scorer->plan && settings->record != RECORD_ALL;
    return goes_apart ? MIN(settings->round_length, LONGEST) : 1;
}

static bool create_islands(Crew *crew, Error *error) {
    const ScorerSetup *setup = crew->setup;
    uint32_t each = setup->settings->islands;
    Random *streams;
    TRY(ALLOCATE(streams, crew->range.count, error));
    for (uint32_t i = 0, island = setup->islands.first + crew->range.first; i < crew->range.count; i++, island++)
        streams[i] = random_branch(setup->trials[island / each].random, island % each);
    bool ok = islands_create(&setup->settings->evolution, strategy_shape(&setup->trials->strategy), streams,
                             crew->range.count, &crew->islands, error);
    memory_free(streams);
    return ok;
}

bool crew_create(Crew *crew, const ScorerSetup *setup, void *scorer, Range range, Error *error) {
    uint32_t size = setup->settings->evolution.population, count = range.count, members = count * size;
    size_t generations = longest_step(setup->settings);
    *crew = (Crew){setup, scorer, range, .members = members};
    TRY(create_islands(crew, error) && score_cache_create(&crew->cache, count, size, error) &&
        ALLOCATE(crew->plans, count, error) && ALLOCATE(crew->arrivals, count, error) &&
        ALLOCATE(crew->reports, generations * count, error) && ALLOCATE(crew->outcomes, members, error) &&
        ALLOCATE(crew->ranks, members, error) && ALLOCATE(crew->details, generations * members, error) &&
        ALLOCATE(crew->leaders, count, error) && ALLOCATE(crew->validated, count, error) &&
        ALLOCATE(crew->validations, count, error));
    for (uint32_t i = 0; i < count; i++) crew->validations[i] = (Outcome){NAN, NAN, 0};
    return true;
}

void crew_destroy(Crew *crew) {
    for (uint32_t i = 0; crew->arrivals && i < crew->range.count; i++) arrivals_clear(&crew->arrivals[i]);
    for (uint32_t i = 0; crew->reports && i < longest_step(crew->setup->settings) * crew->range.count; i++)
        genome_destroy(&crew->reports[i].leader.genome);
    islands_destroy(crew->islands);
    packer_destroy(&crew->packer);
    score_cache_destroy(&crew->cache);
    void *owned[] = {crew->plans,   crew->arrivals, crew->reports,   crew->outcomes,   crew->ranks,
                     crew->details, crew->leaders,  crew->validated, crew->validations};
    for (size_t i = 0; i < COUNT_OF(owned); i++) memory_free(owned[i]);
}

static void charge(double *seconds, double *since) {
    double now = clock_seconds();
    *seconds += now - *since;
    *since = now;
}

static bool breed(Crew *crew, uint32_t generation, Error *error) {
    const Scorer *scoring = scoring_of(crew);
    TRY(!scoring->plan ||
        scoring->plan(crew->scorer, crew->range, generation, crew->plans, crew->arrivals, &crew->work, error));
    double since = clock_seconds();
    if (crew->plans->begins) crew->cache.generations = 0; /* the scores were for another task */
    TRY(islands_breed(crew->islands, crew->arrivals, crew->plans, error));
    for (uint32_t i = 0; i < crew->range.count; i++) arrivals_clear(&crew->arrivals[i]);
    charge(&crew->work.breed_seconds, &since);
    return true;
}

static bool pack_fresh_members(Crew *crew, Error *error) {
    ScoreCache *cache = &crew->cache;
    TRY(packer_draft(&crew->packer, islands_genomes(crew->islands), crew->members, error));
    score_cache_find(cache, crew->packer.drafts);
    uint32_t fresh_count = cache->first_fresh[crew->range.count];
    crew->work.networks_skipped += crew->members - fresh_count;
    return packer_gather(&crew->packer, cache->fresh, fresh_count, error);
}

static void select_members(Crew *crew, MemberReport *details) {
    const PackedGenome *drafts = crew->packer.drafts;
    uint32_t size = crew->setup->settings->evolution.population,
             outputs = strategy_shape(&crew->setup->trials->strategy).output_count;
    score_cache_remember(&crew->cache, crew->outcomes);
#pragma omp parallel for if (worth_threads(crew->members))
    for (uint32_t member = 0; member < crew->members; member++) {
        Outcome outcome = crew->outcomes[member];
        crew->ranks[member] = outcome.rank;
        details[member] =
            (MemberReport){outcome.fitness, outcome.trades, (uint16_t)(drafts[member].row_count - outputs),
                           (uint16_t)drafts[member].connection_count};
    }
    islands_select(crew->islands, crew->ranks);
    for (uint32_t island = 0; island < crew->range.count; island++)
        crew->leaders[island] = island * size + islands_ranking(crew->islands, island)[0];
}

static bool validate_leaders(Crew *crew, Error *error) {
    bool changed = false;
    for (uint32_t island = 0; island < crew->range.count; island++) {
        Fingerprint leader = crew->packer.drafts[crew->leaders[island]].fingerprint;
        changed |= !fingerprints_match(leader, crew->validated[island]);
        crew->validated[island] = leader;
    }
    return !changed || (packer_gather(&crew->packer, crew->leaders, crew->range.count, error) &&
                        scoring_of(crew)->validate(crew->scorer, &crew->packer.networks, crew->validations, error));
}

static double mean_fitness(const MemberReport *members, uint32_t count) {
    double total = 0, present = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (isnan(members[i].fitness)) continue;
        total += members[i].fitness;
        present++;
    }
    return present > 0 ? total / present : NAN;
}

Leader crew_leader(const Crew *crew, uint32_t island, uint32_t generation) {
    const SearchSettings *settings = crew->setup->settings;
    uint32_t member = islands_ranking(crew->islands, island)[0];
    return (Leader){
        generation, (crew->setup->islands.first + crew->range.first + island) % settings->islands,
        member,     NAN,
        NAN,        islands_genomes(crew->islands)[(size_t)island * settings->evolution.population + member]};
}

/* A leader stands by its validation fitness, but any with a training fitness stands above all that have none. */
static bool fill_report(IslandReport *report, const Crew *crew, uint32_t island, uint32_t generation,
                        const MemberReport *details, Error *error) {
    const SearchSettings *settings = crew->setup->settings;
    uint32_t first = island * settings->evolution.population;
    Leader leader = crew_leader(crew, island, generation);
    Outcome own = crew->outcomes[crew->leaders[island]], validation = crew->validations[island];
    genome_destroy(&report->leader.genome);
    *report = (IslandReport){.species = islands_species_count(crew->islands, island),
                             .mean_fitness = mean_fitness(details + first, settings->evolution.population),
                             .leader = {generation, leader.island, leader.member, own.fitness, validation.fitness, {0}},
                             .standing = isnan(own.fitness)       ? own.rank - 4 * FITNESS_LIMIT
                                         : isnan(validation.rank) ? own.rank
                                                                  : validation.rank,
                             .members = details + first,
                             .genomes = settings->record == RECORD_ALL ? islands_genomes(crew->islands) + first : NULL};
    return genome_clone(&report->leader.genome, &leader.genome, error);
}

static bool run_generation(Crew *crew, uint32_t generation, IslandReport *reports, MemberReport *details,
                           Error *error) {
    SearchWork *work = &crew->work;
    const Scorer *scoring = scoring_of(crew);
    TRY(breed(crew, generation, error));
    double since = clock_seconds();
    TRY(pack_fresh_members(crew, error));
    charge(&work->pack_seconds, &since);
    TRY(scoring->score(crew->scorer, crew->range, &crew->packer.networks, crew->cache.first_fresh, crew->outcomes, work,
                       error));
    since = clock_seconds();
    select_members(crew, details);
    charge(&work->select_seconds, &since);
    if (scoring->validate) TRY(validate_leaders(crew, error));
    for (uint32_t i = 0; i < crew->range.count; i++) TRY(fill_report(&reports[i], crew, i, generation, details, error));
    charge(&work->validate_seconds, &since);
    return true;
}

bool crew_step(Crew *crew, Range generations, Error *error) {
    for (size_t i = 0; i < generations.count; i++)
        TRY(run_generation(crew, generations.first + (uint32_t)i, crew->reports + i * crew->range.count,
                           crew->details + i * crew->members, error));
    return true;
}
