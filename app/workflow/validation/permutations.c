#include "app/workflow/validation/permutations.h"

#include <inttypes.h>
#include <math.h>

#include "app/core/search/cluster.h"
#include "app/core/verdict/shuffle.h"
#include "app/workflow/training/evolve.h"
#include "data/base/clock.h"
#include "data/base/memory.h"
#include "storage/validations.h"

Period selection_period(const StoredMarkets *markets) {
    for (uint32_t m = 0; m < markets->count; m++)
        if (markets->periods[m].bars[PERIOD_VALIDATION].count > 0) return PERIOD_VALIDATION;
    return PERIOD_TRAIN;
}

double permutation_statistic(Period selection, double fitness, double validation_fitness) {
    return selection == PERIOD_TRAIN || isnan(fitness) ? fitness : validation_fitness;
}

typedef struct {
    const ValidatedRun *validated;
    uint32_t total;
    Observer observer;
    Shuffler shuffler;
    Periods *periods; /* the validated's, without the test period */
} Experiment;

/* Permutations that share their launches. */
typedef struct {
    Range permutations;   /* counted from 0 */
    Bars *markets;        /* [permutations][markets] */
    Run *runs;            /* [permutations] */
    Permutation *results; /* [permutations]; the number is zero until that search has stopped */
    Search *search;
} Group;

static bool prepare_trial(const Experiment *experiment, Group *group, uint32_t trial, Error *error) {
    const Settings *settings = &experiment->validated->settings;
    uint32_t market_count = experiment->shuffler.market_count, number = group->permutations.first + trial + 1;
    Bars *markets = &group->markets[(size_t)trial * market_count];
    TRY(shuffler_draw(&experiment->shuffler, random_branch(random_stream(settings->seed, RANDOM_SHUFFLE), number),
                      markets, error));
    TRY(run_prepare(&group->runs[trial], settings, markets, market_count, experiment->periods, error));
    group->runs[trial].random = random_branch(random_stream(settings->seed, RANDOM_PERMUTED_SEARCH), number);
    return true;
}

static bool group_create(Group *group, const Experiment *experiment, Range permutations, Error *error) {
    uint32_t count = permutations.count;
    *group = (Group){.permutations = permutations};
    TRY(ALLOCATE(group->markets, (size_t)count * experiment->shuffler.market_count, error) &&
        ALLOCATE(group->runs, count, error) && ALLOCATE(group->results, count, error));
    bool ok = true;
#pragma omp parallel for schedule(dynamic) if (count > 1)
    for (uint32_t trial = 0; trial < count; trial++) {
        Error own;
        if (prepare_trial(experiment, group, trial, &own)) continue;
#pragma omp critical
        {
            *error = own;
            ok = false;
        }
    }
    return ok && runs_create_search(group->runs, count, &group->search, error);
}

static void group_destroy(Group *group, uint32_t market_count) {
    search_destroy(group->search);
    for (size_t i = 0; group->runs && i < group->permutations.count; i++) run_destroy(&group->runs[i]);
    for (size_t i = 0; group->markets && i < (size_t)group->permutations.count * market_count; i++)
        bars_destroy(&group->markets[i]);
    memory_free(group->markets);
    memory_free(group->runs);
    memory_free(group->results);
}

/* Each search stops by the run's own rule, whatever the others do. Returns how many have. */
static uint32_t take_results(const ValidatedRun *validated, Group *group) {
    uint32_t stopped = 0, generation = search_generation(group->search);
    Period selection = selection_period(&validated->markets);
    for (uint32_t trial = 0; trial < group->permutations.count; trial++) {
        const Champion *best = search_champion(group->search, trial);
        Permutation *result = &group->results[trial];
        if (!result->number && stop_for(&validated->settings, generation, best->generation) != STOP_NOT_YET)
            *result = (Permutation){group->permutations.first + trial + 1, best->generation,
                                    permutation_statistic(selection, best->fitness, best->validation_fitness),
                                    best->fitness, best->validation_fitness};
        stopped += result->number != 0;
    }
    return stopped;
}

