#include <math.h>

#include "app/core/verdict/market_fingerprint.h"
#include "data/base/random.h"
#include "data/resample.h"
#include "tests/support/check.h"
#include "tests/support/walks.h"

enum { BAR_COUNT = 2000, SEEDS = 40 };

static Error error;
static const Range TEST_PERIOD = {1400, 600};

typedef void Change(Bars *bars, Random *random);

static bool is_known(const MarketFingerprint *fingerprint, const Bars *bars, Range range, bool has_same_name) {
    SeenMarket seen = seen_market_of(fingerprint, 1, 0);
    return market_is_among(&seen, 1, bars, range, has_same_name);
}

static bool market_matches(const MarketFingerprint *fingerprint, const Bars *bars, bool has_same_name) {
    return is_known(fingerprint, bars, (Range){0, bars->count}, has_same_name);
}

/* Of how many walks the fingerprint is still found after the change, under another name. */
static int count_matches(Change *change) {
    int matches = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Bars bars;
        make_walk(&bars, seed, BAR_COUNT, 0.0003, 1);
        MarketFingerprint fingerprint = market_fingerprint_of(&bars, TEST_PERIOD);
        change(&bars, &(Random){seed, 0});
        matches += market_matches(&fingerprint, &bars, false);
        bars_destroy(&bars);
    }
    return matches;
}

static void adjust_for_dividends(Bars *bars, Random *random) {
    double scale = 0.1 + random_unit(random);
    for (uint32_t t = 0; t < bars->count; t++) bars->close[t] *= scale *= t % 91 ? 1 : 1.005;
}

static void take_from_another_vendor(Bars *bars, Random *random) {
    for (uint32_t t = 0; t < bars->count; t++) bars->close[t] *= 1 + 0.001 * random_bell(random);
}

static void invert(Bars *bars, Random *random) {
    (void)random;
    for (uint32_t t = 0; t < bars->count; t++) bars->close[t] = 1 / bars->close[t];
}

static void put_on_another_clock(Bars *bars, Random *random) {
    delay_bars(bars, ((int64_t)random_below(random, 47) - 23) * MICROSECONDS_AN_HOUR);
}

static void make_weekly(Bars *bars, Random *random) {
    (void)random;
    assert_ok(bars_resample(bars, (BarSize){.microseconds = 7 * MICROSECONDS_A_DAY}, &(Zone){0}, &error), error);
}

static void cut_within_the_test_period(Bars *bars, Random *random) {
    bars_keep(bars, 0, TEST_PERIOD.first + 100 + random_below(random, 300));
}

static void a_market_is_known_again_in_any_disguise(void **state) {
    (void)state;
    assert_int_equal(count_matches(adjust_for_dividends), SEEDS);
    assert_int_equal(count_matches(take_from_another_vendor), SEEDS);
    assert_int_equal(count_matches(invert), SEEDS);
    assert_int_equal(count_matches(put_on_another_clock), SEEDS);
    assert_int_equal(count_matches(cut_within_the_test_period), SEEDS);
    assert_int_equal(count_matches(make_weekly), SEEDS);
}

static void blend_with_another_walk(Bars *bars, Random *random, double correlation) {
    Bars other;
    make_walk(&other, random_bits(random), bars->count, 0.0003, 1);
    for (uint32_t t = 0; t < bars->count; t++)
        bars->close[t] = pow(bars->close[t], correlation) * pow(other.close[t], sqrt(1 - correlation * correlation));
    bars_destroy(&other);
}

static void replace_by_a_stranger(Bars *bars, Random *random) { blend_with_another_walk(bars, random, 0); }
static void replace_by_a_peer(Bars *bars, Random *random) { blend_with_another_walk(bars, random, 0.8); }

static void another_market_is_not_taken_for_it_though_they_move_together(void **state) {
    (void)state;
    assert_int_equal(count_matches(replace_by_a_stranger), 0);
    assert_int_equal(count_matches(replace_by_a_peer), 0);
}

static void the_name_decides_only_where_too_few_bars_overlap(void **state) {
    (void)state;
    Bars bars, other;
    make_walk(&bars, 1, BAR_COUNT, 0, 1);
    make_walk(&other, 2, BAR_COUNT, 0, 1);
    MarketFingerprint fingerprint = market_fingerprint_of(&bars, TEST_PERIOD);
    assert_false(market_matches(&fingerprint, &other, true));
    bars_keep(&bars, 0, TEST_PERIOD.first + 5);
    assert_true(market_matches(&fingerprint, &bars, true));
    assert_false(market_matches(&fingerprint, &bars, false));
    assert_true(is_known(&fingerprint, &bars, (Range){0, TEST_PERIOD.first + 1}, true));
    assert_false(is_known(&fingerprint, &bars, (Range){0, TEST_PERIOD.first}, true));
    bars_destroy(&bars);
    bars_destroy(&other);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_market_is_known_again_in_any_disguise),
        cmocka_unit_test(another_market_is_not_taken_for_it_though_they_move_together),
        cmocka_unit_test(the_name_decides_only_where_too_few_bars_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
