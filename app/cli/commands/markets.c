#include "app/cli/commands/markets.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "app/cli/output/console.h"
#include "app/core/trading/ledger.h"
#include "data/base/text.h"
#include "data/times.h"

bool read_arguments(const Invocation *invocation, Reading *reading, Error *error) {
    ReadOptions options = settings_read_options(&invocation->settings);
    options.allow_breaks = strcmp(invocation->words[1], "inspect") == 0 || strcmp(invocation->words[1], "predict") == 0;
    bool ok = read_markets(invocation->arguments, invocation->argument_count, &options, reading, error);
    for (uint32_t i = 0; i < reading->warning_count; i++) print_warning("%s", reading->warnings[i]);
    return ok;
}

static double mean_move(const Bars *bars, Range range) {
    double sum = 0;
    for (uint32_t bar = range.first + 1; bar < range.first + range.count; bar++)
        sum += fabs(bars->close[bar] / bars->close[bar - 1] - 1);
    return sum / (range.count - 1);
}

static bool mentions(const char *name, const char *word) {
    for (; *name; name++)
        if (strncasecmp(name, word, strlen(word)) == 0) return true;
    return false;
}

static bool is_all_zero(const double *values, uint32_t count) {
    while (count > 0 && values[count - 1] == 0) count--;
    return count == 0;
}

static void warn_of_unpaid_columns(const Bars *bars, const Rules *rules) {
    for (uint32_t i = 0; i < bars->extra_count; i++) {
        const ExtraColumn *column = &bars->extras[i];
        const char *name = column->name;
        bool is_spread = mentions(name, "spread");
        bool is_carry = mentions(name, "funding") || mentions(name, "swap") || mentions(name, "borrow");
        if (!(is_spread || is_carry) || is_all_zero(column->values, bars->count)) continue;
        if (is_spread ? rules->costs.slippage > 0 : rules->costs.carry_long != 0 || rules->costs.carry_short != 0)
            continue;
        print_warning("%s: the column \"%s\" is a cost that is not being charged; set %s", bars->market, name,
                      is_spread ? "--slippage to half the spread, as a fraction of the price"
                                : "--carry-long and --carry-short to its yearly rate");
    }
}

void describe_costs(const Bars *bars, Range range, const Rules *rules) {
    if (range.count < 2) return;
    double cost = round_trip_cost(rules), move = mean_move(bars, range);
    if (cost > move)
        print_warning("%s: a round trip costs %.3g%%, more than the typical bar's move of %.3g%%; only trades held "
                      "for many bars can pay (see --fee and --slippage)",
                      bars->market, 100 * cost, 100 * move);
    else
        print_note("%s: a round trip costs %.3g%%, and the typical bar moves %.3g%%", bars->market, 100 * cost,
                   100 * move);
    warn_of_unpaid_columns(bars, rules);
}

void check_warm_up(const Bars *bars, Range training) {
    if (training.count == 0 || training.count >= training.first) return;
    print_warning("%s: warming up takes %u bars, which leaves only %u to train on; use a longer history, shorter "
                  "--features or a smaller --window",
                  bars->market, training.first, training.count);
}

void check_bar_size(const Bars *bars, int64_t expected, const char *whose) {
    int64_t size = bars_typical_step(bars);
    char own[TIME_TEXT_SIZE], other[TIME_TEXT_SIZE];
    if (fabs((double)(size - expected)) <= 0.15 * (double)expected) return; /* months differ in length */
    print_warning("%s: its bar size is %s, but %s is %s", bars->market, duration_format(size, own), whose,
                  duration_format(expected, other));
}
