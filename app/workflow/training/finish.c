#include "app/workflow/training/finish.h"

#include <math.h>

#include "app/core/search/decisions.h"
#include "app/core/strategy/trading.h"
#include "app/core/verdict/stored.h"
#include "app/workflow/training/stored_results.h"

static bool compare_accounts(const Run *run, Evaluator *evaluator, Period period, uint32_t m, RunResults *results,
                             Error *error) {
    const MarketReplay *market = &results->periods[period].markets[m];
    Score score;
    if (market->range.count == 0) return true;
    TRY(score_genome(evaluator, &run->strategy.genome, m, market->range, &score, error));
    MarketScale market_scale = market_scale_of(&run->inputs.histories[m], market->range);
    double searched = score_sharpe(&score, &market_scale), replayed = market->summary.figures.of[FIGURE_SHARPE];
    bool ruined = market->ledger.curve.equity[market->range.count - 1].mantissa == 0;
    double gap = ruined == (bool)score.ruined ? fabs(searched - replayed) : INFINITY;
    if (gap > results->disagreement.gap) results->disagreement = (Disagreement){gap, searched, replayed, m, period};
    return true;
}

static bool replay_periods(const Run *run, Evaluator *evaluator, RunResults *results, Error *error) {
    for (Period period = 0; period < PERIOD_COUNT; period++) {
        Replay *replay = &results->periods[period];
        TRY(replay_create(replay, run->markets, run->ranges[period], run->market_count, error));
        TRY(strategy_replay(&run->strategy, evaluator, replay, error));
        for (uint32_t m = 0; m < run->market_count; m++)
            TRY(compare_accounts(run, evaluator, period, m, results, error));
    }
    return true;
}

bool run_replay(const Run *run, RunResults *results, Error *error) {
    Evaluator *evaluator = NULL;
    *results = (RunResults){0};
    bool ok = strategy_evaluator(&run->strategy, run->settings.hardware, &run->inputs, &evaluator, error) &&
              replay_periods(run, evaluator, results, error);
    evaluator_destroy(evaluator);
    return ok;
}

void run_results_destroy(RunResults *results) {
    for (int period = 0; period < PERIOD_COUNT; period++) replay_destroy(&results->periods[period]);
}

bool run_finish(const Run *run, const RunResults *results, const Verdict *verdict, Stop stop, Database *database,
                Error *error) {
    for (Period period = 0; period < PERIOD_COUNT; period++)
        TRY(replay_save(database, run->champion_id, period, &results->periods[period], error));
    return verdict_save(database, (VerdictKey){run->id, BASIS_TEST, 0}, verdict, error) &&
           database_stop_run(database, run->id, true, STOP_NAMES[stop], error);
}
