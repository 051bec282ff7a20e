#include <math.h>

#include "app/cli/bench/launch_times.h"
#include "app/core/champion/fitness.h"
#include "data/base/clock.h"

static const double SHARPE_TOLERANCE = 0.01;

static bool create_evaluator(const PreparedWorkload *prepared, Hardware hardware, uint32_t networks, uint32_t tallies,
                             Evaluator **evaluator, Error *error) {
    const EvolutionSettings *evolution = &prepared->problem.settings.evolution;
    const Strategy *strategy = &prepared->problem.strategy;
    EvaluatorSetup setup = {
        .hardware = hardware,
        .rules = strategy->terms.rules,
        .tallies = tallies,
        .feature_count = strategy->features.count,
        .window = strategy->window,
        .history_count = 1,
        .histories = &prepared->market.history,
        .capacity = {networks, networks, evolution->max_nodes + MAX_OUTPUTS, evolution->max_connections},
    };
    return evaluator_create(&setup, evaluator, error);
}

static bool replay(const PreparedWorkload *prepared, const Genome *genome, Figures *figures, Error *error) {
    const Problem *problem = &prepared->problem;
    Strategy strategy = problem->strategy;
    TradedBars traded = {0};
    Decisions decisions = {0};
    Replay replayed = {0};
    bool ok = ensemble_of_one(&strategy.ensemble, genome, error) &&
              traded_bars_create(&traded, &problem->markets, &prepared->periods.bars[PERIOD_TRAIN], error) &&
              strategy_decide(&decisions, &strategy, &problem->markets, &problem->features, NULL, &traded, 1, NULL,
                              (Hardware){.vectors = VECTORS_PORTABLE}, error) &&
              replay_run(&replayed, &problem->markets, &decisions.targets, KEEP_CURVES, error);
    *figures = replayed.figures;
    replay_destroy(&replayed);
    decisions_destroy(&decisions);
    traded_bars_destroy(&traded);
    ensemble_destroy(&strategy.ensemble);
    return ok;
}

static bool check_score(const PreparedWorkload *prepared, Evaluator *portable, uint32_t network, const Score *score,
                        Error *error) {
    const Genome *genome = &prepared->genomes[network];
    MarketScale market_scale = market_scale_of(&prepared->market.history, prepared->periods.bars[PERIOD_TRAIN]);
    Score expected;
    Figures figures;
    Packer packer = {0};
    const Job job = {.networks = {0, 1}, .bars = prepared->periods.bars[PERIOD_TRAIN]};
    bool ok = packer_pack(&packer, genome, 1, error) &&
              evaluator_score(portable, &(Batch){packer.networks, 1, &job}, &expected, error);
    packer_destroy(&packer);
    TRY(ok);
    if (digest_of(score, sizeof *score) != digest_of(&expected, sizeof expected))
        return FAIL(error, "network %u scores otherwise in the portable CPU code", network);
    TRY(replay(prepared, genome, &figures, error));
    double sharpe = score_sharpe(score, &market_scale);
    if (score->trades != figures.of[FIGURE_TRADES] || fabs(sharpe - figures.of[FIGURE_SHARPE]) > SHARPE_TOLERANCE)
        return FAIL(error, "network %u has %u trades and a Sharpe ratio of %g, but %.0f and %g in the replay", network,
                    (unsigned)score->trades, sharpe, figures.of[FIGURE_TRADES], figures.of[FIGURE_SHARPE]);
    return true;
}

static bool check_scores(const PreparedWorkload *prepared, const Score *scores, Error *error) {
    Evaluator *portable;
    bool ok = create_evaluator(prepared, (Hardware){.backend = BACKEND_CPU, .vectors = VECTORS_PORTABLE}, 1,
                               measure_tallies(prepared->problem.settings.fitness.measure), &portable, error);
    for (uint32_t i = 0; ok && i < CHECKED_NETWORKS; i++) {
        uint32_t network = checked_network(i, prepared->network_count);
        ok = check_score(prepared, portable, network, &scores[network], error);
    }
    evaluator_destroy(portable);
    return ok;
}

static bool time_launches(const PreparedWorkload *prepared, const Batch *batch, Score *scores, KernelTiming *timing,
                          Error *error) {
    Evaluator *evaluator;
    TRY(create_evaluator(prepared, prepared->problem.settings.hardware, prepared->network_count,
                         measure_tallies(prepared->problem.settings.fitness.measure), &evaluator, error));
    LaunchTimes times = {.start = clock_seconds()};
    bool ok;
    do ok = evaluator_score(evaluator, batch, scores, error);
    while (ok && timing_add_launch(timing, &times, evaluator_report(evaluator)));
    evaluator_destroy(evaluator);
    return ok;
}

/* The digest is of scores with every tally, so that it does not depend on the measure. */
static bool digest_scores(const PreparedWorkload *prepared, const Batch *batch, Score *scores, uint64_t *digest,
                          Error *error) {
    Evaluator *evaluator;
    bool ok = create_evaluator(prepared, prepared->problem.settings.hardware, prepared->network_count, TALLY_ALL,
                               &evaluator, error) &&
              evaluator_score(evaluator, batch, scores, error);
    evaluator_destroy(evaluator);
    *digest = digest_of(scores, prepared->network_count * sizeof *scores);
    return ok;
}

bool time_kernel(const PreparedWorkload *prepared, KernelTiming *timing, Error *error) {
    uint32_t count = prepared->network_count;
    const Job job = {.networks = {0, count}, .bars = prepared->periods.bars[PERIOD_TRAIN]};
    Packer packer = {0};
    Score *scores = NULL;
    bool ok = packer_pack(&packer, prepared->genomes, count, error) && ALLOCATE(scores, count, error);
    const Batch batch = {packer.networks, 1, &job};
    ok = ok && time_launches(prepared, &batch, scores, timing, error) && check_scores(prepared, scores, error) &&
         digest_scores(prepared, &batch, scores, &timing->digest, error);
    if (ok) timing_count_connections(timing, &packer.networks, job.bars.count - 1);
    memory_free(scores);
    packer_destroy(&packer);
    return ok;
}
