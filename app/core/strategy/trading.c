#include "app/core/strategy/trading.h"

#include "app/core/search/decisions.h"
#include "data/base/memory.h"

bool strategy_evaluator(const Strategy *strategy, Hardware hardware, const Inputs *inputs, Evaluator **evaluator,
                        Error *error) {
    EvaluatorSetup setup = {.hardware = hardware,
                            .rules = strategy->rules,
                            .feature_count = strategy->features.count,
                            .window = strategy->window,
                            .history_count = inputs->market_count,
                            .histories = inputs->histories,
                            .capacity = capacity_for_genome(&strategy->genome)};
    return evaluator_create(&setup, evaluator, error);
}

bool strategy_replay(const Strategy *strategy, Evaluator *evaluator, Replay *replay, Error *error) {
    for (uint32_t m = 0; m < replay->market_count; m++) {
        MarketReplay *market = &replay->markets[m];
        if (market->range.count == 0) continue;
        TRY(decide_genome(evaluator, &strategy->genome, m, market->range, market->decisions, error));
        double target = 0;
        for (uint32_t i = 0; i < market->range.count; i++)
            market->targets[i] = target = target_after(market->decisions[i], target, strategy->rules.positions);
    }
    return replay_run(replay, &strategy->rules, error);
}

bool strategy_trade(const Strategy *strategy, Hardware hardware, const Bars *markets, const Range *ranges,
                    uint32_t market_count, Replay *replay, Error *error) {
    Inputs inputs;
    Evaluator *evaluator = NULL;
    *replay = (Replay){0};
    bool ok = inputs_create(&inputs, &strategy->features, markets, market_count, error);
    if (ok) inputs_scale(&inputs, &strategy->scaling);
    ok = ok && strategy_evaluator(strategy, hardware, &inputs, &evaluator, error) &&
         replay_create(replay, markets, ranges, market_count, error) &&
         strategy_replay(strategy, evaluator, replay, error);
    evaluator_destroy(evaluator);
    inputs_destroy(&inputs);
    return ok;
}

static bool find_ranges(uint32_t first, const Bars *markets, uint32_t market_count, Range *ranges, Error *error) {
    for (uint32_t m = 0; m < market_count; m++) {
        if (markets[m].count < first + 2)
            return FAIL(error, "%s has too few bars: %u, and the champion needs %u to warm up and 2 more",
                        markets[m].market, markets[m].count, first);
        ranges[m] = (Range){first, markets[m].count - first};
    }
    return true;
}

bool strategy_backtest(const Strategy *strategy, Hardware hardware, const Bars *markets, uint32_t market_count,
                       Replay *replay, Error *error) {
    Range *ranges;
    *replay = (Replay){0};
    TRY(ALLOCATE(ranges, market_count, error));
    bool ok = find_ranges(strategy_first_bar(strategy), markets, market_count, ranges, error) &&
              strategy_trade(strategy, hardware, markets, ranges, market_count, replay, error);
    memory_free(ranges);
    return ok;
}
