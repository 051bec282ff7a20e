/* Features that read other markets. Each market's column x is what they read. */
#include <math.h>
#include <stdio.h>

#include "data/base/memory.h"
#include "data/base/random.h"
#include "data/times.h"
#include "gpu/feature_tables.h"
#include "tests/support/check.h"

enum { MOST_MARKETS = 50, DAYS = 1000 }; /* enough bars for the rows to be listed in parts */

static Error error;
static Bars markets[MOST_MARKETS];
static uint32_t market_count;
static FeatureTables tables;

static int clean_up(void **state) {
    (void)state;
    while (market_count) bars_destroy(&markets[--market_count]);
    feature_tables_destroy(&tables);
    return 0;
}

/* It has a bar on each day for which there is a value, which closes `hour` hours into that day. */
static Bars *add_market(const char *name, int hour, const double *values, uint32_t days) {
    Bars *bars = &markets[market_count++];
    uint32_t count = 0;
    assert_ok(bars_create(bars, name, days, &error) && bars_add_extra(bars, "x", &error), error);
    for (uint32_t day = 0; day < days; day++) {
        if (isnan(values[day])) continue;
        bars->time[count] = day * MICROSECONDS_A_DAY;
        bars->close_time[count] = bars->time[count] + hour * MICROSECONDS_AN_HOUR;
        bars->open[count] = bars->high[count] = bars->low[count] = bars->close[count] = 100 + values[day];
        bars->extras->values[count++] = values[day];
    }
    bars_keep(bars, 0, count);
    return bars;
}

#define DOUBLES(...) (double[]){__VA_ARGS__}, (uint32_t)(sizeof((double[]){__VA_ARGS__}) / sizeof(double))

static bool try_to_compute(const char *list) {
    FeatureSet set;
    FeatureRequest request = {&set, markets, market_count, .period = MICROSECONDS_A_DAY};
    feature_tables_destroy(&tables);
    return feature_set_parse(list, &set, &error) && feature_tables_create(&tables, &request, &error);
}

static void compute(const char *list) { assert_ok(try_to_compute(list), error); }

static float value_at(uint32_t market, size_t feature, uint32_t bar) {
    return tables.tables[market].values[feature * markets[market].count + bar];
}

static void assert_values(uint32_t market, size_t feature, const double *expected, uint32_t count) {
    assert_int_equal(markets[market].count, count);
    for (uint32_t bar = 0; bar < count; bar++) {
        assert_int_equal(!isnan(value_at(market, feature, bar)), !isnan(expected[bar]));
        if (!isnan(expected[bar])) assert_near(value_at(market, feature, bar), expected[bar], 1e-6);
    }
}

static void each_prefix_matches_arithmetic(void **state) {
    (void)state;
    add_market("A", 24, DOUBLES(1, 9, 5));
    add_market("B", 24, DOUBLES(2, 0, 5));
    add_market("C", 24, DOUBLES(6, 3, 2));
    compute("common:column:x,relative:column:x,rank:column:x,of:C:column:x,smooth:2:relative:column:x");
    assert_values(0, 0, DOUBLES(3, 4, 4));
    assert_values(0, 1, DOUBLES(-2, 5, 1));
    assert_values(0, 2, DOUBLES(-1, 1, 0.5));
    assert_values(2, 2, DOUBLES(1, 0, -1));
    assert_values(1, 3, DOUBLES(6, 3, 2));
    assert_values(0, 4, DOUBLES(NAN, 1.5, 3));
}

static void a_market_that_closes_later_is_read_a_day_late(void **state) {
    (void)state;
    add_market("Tokyo", 6, DOUBLES(1, 2, 3));
    add_market("York", 21, DOUBLES(10, 20, 30));
    compute("of:York:column:x,of:Tokyo:column:x,common:column:x");
    assert_values(0, 0, DOUBLES(NAN, 10, 20));
    assert_values(1, 1, DOUBLES(1, 2, 3));
    assert_values(0, 2, DOUBLES(1, 6, 11.5));
    assert_values(1, 2, DOUBLES(5.5, 11, 16.5));
}

static void an_absent_market_counts_for_five_bars(void **state) {
    (void)state;
    add_market("A", 24, DOUBLES(0, 0, 0, 0, 0, 0, 0, 0, 0));
    add_market("B", 24, DOUBLES(8, NAN, NAN, NAN, NAN, NAN, NAN, NAN, 4));
    compute("of:B:column:x,common:column:x,rank:column:x");
    assert_values(0, 0, DOUBLES(8, 8, 8, 8, 8, 8, NAN, NAN, 4));
    assert_values(0, 1, DOUBLES(4, 4, 4, 4, 4, 4, 0, 0, 2));
    assert_values(0, 2, DOUBLES(-1, -1, -1, -1, -1, -1, 0, 0, -1));
}

static void days_on_which_all_are_shut_are_no_absence(void **state) {
    (void)state;
    add_market("A", 24, DOUBLES(0, NAN, NAN, NAN, NAN, NAN, NAN, NAN, 0));
    add_market("B", 24, DOUBLES(8));
    compute("of:B:column:x");
    assert_values(0, 0, DOUBLES(8, 8));
}

