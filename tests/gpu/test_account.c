/* The float32 account against the double-precision ledger, within the bounds that docs/evolution.md states. */
#include <math.h>

#include "app/cli/bench/made_up.h"
#include "app/core/search/decisions.h"
#include "app/core/search/fitness.h"
#include "app/core/trading/figures.h"
#include "data/base/memory.h"
#include "tests/support/check.h"

static const double RATIO_BOUND = 0.01, LOG_RETURN_BOUND = 1e-3, DRAWDOWN_BOUND = 1e-3;

/* Its decision is the largest of the market's first features; `patience` favours holding. */
static Genome follower(uint32_t outputs, float patience) {
    Error error;
    Genome genome;
    assert_ok(genome_create(&genome, outputs, outputs, &error), error);
    for (uint32_t i = 0; i < outputs; i++) {
        genome.nodes[i] = (NodeGene){FIRST_OUTPUT_ID + i, i ? 0 : patience, ACTIVATION_IDENTITY, AGGREGATION_SUM};
        genome.connections[i] = (ConnectionGene){input_id(i, 0), FIRST_OUTPUT_ID + i, 1, 1};
    }
    return genome;
}

static void compare_figures(const Score *score, const Figures *figures, const MarketScale *market_scale) {
    MarketScale unfloored = *market_scale;
    unfloored.deviation = 0;
    assert_near(score_sharpe(score, market_scale), figures->of[FIGURE_SHARPE], RATIO_BOUND);
    assert_near(measure_score(MEASURE_SORTINO, score, &unfloored), figures->of[FIGURE_SORTINO],
                RATIO_BOUND + 1e-4 * fabs(figures->of[FIGURE_SORTINO]));
    assert_near(measure_score(MEASURE_RETURN, score, market_scale) * market_scale->years,
                figures->of[FIGURE_LOG_RETURN], LOG_RETURN_BOUND + 1e-5 * fabs(figures->of[FIGURE_LOG_RETURN]));
    assert_near(score->drawdown, figures->of[FIGURE_MAX_DRAWDOWN], DRAWDOWN_BOUND);
}

static Figures compare(const MadeUpMarket *market, Rules rules, float patience) {
    Error error;
    Range bars = {0, market->bars.count};
    Genome genome = follower(output_count_for(rules.positions), patience);
    EvaluatorSetup setup = {.rules = rules,
                            .feature_count = 4,
                            .window = 1,
                            .history_count = 1,
                            .histories = &market->history,
                            .capacity = capacity_for_genome(&genome)};
    Evaluator *evaluator;
    uint8_t *decisions;
    double *targets;
    Score score;
    Ledger ledger = {0};
    Activity activity = {0};
    assert_ok(ALLOCATE(decisions, bars.count, &error) && ALLOCATE(targets, bars.count, &error) &&
                  evaluator_create(&setup, &evaluator, &error) &&
                  score_genome(evaluator, &genome, 0, bars, &score, &error) &&
                  decide_genome(evaluator, &genome, 0, bars, decisions, &error),
              error);
    for (uint32_t i = 0; i < bars.count; i++)
        targets[i] = target_after(decisions[i], i ? targets[i - 1] : 0, rules.positions);
    assert_ok(ledger_run(&ledger, &market->bars, bars, targets, &rules, &error), error);
    activity_add(&activity, &ledger);
    Figures figures = figures_of(&ledger.curve, &activity);
    MarketScale market_scale = market_scale_of(&market->history, bars);
    assert_int_equal(score.trades, ledger.trade_count);
    assert_int_equal(score.ruined, ledger.curve.equity[bars.count - 1].mantissa == 0);
    if (!score.ruined) compare_figures(&score, &figures, &market_scale);
    ledger_destroy(&ledger);
    evaluator_destroy(evaluator);
    genome_destroy(&genome);
    memory_free(decisions);
    memory_free(targets);
    return figures;
}

static MadeUpMarket market_of(uint32_t bars, uint64_t seed) {
    Error error;
    MadeUpMarket market;
    assert_ok(made_up_market_create(&market, bars, 4, seed, &error), error);
    return market;
}

static void every_mix_of_rules_agrees_with_the_ledger(void **state) {
    (void)state;
    for (uint32_t mix = 0; mix < 96; mix++) {
        MadeUpMarket market = market_of(1000 + mix, mix);
        /* The stops are near enough for gaps through them, and for both in one bar. */
        Rules rules = {.positions = mix / 32,
                       .costs.fee = mix & 1 ? 5e-4 : 0,
                       .costs.slippage = mix & 2 ? 2e-4 : 0,
                       .stop_loss = mix & 4 ? 8e-4 : 0,
                       .take_profit = mix & 8 ? 6e-4 : 0,
                       .costs.carry_long = mix & 16 ? 0.3 : 0,
                       .costs.carry_short = mix & 16 ? -0.2 : 0};
        assert_true(compare(&market, rules, (float)(mix % 3)).of[FIGURE_TRADES] >= 10);
        made_up_market_destroy(&market);
    }
}

static void a_short_is_ruined_on_the_same_bar_as_in_the_ledger(void **state) {
    (void)state;
    uint32_t ruined = 0;
    for (uint32_t seed = 0; seed < 40; seed++) {
        MadeUpMarket market = market_of(400, seed);
        for (uint32_t bar = 300; bar < 400; bar++) {
            if (bar > 300 || seed % 2) market.bars.open[bar] *= 2.5; /* in a gap, or inside a bar */
            if (bar > 300 || seed % 2) market.bars.low[bar] *= 2.5;
            market.bars.high[bar] *= 2.5;
            market.bars.close[bar] *= 2.5;
        }
        Rules rules = {.positions = POSITIONS_ALWAYS_IN, .costs.fee = 1e-3, .stop_loss = seed % 4 < 2 ? 0 : 0.5};
        ruined += compare(&market, rules, 0).of[FIGURE_TOTAL_RETURN] == -1;
        made_up_market_destroy(&market);
    }
    assert_in_range(ruined, 8, 30);
}

static void a_million_minutes_agree_with_the_ledger_past_the_range_of_a_float(void **state) {
    (void)state;
    enum { BARS = 1000000 };
    MadeUpMarket market = market_of(BARS, 7);
    for (uint32_t bar = 0; bar < BARS; bar++) market.bars.time[bar] /= 60;
    assert_true(compare(&market, (Rules){.costs.fee = 5e-4}, 0).of[FIGURE_LOG_RETURN] < -200);
    compare(&market,
            (Rules){.costs.fee = 1e-5, .costs.slippage = 1e-5, .costs.carry_long = 0.05, .costs.carry_short = 0.05}, 4);
    for (uint32_t bar = 0; bar + 1 < BARS; bar++) /* `buy` now half sees the next bar */
        market.features[BARS + bar] += (float)(2000 * (market.bars.close[bar + 1] / market.bars.open[bar + 1] - 1));
    assert_true(compare(&market, (Rules){.positions = POSITIONS_ALWAYS_IN}, 0).of[FIGURE_LOG_RETURN] > 200);
    made_up_market_destroy(&market);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_mix_of_rules_agrees_with_the_ledger),
        cmocka_unit_test(a_short_is_ruined_on_the_same_bar_as_in_the_ledger),
        cmocka_unit_test(a_million_minutes_agree_with_the_ledger_past_the_range_of_a_float),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