static bool add_results(const ValidatedRun *validated, const Group *group, Error *error) {
    for (uint32_t trial = 0; trial < group->permutations.count; trial++)
        TRY(database_add_permutation(validated->database, validated->stored.id, &group->results[trial], error));
    return true;
}

static bool search_group(const Experiment *experiment, Group *group, bool *going, Error *error) {
    const ValidatedRun *validated = experiment->validated;
    Range range = group->permutations;
    for (uint32_t stopped = 0; stopped < range.count;) {
        if (!*going) return true;
        TRY(search_step(group->search, error));
        stopped = take_results(validated, group);
        double share = (double)search_generation(group->search) / validated->settings.generations;
        double done = range.first + stopped + (range.count - stopped) * share;
        *going = experiment->observer.watch(experiment->observer.context, done, experiment->total);
    }
    return database_begin(validated->database, error) &&
           database_end(validated->database, add_results(validated, group, error), error);
}

/* An interruption loses the group in hand, so groups grow only while they end within the checkpoint interval. */
static uint32_t next_group_size(const Settings *settings, uint32_t size, double seconds, uint32_t largest) {
    static const double MOST_GROWTH = 16, LONGEST_WORTHWHILE = 10;
    double growth = fmin(fmin(settings->checkpoint_interval, LONGEST_WORTHWHILE) / seconds, MOST_GROWTH);
    return (uint32_t)fmin(size * growth, largest);
}

static bool run_groups(const Experiment *experiment, uint32_t done, bool *finished, Error *error) {
    const Settings *settings = &experiment->validated->settings;
    uint32_t largest, smallest = (cluster_size() + settings->islands - 1) / settings->islands;
    TRY(validated_run_largest_group(experiment->validated, &largest, error));
    for (uint32_t size = 0; done < experiment->total && *finished;) {
        Range range = {done, MIN(MAX(size, smallest), experiment->total - done)};
        double started = clock_seconds();
        Group group;
        bool ok = group_create(&group, experiment, range, error) && search_group(experiment, &group, finished, error);
        group_destroy(&group, experiment->shuffler.market_count);
        TRY(ok);
        done += range.count;
        size = next_group_size(settings, range.count, clock_seconds() - started, largest);
    }
    return true;
}

static bool count_stored(const ValidatedRun *validated, uint32_t most, uint32_t *count, Error *error) {
    Buffer rows = {0};
    bool ok = database_load_permutations(validated->database, validated->stored.id, most, &rows, error);
    *count = (uint32_t)(rows.size / sizeof(Permutation));
    buffer_destroy(&rows);
    return ok;
}

bool permutations_run(const ValidatedRun *validated, uint32_t count, Observer observer, bool *finished, Error *error) {
    const StoredMarkets *markets = &validated->markets;
    if (validated->stored.origin.from_id)
        return FAIL_USAGE(error,
                          "run %" PRId64 " began from the population of run %" PRId64 ", so its whole search cannot be "
                          "repeated on a shuffled history; use --walk-forward, or train it without --from",
                          validated->stored.id, validated->stored.origin.from_id);
    Experiment experiment = {.validated = validated, .total = count, .observer = observer};
    uint32_t done;
    *finished = true;
    TRY(count_stored(validated, count, &done, error) && ALLOCATE(experiment.periods, markets->count, error));
    for (uint32_t m = 0; m < markets->count; m++)
        for (int period = 0; period < PERIOD_TEST; period++)
            if (markets->periods[m].bars[period].count > 0)
                experiment.periods[m].bars[period] = markets->periods[m].bars[period];
    bool ok = shuffler_create(&experiment.shuffler, markets->markets, markets->periods, markets->count, error) &&
              run_groups(&experiment, done, finished, error);
    shuffler_destroy(&experiment.shuffler);
    memory_free(experiment.periods);
    return ok;
}
