#include "app/workflow/markets/warnings.h"

#include <math.h>

#include "app/core/trading/locks.h"
#include "app/core/trading/quantile.h"
#include "data/times.h"
#include "data/words.h"

/* Both are fractions of the price. */
typedef struct {
    double round_trip, move;
} CostAndMove;

static CostAndMove cost_and_move(const Markets *markets, uint32_t m, Range range) {
    const Bars *bars = &markets->bars[m];
    double moves = 0, spreads = 0;
    for (uint32_t bar = range.first + 1; bar < range.first + range.count; bar++) {
        moves += fabs(bars->close[bar] / bars->close[bar - 1] - 1);
        if (bars->spread) spreads += spread_at(markets, m, bar) / bars->open[bar];
    }
    return (CostAndMove){round_trip_cost(&markets->rules[m].costs) + spreads / (range.count - 1),
                         moves / (range.count - 1)};
}

static bool mentions(const char *name, const char *word) {
    for (; *name; name++)
        if (starts_in_any_case(name, word)) return true;
    return false;
}

static bool is_all_zero(const double *values, uint32_t count) {
    while (count > 0 && !(fabs(values[count - 1]) > 0)) count--;
    return count == 0;
}

static void warn_of_unpaid_columns(Messages *messages, const Bars *bars, const Costs *costs) {
    bool pays_spread = bars->spread || costs->slippage > 0;
    bool pays_carry = bars->funding || has_carry(costs);
    for (const ExtraColumn *column = bars->extras; column < bars->extras + bars->extra_count; column++) {
        const char *name = column->name, *cure = NULL;
        if (mentions(name, "spread") && !pays_spread) cure = "name it in `spread`, with `point` if it is in points";
        if (mentions(name, "funding") && !pays_carry) cure = "name it in `funding`";
        if ((mentions(name, "swap") || mentions(name, "borrow")) && !pays_carry)
            cure = "set `carry-long` and `carry-short` to its yearly rate";
        if (cure && !is_all_zero(column->values, bars->count))
            say_warning(messages, "%s: the column \"%s\" is a cost that is not being charged; %s", bars->market, name,
                        cure);
    }
}

void describe_costs(Messages *messages, const Markets *markets, const Range *ranges) {
    static const double LARGEST_REAL_SPREAD = 0.1;
    CostAndMove sum = {0, 0};
    uint32_t count = 0, dear = 0;
    for (uint32_t m = 0; m < markets->count; m++) {
        const Bars *bars = &markets->bars[m];
        if (ranges[m].count < 2) continue;
        CostAndMove own = cost_and_move(markets, m, ranges[m]);
        sum = (CostAndMove){sum.round_trip + own.round_trip, sum.move + own.move};
        count++;
        dear += own.round_trip > own.move;
        if (own.round_trip - round_trip_cost(&markets->rules[m].costs) > LARGEST_REAL_SPREAD)
            say_warning(messages,
                        "%s: a round trip costs %.3g%% of the price; if the spread is in points, set `point` to the "
                        "price of one",
                        bars->market, 100 * own.round_trip);
        else if (own.round_trip > own.move)
            say_warning(messages,
                        "%s: a round trip costs %.3g%%, more than the typical bar's move of %.3g%%; only trades held "
                        "for many bars can pay (see `fee` and `slippage`)",
                        bars->market, 100 * own.round_trip, 100 * own.move);
        warn_of_unpaid_columns(messages, bars, &markets->rules[m].costs);
    }
    if (count > dear)
        say_note(messages, "%s: a round trip costs %.3g%%, and the typical bar moves %.3g%%",
                 markets->count == 1 ? markets->bars->market : "On average over the markets",
                 100 * sum.round_trip / count, 100 * sum.move / count);
}

