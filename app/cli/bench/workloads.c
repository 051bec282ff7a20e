#include "app/cli/bench/workloads.h"

#include "app/core/search/local_islands.h"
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
    SearchSettings settings = {
        .hardware = hardware,
        .rules = {.positions = workload->connections ? POSITIONS_ALWAYS_IN : POSITIONS_LONG_SHORT,
                  .costs.fee = 1e-5,
                  .costs.slippage = 1e-5},
        .feature_count = FEATURES,
        .window = WINDOW,
        .islands = workload->networks % ISLANDS ? 1 : ISLANDS,
        .evolution = DEFAULT_EVOLUTION,
        .fitness = DEFAULT_FITNESS,
    };
    settings.evolution.population = workload->networks / settings.islands;
    if (workload->connections) { /* networks of a stated size keep it while generations are timed */
        EvolutionSettings *rates = &settings.evolution;
        rates->add_connection_rate = rates->remove_connection_rate = rates->toggle_rate = 0;
        rates->add_node_rate = rates->remove_node_rate = 0;
    }
    if (workload->stops) {
        settings.rules.stop_loss = 0.002;
        settings.rules.take_profit = 0.003;
    }
    return settings;
}

static bool evolve_genomes(PreparedWorkload *prepared, uint32_t generations, Error *error) {
    SearchSettings settings = prepared->settings;
    TrialMarket market = {.history = prepared->market.history, .train = prepared->periods.train};
    Trial trial = prepared_workload_trial(prepared);
    settings.report_genomes = true;
    market.train.count = MIN(market.train.count, EVOLVED_BARS);
    trial.markets = &market;
    Search *search;
    bool ok = search_create(&settings, &trial, 1, &search, error);
    while (ok && search_generation(search) < generations) ok = search_step(search, error);
    for (uint32_t i = 0, population = settings.evolution.population; ok && i < prepared->network_count; i++)
        ok = genome_clone(&prepared->genomes[i], &search_report(search, 0, i / population)->genomes[i % population],
                          error);
    search_destroy(search);
    return ok;
}

bool prepared_workload_create(PreparedWorkload *prepared, const Workload *workload, Hardware hardware, Error *error) {
    *prepared = (PreparedWorkload){.settings = settings_for(workload, hardware), .network_count = workload->networks};
    /* A period trades one bar fewer than it has. */
    Range train = {WINDOW - 1, workload->bars + 1}, validation = {train.first + train.count, workload->bars / 3 + 2};
    TRY(made_up_market_create(&prepared->market, validation.first + validation.count, FEATURES, 1, error));
    prepared->periods = (TrialMarket){prepared->market.history, train, validation};
    TRY(ALLOCATE(prepared->genomes, workload->networks, error));
    if (workload->connections == 0) return evolve_genomes(prepared, workload->generations, error);
    for (uint32_t i = 0; i < workload->networks; i++)
        TRY(made_up_genome(&prepared->genomes[i], shape_of_search(&prepared->settings), workload->hidden,
                           workload->connections, random_branch(random_stream(2, RANDOM_WORKLOAD), i), error));
    return true;
}

void prepared_workload_destroy(PreparedWorkload *prepared) {
    genomes_destroy(prepared->genomes, prepared->network_count);
    made_up_market_destroy(&prepared->market);
}
