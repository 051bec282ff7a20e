/* The features' formulas. Each gives its value at bar t from a fixed number of bars that end at t, by exactly rounded
 * operations in a fixed order. Exported C holds this text, so it needs nothing but exact_log and the C library. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#include "data/base/exact.h"

typedef struct {
    const int64_t *time; /* microseconds since 1970 in UTC */
    const double *open, *high, *low, *close, *volume;
    const double *column; /* the user's column, for formula_column alone */
} FeatureInputs;

typedef double FeatureFormula(const FeatureInputs *bars, size_t t, const uint32_t *spans);

/* A textbook's endless average is cut off where a bar's weight has fallen by e^10: after ten spans of Wilder's
 * smoothing, or five of an exponential average. ADX smooths twice, and so forgets more slowly. */
enum { WILDER_SPANS = 10, ADX_SPANS = 12, EXPONENTIAL_SPANS = 5 };

HOST_OR_DEVICE double ratio_or_zero(double part, double whole) { return whole > 0 ? part / whole : 0; }
HOST_OR_DEVICE double greater_of(double a, double b) { return a > b ? a : b; }
HOST_OR_DEVICE double lesser_of(double a, double b) { return a < b ? a : b; }
HOST_OR_DEVICE double between(double value, double lowest, double highest) {
    return lesser_of(greater_of(value, lowest), highest);
}

/* A formula's result as it is stored. */
HOST_OR_DEVICE float feature_narrow(double value) {
    return (float)(value < -1e30 ? -1e30 : value > 1e30 ? 1e30 : value);
}

/* A stored value as a network reads it. One that is not known, NaN, reads as the centre. */
HOST_OR_DEVICE float feature_scale(float value, double centre, double spread, double limit) {
    if (isnan(value)) return 0;
    return (float)between(ratio_or_zero((double)value - centre, spread), -limit, limit);
}

HOST_OR_DEVICE double formula_return(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    return exact_log(bars->close[t] / bars->close[t - spans[0]]);
}

HOST_OR_DEVICE double formula_gap(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    (void)spans;
    return exact_log(bars->open[t] / bars->close[t - 1]);
}

HOST_OR_DEVICE double formula_range(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    (void)spans;
    return (bars->high[t] - bars->low[t]) / bars->close[t];
}

HOST_OR_DEVICE double share_of_range(const FeatureInputs *bars, size_t t, double distance) {
    return ratio_or_zero(distance, bars->high[t] - bars->low[t]);
}

HOST_OR_DEVICE double formula_close_position(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    (void)spans;
    return share_of_range(bars, t, (bars->close[t] - bars->low[t]) - (bars->high[t] - bars->close[t]));
}

HOST_OR_DEVICE double formula_body(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    (void)spans;
    return share_of_range(bars, t, bars->close[t] - bars->open[t]);
}

HOST_OR_DEVICE double formula_upper_wick(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    (void)spans;
    return share_of_range(bars, t, bars->high[t] - greater_of(bars->open[t], bars->close[t]));
}

HOST_OR_DEVICE double formula_lower_wick(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    (void)spans;
    return share_of_range(bars, t, lesser_of(bars->open[t], bars->close[t]) - bars->low[t]);
}

HOST_OR_DEVICE double formula_close(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    return (void)spans, bars->close[t];
}

HOST_OR_DEVICE double formula_trend(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    double change = bars->close[t] - bars->close[t - spans[0]];
    return change > 0 ? 1 : change < 0 ? -1 : 0;
}

HOST_OR_DEVICE double formula_open_to_close(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    return (void)spans, exact_log(bars->close[t] / bars->open[t]);
}

HOST_OR_DEVICE double formula_upper_shadow(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    return (void)spans, (bars->high[t] - greater_of(bars->open[t], bars->close[t])) / bars->close[t];
}

HOST_OR_DEVICE double formula_lower_shadow(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    return (void)spans, (lesser_of(bars->open[t], bars->close[t]) - bars->low[t]) / bars->close[t];
}

HOST_OR_DEVICE double formula_price_volume(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    double prices = 0, volumes = 0, price_squares = 0, volume_squares = 0, products = 0;
    for (size_t age = 0; age < spans[0]; age++) {
        double price = bars->close[t - age] - bars->close[t], volume = bars->volume[t - age] - bars->volume[t];
        prices += price;
        volumes += volume;
        price_squares += price * price;
        volume_squares += volume * volume;
        products += price * volume;
    }
    double variances = (spans[0] * price_squares - prices * prices) * (spans[0] * volume_squares - volumes * volumes);
    return ratio_or_zero(spans[0] * products - prices * volumes, sqrt(greater_of(variances, 0)));
}

