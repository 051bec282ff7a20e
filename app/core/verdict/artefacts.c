#include "app/core/verdict/artefacts.h"

#include <math.h>
#include <stdio.h>

#include "app/core/trading/quantile.h"
#include "data/base/memory.h"

enum { SAMPLES = 1001 };

/* A stop nearer than this share of the typical bar's range is decided by a path that bars do not show. */
static const double NEAREST_STOP = 0.5;

/* A fee changes no fill's price, so a trade's growth at another fee follows from its growth at the one paid. */
static double growth_at(const Trade *trade, double paid, double fee) {
    double size = fabs(trade->position), exit_value = size * trade->exit_price / trade->entry_price;
    if (trade->exit_reason == EXIT_RUIN) return 0;
    return fmax(((1 + trade->gain) * (1 + size * paid) + exit_value * (paid - fee)) / (1 + size * fee), 0);
}

static bool profits_at(const Replay *replay, double paid, double fee) {
    double profit = 0;
    for (uint32_t m = 0; m < replay->market_count; m++) {
        const Ledger *ledger = &replay->markets[m].ledger;
        double log_growth = 0;
        for (size_t i = 0; i < ledger->trade_count; i++) log_growth += log(growth_at(&ledger->trades[i], paid, fee));
        profit += expm1(log_growth);
    }
    return profit > 0;
}

double break_even_fee(const Replay *replay, const Rules *rules) {
    double low = 0, high = 1;
    for (int halving = 0; halving < 40; halving++) {
        double middle = (low + high) / 2;
        *(profits_at(replay, rules->costs.fee, middle) ? &low : &high) = middle;
    }
    return low;
}

static uint32_t sample_count(Range range) { return MIN(range.count, SAMPLES); }
static uint32_t sampled_bar(Range range, uint32_t i) {
    return range.first + (uint32_t)((uint64_t)i * range.count / sample_count(range));
}

/* Allows for a few trades between the steps, and for prices that have been through a float32. */
static bool closes_lie_on(const Bars *bars, Range range, double step) {
    uint32_t hits = 0;
    for (uint32_t i = 0; i < sample_count(range); i++) {
        double close = bars->close[sampled_bar(range, i)];
        hits += fabs(remainder(close, step)) <= fmin(1e-7 * close, 0.05 * step);
    }
    return hits >= 0.9 * sample_count(range);
}

/* Adjusted prices lie on no round step, but still never move by less than their own. */
static double smallest_move(const Bars *bars) {
    double smallest = INFINITY;
    for (uint32_t t = 1; t < bars->count; t++) {
        double moves[] = {bars->close[t] - bars->close[t - 1], bars->open[t] - bars->close[t - 1],
                          bars->close[t] - bars->open[t], bars->high[t] - bars->close[t]};
        for (size_t i = 0; i < COUNT_OF(moves); i++)
            if (moves[i] != 0) smallest = fmin(smallest, fabs(moves[i]));
    }
    return isfinite(smallest) ? smallest : 0;
}

double price_tick(const Bars *bars, Range range) {
    static const double ROUND_STEPS[] = {1, 0.5, 0.25, 0.2, 0.125};
    double smallest = smallest_move(bars);
    int largest = (int)floor(log10(bars->close[range.first]));
    for (int power = largest; power > largest - 8; power--) {
        for (size_t i = 0; i < COUNT_OF(ROUND_STEPS); i++) {
            double step = ROUND_STEPS[i] * pow(10, power);
            if (closes_lie_on(bars, range, step)) return fmax(step, smallest);
        }
    }
    return smallest;
}

static double tick_share(const MarketReplay *market) {
    double inverse_prices = 0;
    for (uint32_t i = 0; i < sample_count(market->range); i++)
        inverse_prices += 1 / market->bars->close[sampled_bar(market->range, i)];
    return price_tick(market->bars, market->range) * inverse_prices / sample_count(market->range);
}

/* The median over the bars that moved, since no stop is touched inside the others. */
static double typical_range(const MarketReplay *market) {
    const Bars *bars = market->bars;
    double ranges[SAMPLES];
    size_t count = 0;
    for (uint32_t i = 0; i < sample_count(market->range); i++) {
        uint32_t bar = sampled_bar(market->range, i);
        if (bars->high[bar] > bars->low[bar]) ranges[count++] = (bars->high[bar] - bars->low[bar]) / bars->open[bar];
    }
    return count ? quantile_of(ranges, count, 0.5) : 0;
}

void describe_artefact(const Replay *replay, const Rules *rules, char *sentence, size_t size) {
    double widest_range = 0, ticks = 0, trades = 0;
    for (const MarketReplay *market = replay->markets; market < replay->markets + replay->market_count; market++) {
        if (market->ledger.trade_count == 0) continue;
        widest_range = fmax(widest_range, typical_range(market));
        ticks += tick_share(market) * (double)market->ledger.trade_count;
        trades += (double)market->ledger.trade_count;
    }
    bool loss_is_nearer = rules->stop_loss > 0 && !(rules->take_profit > 0 && rules->take_profit < rules->stop_loss);
    double stop = loss_is_nearer ? rules->stop_loss : rules->take_profit;
    *sentence = '\0';
    if (stop > 0 && stop < NEAREST_STOP * widest_range) {
        snprintf(sentence, size,
                 "The %s of %.3g%% lies far inside the typical bar, which spans %.3g%%, so the result comes from how "
                 "stops are simulated and not from the market.",
                 loss_is_nearer ? "stop-loss" : "take-profit", 100 * stop, 100 * widest_range);
    } else if (profits_at(replay, rules->costs.fee, rules->costs.fee) &&
               !profits_at(replay, rules->costs.fee, fmax(ticks / trades - rules->costs.slippage, 0))) {
        snprintf(sentence, size,
                 "The profit is gone at a cost of %.2g bp a fill, which is below the price's tick of %.2g bp, so it "
                 "may be only the bounce between bid and ask.",
                 1e4 * (break_even_fee(replay, rules) + rules->costs.slippage), 1e4 * ticks / trades);
    }
}
