#include "app/core/search/population.h"

#include <omp.h>

#include "data/base/clock.h"
#include "data/base/memory.h"

/* Islands that can go apart are dealt out to the threads, so that a GPU scores some while others breed. Too few to give
 * most threads one stay together, and the threads then share each generation. */
static uint32_t crews_in(const Population *population, uint32_t islands) {
    enum { LARGEST_CREW = 8 };
    uint32_t all = population->setup.islands.count, threads = (uint32_t)threads_beside_writer();
    if (!population->scoring->plan || 2 * all < threads) return 1;
    return MIN(MAX((uint32_t)((uint64_t)threads * islands / all), (islands + LARGEST_CREW - 1) / LARGEST_CREW),
               islands);
}

static bool create_crews(Population *population, Error *error) {
    const ScorerSetup *setup = &population->setup;
    uint32_t each = population->scoring->plan ? setup->settings->islands : setup->islands.count,
             crews = crews_in(population, each);
    TRY(ALLOCATE(population->crews, (size_t)setup->islands.count / each * crews, error));
    for (uint32_t first = 0; first < setup->islands.count;) {
        uint32_t index = population->crew_count++, left = crews - index % crews;
        Range range = {first, (each - first % each + left - 1) / left};
        TRY(crew_create(&population->crews[index], setup, population->scorer, range, error));
        while (first < range.first + range.count) population->crew_of[first++] = index;
    }
    return true;
}

bool population_create(Population *population, const ScorerSetup *setup, Error *error) {
    uint32_t size = setup->settings->evolution.population, count = setup->islands.count;
    const Strategy *strategy = &setup->trials->strategy;
    *population = (Population){*setup, strategy->model->scorer, .shape = strategy_shape(strategy)};
    if ((uint64_t)count * size > INT32_MAX / 2)
        return FAIL(error, "%u islands of %u networks are too many for one process", count, size);
    return (population->scoring->uses_device || trials_prepare(setup->trials, setup->trial_count, NULL, NULL, error)) &&
           ALLOCATE(population->crew_of, count, error) && ALLOCATE(population->leading, count, error) &&
           population->scoring->create(&population->scorer, &population->setup, error) &&
           create_crews(population, error);
}

void population_destroy(Population *population) {
    for (uint32_t i = 0; i < population->crew_count; i++) crew_destroy(&population->crews[i]);
    if (population->scorer && population->scoring->destroy) population->scoring->destroy(population->scorer);
    for (uint32_t t = 0; t < population->setup.trial_count; t++) trial_release(&population->setup.trials[t]);
    memory_free(population->crews);
    memory_free(population->crew_of);
    memory_free(population->leading);
    *population = (Population){0};
}

static bool is_resting(const Population *population, uint32_t island) {
    const ScorerSetup *setup = &population->setup;
    return trial_is_done(&setup->trials[(setup->islands.first + island) / setup->settings->islands]);
}

void population_list_leaders(Population *population, uint32_t generation) {
    for (const Crew *crew = population->crews; crew < population->crews + population->crew_count; crew++)
        for (uint32_t i = 0; i < crew->range.count; i++)
            population->leading[crew->range.first + i] = crew_leader(crew, i, generation);
}

typedef struct {
    Population *population;
    Range generations;
} Step;

static bool step_crew(void *context, size_t index, Error *error) {
    const Step *step = context;
    Crew *crew = &step->population->crews[index];
    crew->work = (SearchWork){0};
    return is_resting(step->population, crew->range.first) || crew_step(crew, step->generations, error);
}

/* Crews that run side by side share the time. */
static void add_work(Population *population) {
    SearchWork *work = &population->work;
    double share = 1.0 / MIN(population->crew_count, (uint32_t)omp_get_max_threads());
    for (const Crew *crew = population->crews; crew < population->crews + population->crew_count; crew++) {
        work->breed_seconds += share * crew->work.breed_seconds;
        work->pack_seconds += share * crew->work.pack_seconds;
        work->transfer_seconds += share * crew->work.transfer_seconds;
        work->evaluate_seconds += share * crew->work.evaluate_seconds;
        work->select_seconds += share * crew->work.select_seconds;
        work->validate_seconds += share * crew->work.validate_seconds;
        work->networks_skipped += crew->work.networks_skipped;
        work->connections_evaluated += crew->work.connections_evaluated;
    }
}

bool population_step(Population *population, Range generations, Error *error) {
    uint32_t last = generations.first + generations.count - 1;
    TRY(run_in_parallel(step_crew, &(Step){population, generations}, population->crew_count, MANY_BARS, error));
    add_work(population);
    if (!population->scoring->follow || last % population->setup.settings->round_length != 0) return true;
    double start = clock_seconds();
    population_list_leaders(population, last);
    TRY(population->scoring->follow(population->scorer, population->leading, error));
    population->work.validate_seconds += clock_seconds() - start;
    return true;
}
