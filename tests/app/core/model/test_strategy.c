#include "app/formats/json/strategy.h"
#include "app/workflow/markets/strategy_markets.h"
#include "data/base/memory.h"
#include "data/reader/reader.h"
#include "tests/support/check.h"

enum { MOST_MARKETS = 3, MONTH = 21 };

static Error error;
static Strategy strategy;
static StrategyInputs inputs;

typedef struct {
    TradedBars traded[2];
    Decisions decisions[2];
} Stretch;

/* As a fold does: the bars before `first` are its training, and those up to `end` its test. */
static void decide(Stretch *stretch, uint32_t first, uint32_t end, const double *carried) {
    uint32_t cuts[] = {strategy_first_bar(&strategy), first, end};
    for (int p = 0; p < 2; p++) {
        Range ranges[MOST_MARKETS];
        for (int m = 0; m < MOST_MARKETS; m++) ranges[m] = (Range){cuts[p], cuts[p + 1] - cuts[p]};
        assert_ok(traded_bars_create(&stretch->traded[p], &inputs.markets, ranges, &error), error);
    }
    assert_ok(strategy_decide(stretch->decisions, &strategy, &inputs.markets, &inputs.tables, NULL, stretch->traded, 2,
                              carried, (Hardware){0}, &error),
              error);
}

static void stretch_destroy(Stretch *stretch) {
    for (int p = 0; p < 2; p++) {
        decisions_destroy(&stretch->decisions[p]);
        traded_bars_destroy(&stretch->traded[p]);
    }
}

/* Counts the targets of monthly folds that are not those of one long test. */
static int count_differences(bool carries) {
    uint32_t start = strategy_first_bar(&strategy) + MONTH, end = inputs.markets.bars->count;
    double carried[MOST_MARKETS] = {0};
    int differences = 0;
    Stretch whole, month;
    decide(&whole, start, end, NULL);
    for (uint32_t first = start; first + MONTH <= end; first += MONTH) {
        decide(&month, first, first + MONTH, carries ? carried : NULL);
        for (uint32_t m = 0; m < inputs.markets.count; m++) {
            const double *own = month.decisions[1].targets.markets[m].at_open;
            for (uint32_t i = 1; i <= MONTH; i++)
                differences += own[i] != whole.decisions[1].targets.markets[m].at_open[first - start + i];
            carried[m] = own[MONTH];
        }
        stretch_destroy(&month);
    }
    stretch_destroy(&whole);
    return differences;
}

static void check_folds(const char *strategy_path, const char *prices, void (*adjust)(void)) {
    Reading reading;
    assert_ok(strategy_file_read(strategy_path, &strategy, &error), error);
    adjust();
    assert_ok(read_markets(&prices, 1, &(ReadOptions){0}, &reading, &error), error);
    assert_ok(strategy_inputs_create(&inputs, &strategy, &reading, &error), error);
    assert_int_equal(count_differences(true), 0);
    assert_true(count_differences(false) > 0);
    strategy_inputs_destroy(&inputs);
    reading_destroy(&reading);
    strategy_destroy(&strategy);
}

static void widen_the_buffer(void) {
    strategy.ensemble.sizing.buffer = 0.5;
    strategy.ensemble.sizing.moves_to_edge = true;
}

static void mostly_hold(void) { strategy.ensemble.members->genome.nodes[DECISION_HOLD].bias += 1; }

static void monthly_folds_of_one_committee_give_the_targets_of_one_long_test(void **state) {
    (void)state;
    check_folds(SOURCE_DIR "/tests/cases/shares-strategy.json", SOURCE_DIR "/tests/cases/shares.csv", widen_the_buffer);
}

static void monthly_folds_of_one_champion_give_the_targets_of_one_long_test(void **state) {
    (void)state;
    check_folds(SOURCE_DIR "/tests/cases/strategy.json", SOURCE_DIR "/tests/cases/shares.csv", mostly_hold);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(monthly_folds_of_one_committee_give_the_targets_of_one_long_test),
        cmocka_unit_test(monthly_folds_of_one_champion_give_the_targets_of_one_long_test),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