/* The mean of the `count` values that end at `last`, less `origin`. Summing differences gives a flat series exactly
 * zero. */
HOST_OR_DEVICE double mean_above(const double *values, size_t last, uint32_t count, double origin) {
    double sum = 0;
    for (size_t age = 0; age < count; age++) sum += values[last - age] - origin;
    return sum / count;
}

HOST_OR_DEVICE double formula_volume(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    double volume = bars->volume[t], excess = 0 - mean_above(bars->volume, t - 1, spans[0], volume);
    return ratio_or_zero(excess, 2 * volume - excess);
}

HOST_OR_DEVICE double formula_plain_volume(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    (void)spans;
    return bars->volume[t];
}

HOST_OR_DEVICE double formula_average(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    double close = bars->close[t], excess = 0 - mean_above(bars->close, t, spans[0], close);
    return ratio_or_zero(excess, close - excess);
}

HOST_OR_DEVICE double formula_bollinger(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    double close = bars->close[t], mean = mean_above(bars->close, t, spans[0], close), squares = 0;
    for (size_t age = 0; age < spans[0]; age++) {
        double distance = (bars->close[t - age] - close) - mean;
        squares += distance * distance;
    }
    return ratio_or_zero(0 - mean, 2 * sqrt(squares / spans[0]));
}

HOST_OR_DEVICE double formula_rsi(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    double decay = 1 - 1.0 / spans[0], weight = 1, net = 0, travel = 0;
    for (size_t age = 0; age < (size_t)WILDER_SPANS * spans[0]; age++) {
        double move = weight * (bars->close[t - age] - bars->close[t - age - 1]);
        net += move;
        travel += fabs(move);
        weight *= decay;
    }
    return 50 + 50 * ratio_or_zero(net, travel);
}

HOST_OR_DEVICE double true_range(const FeatureInputs *bars, size_t t) {
    return greater_of(bars->high[t], bars->close[t - 1]) - lesser_of(bars->low[t], bars->close[t - 1]);
}

/* In price. Near the start of a history it takes the bars that there are. */
HOST_OR_DEVICE double average_true_range(const FeatureInputs *bars, size_t t, uint32_t span) {
    double decay = 1 - 1.0 / span, weight = 1, weights = 0, sum = 0;
    size_t count = (size_t)WILDER_SPANS * span < t ? (size_t)WILDER_SPANS * span : t;
    if (t == 0) return bars->high[0] - bars->low[0];
    for (size_t age = 0; age < count; age++) {
        sum += weight * true_range(bars, t - age);
        weights += weight;
        weight *= decay;
    }
    return sum / weights;
}

HOST_OR_DEVICE double formula_atr(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    return average_true_range(bars, t, spans[0]) / bars->close[t];
}

/* How far the high rose, if that is more than the low fell; and for a `way` of -1, the other way round. */
HOST_OR_DEVICE double directional_move(const FeatureInputs *bars, size_t t, double way) {
    double up = bars->high[t] - bars->high[t - 1], down = bars->low[t - 1] - bars->low[t];
    return way * up > way * down ? greater_of(way > 0 ? up : down, 0) : 0;
}

HOST_OR_DEVICE double directional_index(const FeatureInputs *bars, size_t t, uint32_t span, double way) {
    double decay = 1 - 1.0 / span, moves = 0, ranges = 0;
    for (size_t i = t - (size_t)WILDER_SPANS * span + 1; i <= t; i++) {
        moves = decay * moves + directional_move(bars, i, way);
        ranges = decay * ranges + true_range(bars, i);
    }
    return 100 * ratio_or_zero(moves, ranges);
}

HOST_OR_DEVICE double formula_plus_di(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    return directional_index(bars, t, spans[0], 1);
}

HOST_OR_DEVICE double formula_minus_di(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    return directional_index(bars, t, spans[0], -1);
}

HOST_OR_DEVICE double formula_adx(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    double decay = 1 - 1.0 / spans[0], up = 0, down = 0, sum = 0, weights = 0;
    for (size_t i = t - (size_t)ADX_SPANS * spans[0] + 1; i <= t; i++) {
        up = decay * up + directional_move(bars, i, 1);
        down = decay * down + directional_move(bars, i, -1);
        sum = decay * sum + ratio_or_zero(fabs(up - down), up + down);
        weights = decay * weights + 1;
    }
    return 100 * sum / weights;
}