static void an_input_is_read_by_name_and_is_in_no_mean_or_rank(void **state) {
    (void)state;
    add_market("A", 24, DOUBLES(1));
    add_market("B", 24, DOUBLES(3));
    add_market("VIX", 24, DOUBLES(80))->is_input = true;
    compute("of:VIX:column:x,common:column:x,rank:column:x");
    assert_int_equal(tables.count, 2);
    assert_values(1, 0, DOUBLES(80));
    assert_values(1, 1, DOUBLES(2));
    assert_values(1, 2, DOUBLES(1));
    assert_fails_with(try_to_compute("of:VXX:return"), error, "of:VXX");
    assert_fails_with(try_to_compute("of:VIX:column:y"), error, "VIX has no extra column");
}

/* Markets on three clocks, which start late, pause and end early. From `changed_day` on, all of that is drawn anew. */
static void add_ragged_market(uint32_t number, uint32_t changed_day) {
    Random random = random_branch(random_stream(1, RANDOM_WORKLOAD), number);
    double values[DAYS];
    char name[16];
    for (uint32_t day = 0, pause = random_below(&random, 30); day < DAYS; day++) {
        if (day == changed_day) random = random_branch(random, 1), pause = random_below(&random, 2) * DAYS;
        if (pause == 0 && random_chance(&random, 0.05)) pause = 1 + random_below(&random, 9);
        values[day] = pause ? NAN : random_below(&random, 60) / 7.0;
        pause -= pause > 0;
    }
    snprintf(name, sizeof name, "M%u", number);
    add_market(name, number % 10 == 0 ? 6 : number % 10 == 1 ? 16 : 21, values, DAYS);
}

static void add_ragged_markets(uint32_t changed_day) {
    clean_up(NULL);
    for (uint32_t m = 0; m < MOST_MARKETS; m++) add_ragged_market(m, changed_day);
}

/* Some market has a bar on every day, so bars are days. */
static double latest_known(const Bars *other, const Bars *own, uint32_t bar) {
    uint32_t closed =
        bars_first_from(&(Bars){.count = other->count, .time = other->close_time}, own->close_time[bar] + 1);
    bool counts = closed > 0 && own->time[bar] - other->time[closed - 1] <= 5 * MICROSECONDS_A_DAY;
    return counts ? (float)other->extras->values[closed - 1] : NAN;
}

static void check_against_a_plain_search(uint32_t market, uint32_t bar) {
    double own = (float)markets[market].extras->values[bar], sum = 0, known = 0, lead = 0;
    for (uint32_t m = 0; m < market_count; m++) {
        double value = latest_known(&markets[m], &markets[market], bar);
        if (!isnan(value)) sum += value, known++, lead += (own > value) - (own < value);
    }
    assert_near(value_at(market, 0, bar), sum / known, 1e-6);
    assert_near(value_at(market, 1, bar), lead / fmax(known - 1, 1), 1e-6);
}

static void ragged_markets_match_a_plain_search(void **state) {
    (void)state;
    add_ragged_markets(DAYS);
    compute("common:column:x,rank:column:x");
    for (uint32_t m = 0; m < market_count; m += 3)
        for (uint32_t bar = bars_first_from(&markets[m], 20 * MICROSECONDS_A_DAY); bar < markets[m].count; bar++)
            check_against_a_plain_search(m, bar);
}

#define NESTED "common:return,relative:return:5,rank:smooth:3:return,of:M7:return,smooth:4:rank:relative:column:x"

static void later_bars_and_endings_in_any_market_change_no_earlier_feature(void **state) {
    (void)state;
    enum { CHANGED_DAY = 120 };
    add_ragged_markets(DAYS);
    compute(NESTED);
    FeatureTables before = tables;
    tables = (FeatureTables){0};
    add_ragged_markets(CHANGED_DAY);
    compute(NESTED);
    for (uint32_t m = 0; m < market_count; m++) {
        const FeatureTable *old = &before.tables[m], *new = &tables.tables[m];
        size_t bytes = bars_first_from(&markets[m], CHANGED_DAY * MICROSECONDS_A_DAY) * sizeof(float);
        for (size_t f = 0; f < new->feature_count; f++)
            assert_memory_equal(old->values + f * old->bars.count, new->values + f *new->bars.count, bytes);
    }
    feature_tables_destroy(&before);
}

static void the_order_of_the_files_changes_no_bit(void **state) {
    (void)state;
    add_ragged_markets(DAYS);
    compute(NESTED);
    FeatureTables before = tables;
    tables = (FeatureTables){0};
    clean_up(NULL);
    for (uint32_t m = MOST_MARKETS; m-- > 0;) add_ragged_market(m, DAYS);
    compute(NESTED);
    for (uint32_t m = 0; m < market_count; m++) {
        const FeatureTable *old = &before.tables[MOST_MARKETS - 1 - m];
        assert_memory_equal(old->values, tables.tables[m].values, sizeof(float) * old->feature_count * old->bars.count);
    }
    feature_tables_destroy(&before);
}

#define TEST(name) cmocka_unit_test_teardown(name, clean_up)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_prefix_matches_arithmetic),
        TEST(a_market_that_closes_later_is_read_a_day_late),
        TEST(an_absent_market_counts_for_five_bars),
        TEST(days_on_which_all_are_shut_are_no_absence),
        TEST(an_input_is_read_by_name_and_is_in_no_mean_or_rank),
        TEST(ragged_markets_match_a_plain_search),
        TEST(later_bars_and_endings_in_any_market_change_no_earlier_feature),
        TEST(the_order_of_the_files_changes_no_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