void describe_universe(Messages *messages, const Markets *markets, uint32_t warm_up) {
    double members = 0, warming = 0, locked = 0;
    if (!markets->bars->in_universe) return;
    for (uint32_t m = 0; m < markets->count; m++) {
        const Bars *bars = &markets->bars[m];
        members += bars_count_in_universe(bars, (Range){0, bars->count});
        warming += bars_count_in_universe(bars, (Range){0, MIN(warm_up, bars->count)});
        for (uint32_t bar = 0; markets->locks[m] && bar < bars->count; bar++)
            locked += bars->in_universe[bar] && markets->locks[m][bar];
    }
    say_note(messages,
             "The universe: %s market%s, with %s bars as members; of those, %s only warm up and %s are locked",
             format_count(markets->count).text, markets->count == 1 ? "" : "s", format_count(members).text,
             format_percent(warming / members, 1).text, format_percent(locked / members, 1).text);
}

void warn_of_locks(Messages *messages, const Markets *markets) {
    enum { FEWEST_LOCKS = 10, SAMPLES = 255 };
    double moves[SAMPLES];
    size_t count = 0, alike = 0;
    for (uint32_t m = 0; m < markets->count; m++) {
        const Bars *bars = &markets->bars[m];
        for (uint32_t bar = 1; markets->locks[m] && markets->rules[m].price_limit == 0 && bar < bars->count; bar++)
            if (markets->locks[m][bar] && bars_may_hold(bars, bar))
                moves[count++ % SAMPLES] = fabs(bars->open[bar] / bars->close[bar - 1] - 1);
    }
    if (count < FEWEST_LOCKS) return;
    double limit = quantile_of(moves, MIN(count, SAMPLES), 0.5);
    for (size_t i = 0; i < MIN(count, SAMPLES); i++) alike += fabs(moves[i] - limit) < LIMIT_ROUNDING;
    if (2 * alike < MIN(count, SAMPLES)) return;
    say_warning(messages,
                "%s bars are locked, with no range after a move of about %s, so orders against them wait; if that is "
                "the daily limit, give `price-limit`, and no order will fill at it",
                format_count((double)count).text, format_percent(limit, 0).text);
}

void warn_of_bar_size(Messages *messages, const Bars *bars, int64_t expected, const char *whose) {
    int64_t size = bars_typical_step(bars);
    char own[TIME_TEXT_SIZE], other[TIME_TEXT_SIZE];
    if (size == 0 || (!bar_size_is_shorter(size, expected) && !bar_size_is_shorter(expected, size))) return;
    say_warning(messages, "%s: its bar size is %s, but %s is %s", bars->market, duration_format(size, own), whose,
                duration_format(expected, other));
}

bool find_flaws(DataWarnings *flaws, const Bars *markets, uint32_t count, const FeatureSet *features, Error *error) {
    DataToCheck data = {markets, count, 0, features, INT64_MIN};
    while (data.count > 0 && markets[data.count - 1].is_input) data.count--, data.input_count++;
    flaws->count = 0;
    return data.count == 0 || data_warnings_find(flaws, data, error);
}

void warn_of_flaws(Messages *messages, const DataWarnings *flaws) {
    for (uint32_t i = 0; i < flaws->count; i++) say_warning_of_kind(messages, NULL, flaws->texts[i]);
}

/* Within a week, the nights and weekends that a year holds are not yet in their true proportion. */
void warn_of_short_span(Messages *messages, const char *name, const Curve *curve) {
    char span[TIME_TEXT_SIZE];
    int64_t length = curve->count > 1 ? curve->time[curve->count - 1] - curve->time[0] : INT64_MAX;
    if (length >= 7 * MICROSECONDS_A_DAY) return;
    say_warning(messages,
                "the %s%s spans %s, which is too short to annualise: its Sharpe ratio, volatility and CAGR assume that "
                "bars come this often all year",
                name ? name : "backtest", name ? " period" : "", duration_format(length, span));
}

bool check_impact(const Markets *markets, Error *error) {
    if (markets->impact > 0 && markets->capital == 0)
        return FAIL_USAGE(error,
                          "`impact` needs `capital`, the account's equity at the start, to know what a fill is worth");
    for (uint32_t m = 0; markets->impact > 0 && m < markets->count; m++)
        if (!markets->contracts[m].illiquidity && markets->bars[m].count > LIQUIDITY_BARS)
            return FAIL(error, "`impact` needs each market's volume, and %s has none", markets->bars[m].market);
    return true;
}