HOST_OR_DEVICE uint32_t exponential_memory(uint32_t span) { return EXPONENTIAL_SPANS * (span + 1); }

HOST_OR_DEVICE double exponential_step(double average, double value, uint32_t span) {
    return average + 2.0 / (span + 1) * (value - average);
}

HOST_OR_DEVICE uint32_t ema_memory(const uint32_t *spans) { return exponential_memory(spans[0]); }

HOST_OR_DEVICE double formula_ema(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    double average = bars->close[t - ema_memory(spans)];
    for (size_t i = t - ema_memory(spans) + 1; i <= t; i++)
        average = exponential_step(average, bars->close[i], spans[0]);
    return bars->close[t] / average - 1;
}

/* The MACD line at t, with both averages started `memory` bars before; `signal` becomes the line's own average. */
HOST_OR_DEVICE double macd_line(const double *close, size_t t, uint32_t memory, const uint32_t *spans, double *signal) {
    double fast = close[t - memory], slow = fast, average = 0;
    for (size_t i = t - memory + 1; i <= t; i++) {
        fast = exponential_step(fast, close[i], spans[0]);
        slow = exponential_step(slow, close[i], spans[1]);
        if (signal) average = exponential_step(average, fast - slow, spans[2]);
    }
    if (signal) *signal = average;
    return fast - slow;
}

HOST_OR_DEVICE uint32_t macd_memory(const uint32_t *spans) {
    return exponential_memory(spans[0] > spans[1] ? spans[0] : spans[1]);
}

HOST_OR_DEVICE uint32_t macd_histogram_memory(const uint32_t *spans) {
    return macd_memory(spans) + exponential_memory(spans[2]);
}

HOST_OR_DEVICE double formula_macd(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    return macd_line(bars->close, t, macd_memory(spans), spans, NULL) / bars->close[t];
}

HOST_OR_DEVICE double formula_macd_histogram(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    double signal, line = macd_line(bars->close, t, macd_histogram_memory(spans), spans, &signal);
    return (line - signal) / bars->close[t];
}

HOST_OR_DEVICE double formula_stochastic(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    double high = bars->high[t], low = bars->low[t];
    for (size_t age = 1; age < spans[0]; age++) {
        high = greater_of(high, bars->high[t - age]);
        low = lesser_of(low, bars->low[t - age]);
    }
    return high > low ? 100 * (bars->close[t] - low) / (high - low) : 50;
}

/* The channel is that of the bars before, so that a breakout lies beyond it. */
HOST_OR_DEVICE double formula_donchian(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    double high = bars->high[t - 1], low = bars->low[t - 1];
    for (size_t age = 2; age <= spans[0]; age++) {
        high = greater_of(high, bars->high[t - age]);
        low = lesser_of(low, bars->low[t - age]);
    }
    return ratio_or_zero((bars->close[t] - low) - (high - bars->close[t]), high - low);
}

HOST_OR_DEVICE double formula_volatility(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    double sum = 0, squares = 0;
    for (size_t age = 0; age < spans[0]; age++) {
        double change = bars->close[t - age] / bars->close[t - age - 1] - 1;
        sum += change;
        squares += change * change;
    }
    double mean = sum / spans[0];
    return sqrt(greater_of(squares / spans[0] - mean * mean, 0));
}

/* Microseconds since the last Monday began; 1970 began on a Thursday. */
HOST_OR_DEVICE int64_t time_into_week(int64_t time) {
    const int64_t day = INT64_C(86400000000);
    return (time % (7 * day) + 10 * day) % (7 * day);
}

HOST_OR_DEVICE double formula_hour(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    (void)spans;
    return (double)(time_into_week(bars->time[t]) % INT64_C(86400000000)) / 3600e6;
}

HOST_OR_DEVICE double formula_weekday(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    (void)spans;
    return floor((double)time_into_week(bars->time[t]) / 86400e6);
}

HOST_OR_DEVICE double formula_column(const FeatureInputs *bars, size_t t, const uint32_t *spans) {
    (void)spans;
    return bars->column[t];
}

/* The rest are formulas of other values, any of which may be NaN for "not known". */
typedef double PairFormula(double a, double b, uint32_t span);

HOST_OR_DEVICE double pair_product(double a, double b, uint32_t span) { return (void)span, a * b; }
HOST_OR_DEVICE double pair_difference(double a, double b, uint32_t span) { return (void)span, a - b; }

