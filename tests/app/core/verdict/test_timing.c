#include <math.h>

#include "app/core/verdict/timing.h"
#include "tests/support/check.h"
#include "tests/support/walks.h"

static Error error;

static double follow(const Bars *bars, uint32_t bar) { return change_at(bars, bar) > 0 ? 1 : -1; }
static double foresee(const Bars *bars, uint32_t bar) { return follow(bars, bar + 1); }
static double mostly_long(const Bars *bars, uint32_t bar) { return change_at(bars, bar) > -0.01; }
static double stay_out(const Bars *bars, uint32_t bar) { return bar > bars->count; }

static double trade_storms(const Bars *bars, uint32_t bar) {
    return bars->high[bar] / bars->low[bar] > 1.04 ? follow(bars, bar) : 0;
}

static double buy_long_falls(const Bars *bars, uint32_t bar) {
    return bar >= 30 && bars->close[bar] < bars->close[bar - 30] ? 1 : -1;
}

static Timing time_markets(const Bars *markets, uint32_t count, TradingRule rule, Rules rules, double level) {
    Replay replay;
    Timing timing;
    replay_rule(&replay, markets, count, rule, &rules);
    assert_ok(timing_test(&replay, &rules, 30, level, random_stream(1, RANDOM_BOOTSTRAP), &timing, &error), error);
    replay_destroy(&replay);
    return timing;
}

static Timing time_walk(uint32_t count, TradingRule rule, double level) {
    Bars bars;
    make_walk(&bars, 1, count, 0, 1);
    Timing timing = time_markets(&bars, 1, rule, (Rules){0}, level);
    bars_destroy(&bars);
    return timing;
}

/* Of 600 honest tests, 30 +- 5.3 pass at 5%. */
static void assert_honest(TradingRule rule, Rules rules, double drift, double wildness) {
    int passes = 0;
    for (uint64_t seed = 0; seed < 600; seed++) {
        Bars bars;
        make_walk(&bars, seed, 500, drift, wildness);
        passes += time_markets(&bars, 1, rule, rules, 0.05).p_value <= 0.05;
        bars_destroy(&bars);
    }
    assert_in_range(passes, 10, 44);
}

static void being_long_in_a_rising_market_is_no_timing(void **state) {
    (void)state;
    assert_honest(mostly_long, (Rules){0}, 0.002, 1);
}

static void trading_only_in_storms_is_no_timing(void **state) {
    (void)state;
    assert_honest(trade_storms, (Rules){0}, 0, 5);
}

static void a_slow_contrary_rule_is_no_timing(void **state) {
    (void)state;
    assert_honest(buy_long_falls, (Rules){0}, 0, 1);
}

static void a_stop_does_not_hide_the_bar_that_it_fires_in(void **state) {
    (void)state;
    assert_honest(follow, (Rules){.stop_loss = 0.005}, 0, 1);
}

static void foresight_beats_every_shift(void **state) {
    (void)state;
    Timing timing = time_walk(1500, foresee, 0.025);
    assert_int_equal(timing.shifts, 1500 - 1 - 30);
    assert_near(timing.p_value, 1.0 / 1470, 1e-15);
}

static void no_position_has_no_timing(void **state) {
    (void)state;
    assert_near(time_walk(200, stay_out, 0.025).p_value, 1, 0);
}

static void a_long_test_samples_enough_shifts_for_its_level(void **state) {
    (void)state;
    Timing timing = time_walk(50000, foresee, 4.5e-5);
    assert_in_range(timing.shifts, 2 / 4.5e-5, 49000);
    assert_true(timing.p_value < 4.5e-5);
}

static void copies_of_a_market_are_no_more_evidence_than_one(void **state) {
    (void)state;
    Bars copies[3];
    make_walk(copies, 7, 1200, 0, 1);
    copies[2] = copies[1] = copies[0];
    Timing one = time_markets(copies, 1, follow, (Rules){0}, 0.025);
    Timing three = time_markets(copies, 3, follow, (Rules){0}, 0.025);
    assert_near(three.statistic, one.statistic, 1e-5);
    assert_near(three.p_value, one.p_value, 1e-5);
    bars_destroy(copies);
}

static void markets_on_different_clocks_are_timed_together(void **state) {
    (void)state;
    Bars markets[2];
    make_walk(&markets[0], 1, 600, 0, 1);
    make_walk(&markets[1], 2, 400, 0, 1);
    for (uint32_t t = 0; t < 400; t++) markets[1].time[t] += 300 * MICROSECONDS_A_DAY + 1;
    Timing timing = time_markets(markets, 2, foresee, (Rules){0}, 0.025);
    assert_near(timing.p_value, 1.0 / (1000 - 30), 1e-15);
    assert_true(timing.statistic > 1.1 * time_markets(markets, 1, foresee, (Rules){0}, 0.025).statistic);
    bars_destroy(&markets[0]);
    bars_destroy(&markets[1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(being_long_in_a_rising_market_is_no_timing),
        cmocka_unit_test(trading_only_in_storms_is_no_timing),
        cmocka_unit_test(a_slow_contrary_rule_is_no_timing),
        cmocka_unit_test(a_stop_does_not_hide_the_bar_that_it_fires_in),
        cmocka_unit_test(foresight_beats_every_shift),
        cmocka_unit_test(no_position_has_no_timing),
        cmocka_unit_test(a_long_test_samples_enough_shifts_for_its_level),
        cmocka_unit_test(copies_of_a_market_are_no_more_evidence_than_one),
        cmocka_unit_test(markets_on_different_clocks_are_timed_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
