#include <math.h>
#include <string.h>

#include "app/cli/bench/timing.h"
#include "app/core/search/decisions.h"
#include "app/core/search/packing.h"
#include "app/core/strategy/trading.h"
#include "data/base/clock.h"
#include "data/base/memory.h"

enum { LAUNCHES = 5, CHECKED_NETWORKS = 3 };
static const double ENOUGH_SECONDS = 2, SHARPE_TOLERANCE = 0.01;

static bool create_evaluator(const PreparedWorkload *prepared, Hardware hardware, uint32_t networks,
                             Evaluator **evaluator, Error *error) {
    const SearchSettings *settings = &prepared->settings;
    EvaluatorSetup setup = {
        .hardware = hardware,
        .rules = settings->rules,
        .feature_count = settings->feature_count,
        .window = settings->window,
        .history_count = 1,
        .histories = &prepared->market.history,
        .capacity = {networks, networks, settings->evolution.max_nodes + MAX_OUTPUTS,
                     settings->evolution.max_connections},
    };
    return evaluator_create(&setup, evaluator, error);
}

static bool replay(const PreparedWorkload *prepared, Evaluator *evaluator, const Genome *genome, Figures *figures,
                   Error *error) {
    const Strategy strategy = {.rules = prepared->settings.rules, .genome = *genome};
    Replay replayed = {0};
    bool ok = replay_create(&replayed, &prepared->market.bars, &prepared->periods.train, 1, error) &&
              strategy_replay(&strategy, evaluator, &replayed, error);
    *figures = replayed.headline.figures;
    replay_destroy(&replayed);
    return ok;
}

static uint64_t digest_of(const Score *scores, uint32_t count) {
    uint64_t digest = 0, word;
    for (size_t i = 0; i < count * sizeof *scores; i += sizeof word) {
        memcpy(&word, (const char *)scores + i, sizeof word);
        digest = random_mix(digest ^ word);
    }
    return digest;
}

static bool check_score(const PreparedWorkload *prepared, Evaluator *portable, uint32_t network, const Score *score,
                        Error *error) {
    const Genome *genome = &prepared->genomes[network];
    MarketScale market_scale = market_scale_of(&prepared->market.history, prepared->periods.train);
    Score expected;
    Figures figures;
    TRY(score_genome(portable, genome, 0, prepared->periods.train, &expected, error));
    if (digest_of(score, 1) != digest_of(&expected, 1))
        return FAIL(error, "network %u scores otherwise in the portable CPU code", network);
    TRY(replay(prepared, portable, genome, &figures, error));
    double sharpe = score_sharpe(score, &market_scale);
    if (score->trades != figures.of[FIGURE_TRADES] || fabs(sharpe - figures.of[FIGURE_SHARPE]) > SHARPE_TOLERANCE)
        return FAIL(error, "network %u has %u trades and a Sharpe ratio of %g, but %.0f and %g in the ledger", network,
                    (unsigned)score->trades, sharpe, figures.of[FIGURE_TRADES], figures.of[FIGURE_SHARPE]);
    return true;
}

static bool check_scores(const PreparedWorkload *prepared, const Score *scores, Error *error) {
    Evaluator *portable;
    bool ok = create_evaluator(prepared, (Hardware){.backend = BACKEND_CPU, .vectors = VECTORS_PORTABLE}, 1, &portable,
                               error);
    for (uint32_t i = 0; ok && i < CHECKED_NETWORKS; i++) {
        uint32_t network = (prepared->network_count - 1) * i / (CHECKED_NETWORKS - 1);
        ok = check_score(prepared, portable, network, &scores[network], error);
    }
    evaluator_destroy(portable);
    return ok;
}

static bool time_launches(Evaluator *evaluator, const Batch *batch, Score *scores, double *median, Error *error) {
    double sorted[LAUNCHES], start = clock_seconds();
    uint32_t count = 0;
    do {
        TRY(evaluator_score(evaluator, batch, scores, error));
        uint32_t i = count++;
        for (; i && sorted[i - 1] > evaluator_report(evaluator).kernel_seconds; i--) sorted[i] = sorted[i - 1];
        sorted[i] = evaluator_report(evaluator).kernel_seconds;
    } while (count < LAUNCHES && clock_seconds() - start < ENOUGH_SECONDS);
    *median = sorted[count / 2];
    return true;
}

bool time_kernel(const PreparedWorkload *prepared, KernelTiming *timing, Error *error) {
    uint32_t count = prepared->network_count;
    Job job = {.networks = {0, count}, .bars = prepared->periods.train};
    Packer packer = {0};
    Evaluator *evaluator = NULL;
    Score *scores = NULL;
    *timing = (KernelTiming){.fewest_connections = UINT32_MAX};
    bool ok = packer_pack(&packer, prepared->genomes, count, error) && ALLOCATE(scores, count, error) &&
              create_evaluator(prepared, prepared->settings.hardware, count, &evaluator, error) &&
              time_launches(evaluator, &(Batch){packer.networks, 1, &job}, scores, &timing->seconds, error) &&
              check_scores(prepared, scores, error);
    for (uint32_t i = 0; ok && i < count; i++) {
        uint32_t connections = packer.drafts[i].connection_count;
        timing->connections += (double)connections * (job.bars.count - 1);
        timing->fewest_connections = MIN(timing->fewest_connections, connections);
        timing->most_connections = MAX(timing->most_connections, connections);
    }
    if (ok) timing->digest = digest_of(scores, count);
    evaluator_destroy(evaluator);
    memory_free(scores);
    packer_destroy(&packer);
    return ok;
}