/* From two mean squares of returns. A market that has not moved over the shorter span has no deviation. */
HOST_OR_DEVICE double pair_deviation(double recent, double longer, uint32_t span) {
    return (void)span, recent == 0 ? 0 * longer : sqrt((recent + longer) / 2);
}

/* Over the deviation of `span` bars. */
HOST_OR_DEVICE double pair_per_risk(double value, double deviation, uint32_t span) {
    return deviation == 0 ? 0 * value : value / (deviation * sqrt((double)span));
}

/* The logarithm of the ratio of two deviations, from their squares; within +-5. */
HOST_OR_DEVICE double pair_volatility_ratio(double recent, double longer, uint32_t span) {
    (void)span;
    if (!(longer > 0) || isnan(recent)) return 0 * (recent + longer);
    return exact_log(between(recent / longer, 4.54e-5, 22026)) / 2;
}

/* The logarithm of the ratio of two means; within +-10. */
HOST_OR_DEVICE double pair_log_ratio(double recent, double longer, uint32_t span) {
    return 2 * pair_volatility_ratio(recent, longer, span);
}

/* From a covariance and the product of two variances. */
HOST_OR_DEVICE double pair_correlation(double covariance, double variances, uint32_t span) {
    return (void)span, variances > 1e-12 ? between(covariance / sqrt(variances), -1, 1) : 0 * (covariance + variances);
}

HOST_OR_DEVICE double pair_root(double square, double unused, uint32_t span) {
    return (void)unused, (void)span, sqrt(square);
}

/* clang-format off */
#define BAR_FORMULAS(X) \
    X(formula_return) X(formula_gap) X(formula_range) X(formula_close_position) X(formula_body) \
    X(formula_upper_wick) X(formula_lower_wick) X(formula_volume) X(formula_plain_volume) X(formula_average) \
    X(formula_bollinger) X(formula_rsi) X(formula_atr) X(formula_macd) X(formula_macd_histogram) \
    X(formula_stochastic) X(formula_volatility) X(formula_hour) X(formula_weekday) X(formula_column) \
    X(formula_close) X(formula_trend) X(formula_open_to_close) X(formula_upper_shadow) X(formula_lower_shadow) \
    X(formula_price_volume) X(formula_ema) X(formula_adx) X(formula_plus_di) X(formula_minus_di) X(formula_donchian)

#define PAIR_FORMULAS(X) \
    X(pair_product) X(pair_difference) X(pair_deviation) X(pair_per_risk) X(pair_volatility_ratio) X(pair_log_ratio) \
    X(pair_correlation) X(pair_root)
/* clang-format on */

#define BAR_FORMULA_CONSTANT(formula) OF_BARS_##formula,
#define PAIR_FORMULA_CONSTANT(formula) OF_PAIR_##formula,
enum { BAR_FORMULAS(BAR_FORMULA_CONSTANT) BAR_FORMULA_COUNT };
enum { PAIR_FORMULAS(PAIR_FORMULA_CONSTANT) PAIR_FORMULA_COUNT };

/* A feature is a list of steps, each of which gives a float for every market and bar. */
typedef enum {
    STEP_OF_BARS, /* a formula of the bars */
    STEP_PAIR,    /* a formula of steps a and b */
    STEP_COPY,    /* step a */
    STEP_MEAN,    /* of step a, over spans[0] bars */
    STEP_HIGHEST, /* likewise */
    STEP_LOWEST,
    STEP_LONGER, /* step a, which is of longer bars, at the latest of those that has ended */
    STEP_COMMON, /* step a's mean over the markets of the universe */
    STEP_RANK,   /* its rank among them */
    STEP_GROUP,  /* its mean over those of the market's group */
    STEP_OTHER,  /* its value in one other market */
} StepKind;

enum { MAX_FEATURE_SPANS = 3 };

HOST_OR_DEVICE double combine_two(StepKind kind, double newer, double older) {
    if (kind == STEP_MEAN) return newer + older;
    return (newer != newer) | (kind == STEP_HIGHEST ? newer > older : newer < older) ? newer : older;
}

/* The sum, highest or lowest of the `count` values that end at `last`, by halves: an order that running sums can keep.
 */
static inline double combine_by_halves(StepKind kind, const float *last, uint32_t count) {
    uint32_t newer = 1;
    if (count == 1) return *last;
    while (2 * newer < count) newer *= 2;
    return combine_two(kind, combine_by_halves(kind, last, newer),
                       combine_by_halves(kind, last - newer, count - newer));
}
