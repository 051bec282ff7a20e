#include "app/core/verdict/artefacts.h"

#include <math.h>

#include "app/core/trading/quantile.h"
#include "data/base/memory.h"

enum { SAMPLES = 1001 };

/* A stop nearer than this share of the typical bar's range is decided by a path that bars do not show. */
static const double NEAREST_STOP = 0.5;

static uint32_t sample_count(Range range) { return MIN(range.count, SAMPLES); }
static uint32_t sampled_bar(Range range, uint32_t i) {
    return range.first + (uint32_t)((uint64_t)i * range.count / sample_count(range));
}

/* Allows for a few trades between the steps, and for prices that have been through a float32. */
static bool closes_lie_on(const Bars *bars, Range range, double step) {
    for (uint32_t i = 0, misses = 0; i < sample_count(range); i++) {
        double close = bars->close[sampled_bar(range, i)];
        misses += fabs(close - step * rint(close / step)) > MIN(1e-7 * close, 0.05 * step);
        if (10 * misses > sample_count(range)) return false;
    }
    return true;
}

/* Adjusted prices lie on no round step, but still never move by less than their own. */
static double smallest_move(const Bars *bars) {
    double smallest = INFINITY;
    for (uint32_t t = 1; t < bars->count; t++) {
        double moves[] = {bars->close[t] - bars->close[t - 1], bars->open[t] - bars->close[t - 1],
                          bars->close[t] - bars->open[t], bars->high[t] - bars->close[t]};
        for (size_t i = 0; i < COUNT_OF(moves); i++)
            if (moves[i] != 0) smallest = MIN(smallest, fabs(moves[i]));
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

/* In shares of the price: its tick, and what a fill pays in slippage and spread. */
typedef struct {
    double tick, paid;
} FillCost;

static FillCost fill_cost(const Markets *markets, uint32_t market, Range range) {
    const Bars *bars = &markets->bars[market];
    double inverse_prices = 0, spreads = 0, count = sample_count(range);
    for (uint32_t i = 0; i < sample_count(range); i++) {
        uint32_t bar = sampled_bar(range, i);
        inverse_prices += 1 / bars->close[bar];
        spreads += spread_at(markets, market, bar) / bars->close[bar];
    }
    return (FillCost){price_tick(bars, range) * inverse_prices / count,
                      markets->rules[market].costs.slippage + spreads / count / 2};
}

/* The median over the bars that moved, since no stop is touched inside the others. */
static double typical_range(const Bars *bars, Range range) {
    double ranges[SAMPLES];
    size_t count = 0;
    for (uint32_t i = 0; i < sample_count(range); i++) {
        uint32_t bar = sampled_bar(range, i);
        if (bars->high[bar] > bars->low[bar]) ranges[count++] = (bars->high[bar] - bars->low[bar]) / bars->open[bar];
    }
    return count ? quantile_of(ranges, count, 0.5) : 0;
}

static bool describe_near_stop(const Replay *replay, Verdict *verdict) {
    const Rules *rules = replay->markets->rules;
    bool loss_is_nearer = rules->stop_loss > 0 && !(rules->take_profit > 0 && rules->take_profit < rules->stop_loss);
    double stop = loss_is_nearer ? rules->stop_loss : rules->take_profit, widest_range = 0;
    for (uint32_t m = 0; stop > 0 && m < replay->markets->count; m++)
        if (replay->parts[m].activity.trades > 0)
            widest_range = fmax(widest_range, typical_range(&replay->markets->bars[m], replay->traded->ranges[m]));
    if (stop >= NEAREST_STOP * widest_range) return false;
    verdict_add_sentence(verdict,
                         "The %s of %.3g%% lies far inside the typical bar, which spans %.3g%%, so the result comes "
                         "from how stops are simulated and not from the market.",
                         loss_is_nearer ? "stop-loss" : "take-profit", 100 * stop, 100 * widest_range);
    return true;
}

static bool describe_bounce(const Replay *replay, double break_even, Verdict *verdict) {
    double tick = 0, paid = 0;
    if (!(curve_log_return(replay_curve(replay)) > 0)) return false;
    for (uint32_t m = 0; m < replay->markets->count; m++) {
        double share = replay->share * replay->parts[m].activity.traded / replay->activity.traded;
        if (!(share > 0)) continue;
        FillCost cost = fill_cost(replay->markets, m, replay->traded->ranges[m]);
        tick += share * cost.tick;
        paid += share * cost.paid;
    }
    if (!(break_even + paid < tick)) return false;
    verdict_add_sentence(verdict,
                         "The profit is gone at a cost of %.2g bp a fill, which is below the price's tick of %.2g bp, "
                         "so it may be only the bounce between bid and ask.",
                         1e4 * (break_even + paid), 1e4 * tick);
    return true;
}

bool describe_artefact(const Replay *replay, double break_even, Verdict *verdict) {
    return describe_near_stop(replay, verdict) || describe_bounce(replay, break_even, verdict);
}
