#include "tests/support/walks.h"

#include <math.h>

#include "data/base/random.h"
#include "tests/support/check.h"

static Error error;

void make_walk(Bars *bars, uint64_t seed, uint32_t count, double drift, double wildness) {
    Random random = random_stream(seed, RANDOM_WORKLOAD);
    assert_ok(bars_create(bars, "walk", count, &error), error);
    double price = 100, mood = 0;
    for (uint32_t t = 0; t < count; t++) {
        mood = 0.95 * mood + 0.08 * random_bell(&random);
        double size = 0.005 * exp(mood) * (t > count / 2 && t < count / 2 + count / 5 ? wildness : 1);
        bars->time[t] = t * MICROSECONDS_A_DAY;
        bars->open[t] = bars->high[t] = bars->low[t] = price *= 1 + 0.2 * size * random_bell(&random);
        for (int step = 0; step < 4; step++) {
            price *= 1 + drift / 4 + size * random_bell(&random);
            bars->high[t] = fmax(bars->high[t], price);
            bars->low[t] = fmin(bars->low[t], price);
        }
        bars->close[t] = price;
        bars->volume[t] = t;
    }
    bars_fill_close_times(bars);
}

void delay_bars(Bars *bars, int64_t microseconds) {
    for (uint32_t t = 0; t < bars->count; t++) bars->time[t] += microseconds, bars->close_time[t] += microseconds;
}

void replay_rule(RuleReplay *trading, const Bars *bars, uint32_t market_count, TradingRule rule, const Rules *rules) {
    assert_ok(markets_create(&trading->markets, bars, market_count, &(TradingTerms){.rules = *rules}, &error), error);
    assert_ok(traded_bars_create(&trading->traded, &trading->markets, NULL, &error), error);
    assert_ok(targets_create(&trading->targets, &trading->traded, true, &error), error);
    for (uint32_t m = 0; m < market_count; m++)
        for (uint32_t t = 0; t < bars[m].count; t++) trading->targets.markets[m].at_open[t + 1] = rule(&bars[m], t);
    assert_ok(replay_run(&trading->replay, &trading->markets, &trading->targets, KEEP_EVERYTHING, &error), error);
}

void rule_replay_destroy(RuleReplay *trading) {
    replay_destroy(&trading->replay);
    targets_destroy(&trading->targets);
    traded_bars_destroy(&trading->traded);
    markets_destroy(&trading->markets);
}

double change_at(const Bars *bars, int64_t bar) {
    return bar < 1 || bar >= bars->count ? 0 : bars->close[bar] / bars->close[bar - 1] - 1;
}
