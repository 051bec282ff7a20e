#include "app/cli/bench/workloads.h"

#include <stdio.h>

#include "app/workflow/settings/settings.h"
#include "data/base/memory.h"

enum { FEATURES = 8, WINDOW = 16, ISLANDS = 4 };
/* A population is evolved on no more bars than this, to keep the wait short. */
enum { EVOLVED_BARS = 8192 };

const Workload WORKLOADS[] = {
    {"reference", 16384, 262144, .hidden = 16, .connections = 96},
    {"stops", 16384, 262144, .hidden = 16, .connections = 96, .stops = true},
    {"small-population", 1024, 262144, .hidden = 16, .connections = 96},
    {"short-history", 16384, 4096, .hidden = 16, .connections = 96},
    {"evolved", 16384, 262144, .generations = 200},
    {"first-generation", 1024, 3000, .generations = 1},
    {"signals", 16384, 262144, .markets = 64, .panels = 1},
    {"committee", 2048, 38400, .markets = 20, .panels = 1, .island_size = 64},
    {"permutations", 61440, 256000, .markets = 40, .panels = 30, .island_size = 64},
};

const size_t WORKLOAD_COUNT = COUNT_OF(WORKLOADS);

static SearchSettings settings_for(const Workload *workload, Hardware hardware) {
    Settings defaults;
    settings_set_defaults(&defaults, *MODELS);
    SearchSettings settings = defaults.search;
    settings.hardware = hardware;
    settings.islands = workload->networks % ISLANDS ? 1 : ISLANDS;
    settings.evolution.population = workload->networks / settings.islands;
    if (workload->connections) { /* networks of a stated size keep it while generations are timed */
        EvolutionSettings *rates = &settings.evolution;
        rates->add_connection_rate = rates->remove_connection_rate = rates->toggle_rate = 0;
        rates->add_node_rate = rates->remove_node_rate = 0;
    }
    return settings;
}

static Strategy strategy_for(const Workload *workload) {
    Strategy strategy = {
        *MODELS, .features.count = FEATURES, .window = WINDOW,
        .terms.rules = {.positions = workload->connections ? POSITIONS_ALWAYS_IN : POSITIONS_LONG_SHORT,
                        .costs.fee = 1e-5,
                        .costs.slippage = 1e-5,
                        .stop_loss = workload->stops ? 0.002 : 0,
                        .take_profit = workload->stops ? 0.003 : 0}};
    for (uint32_t i = 0; i < FEATURES; i++)
        snprintf(strategy.features.features[i].name, FEATURE_NAME_SIZE, "column:noise%u", i);
    return strategy;
}

bool workload_search(Problem *problem, const Periods *periods, Trial *trial, Search **search, Error *error) {
    static const Cluster ALONE = {0};
    return trial_create(trial, problem, periods, random_stream(1, RANDOM_WORKLOAD), 0, error) &&
           search_create(trial, 1, &ALONE, 1, search, error);
}

static bool evolve_genomes(PreparedWorkload *prepared, uint32_t generations, Error *error) {
    Problem problem = prepared->problem;
    Periods periods = prepared->periods;
    Trial trial = {0};
    Search *search = NULL;
    problem.settings.record = RECORD_ALL;
    periods.bars[PERIOD_TRAIN].count = MIN(periods.bars[PERIOD_TRAIN].count, EVOLVED_BARS);
    bool ok = workload_search(&problem, &periods, &trial, &search, error);
    while (ok && search_generation(search) < generations) ok = search_step(search, 0, error);
    for (uint32_t i = 0, population = problem.settings.evolution.population; ok && i < prepared->network_count; i++)
        ok = genome_clone(&prepared->genomes[i],
                          &search_report(search, search_generation(search), 0, i / population)->genomes[i % population],
                          error);
    search_destroy(search);
    trial_destroy(&trial);
    return ok;
}

bool prepared_workload_create(PreparedWorkload *prepared, const Workload *workload, Hardware hardware, Error *error) {
    Problem *problem = &prepared->problem;
    /* A period trades one bar fewer than it has. */
    Range train = {WINDOW - 1, workload->bars + 1}, validation = {train.first + train.count, workload->bars / 3 + 2};
    *prepared = (PreparedWorkload){.periods.bars = {train, validation}, .network_count = workload->networks};
    *problem = (Problem){settings_for(workload, hardware), strategy_for(workload), .periods = &prepared->periods,
                         .has_one_trial = true, .features = {1, &prepared->table, .are_scaled = true}};
    TRY(made_up_market_create(&prepared->market, validation.first + validation.count, FEATURES, 1, error) &&
        markets_create(&problem->markets, &prepared->market.bars, 1, &problem->strategy.terms, error) &&
        ALLOCATE(prepared->genomes, workload->networks, error));
    prepared->table = (FeatureTable){
        .feature_count = FEATURES, .bars = {0, prepared->market.bars.count}, .values = prepared->market.features};
    if (workload->connections == 0) return evolve_genomes(prepared, workload->generations, error);
    for (uint32_t i = 0; i < workload->networks; i++)
        TRY(made_up_genome(&prepared->genomes[i], strategy_shape(&problem->strategy), workload->hidden,
                           workload->connections, random_branch(random_stream(2, RANDOM_WORKLOAD), i), error));
    return true;
}

void prepared_workload_destroy(PreparedWorkload *prepared) {
    genomes_destroy(prepared->genomes, prepared->network_count);
    markets_destroy(&prepared->problem.markets);
    made_up_market_destroy(&prepared->market);
}
