#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "data/base/random.h"
#include "data/features/features.h"
#include "data/reader/reader.h"
#include "tests/support/check.h"

enum { BAR_COUNT = 400 };

static Error error;

static void randomise_from(Bars *bars, uint32_t first, Random *random) {
    for (uint32_t t = first; t < bars->count; t++) {
        bars->time[t] = (t ? bars->time[t - 1] : 0) + (1 + random_below(random, 9999)) * MICROSECONDS_A_SECOND;
        bars->low[t] = 50 + 10 * random_unit(random);
        bars->open[t] = bars->low[t] + random_unit(random);
        bars->close[t] = bars->low[t] + random_unit(random);
        bars->high[t] = bars->low[t] + 1;
        bars->volume[t] = random_below(random, 1000);
        bars->extras[0].values[t] = random_unit(random);
    }
}

static Bars random_bars(Random *random) {
    Bars bars;
    assert_ok(bars_create(&bars, "made up", BAR_COUNT, &error) && bars_add_extra(&bars, "x", &error), error);
    randomise_from(&bars, 0, random);
    return bars;
}

static FeatureTable compute(const char *list, const Bars *bars) {
    FeatureSet set;
    FeatureTable table = {0};
    assert_ok(feature_set_parse(list, &set, &error) && feature_table_create(&table, &set, bars, &error), error);
    return table;
}

static double value_at(const char *name, const Bars *bars, size_t t) {
    FeatureTable table = compute(name, bars);
    double value = table.values[t];
    feature_table_destroy(&table);
    return value;
}

static const char *name_of(uint32_t kind) {
    const char *name = feature_describe(kind)->name;
    return strcmp(name, "column") == 0 ? "column:x" : name;
}

static void indicators_agree_with_ta_lib(void **state) {
    (void)state;
    const char *path = SOURCE_DIR "/data/sample/nasdaq-daily.csv";
    Reading reading;
    assert_ok(read_markets(&path, 1, &(ReadOptions){0}, &reading, &error), error);
    FILE *file = fopen(SOURCE_DIR "/tests/data/features/ta-lib.csv", "r");
    char line[128];
    if (!file || !fgets(line, sizeof line, file)) check_failed(__FILE__, __LINE__, "cannot read TA-Lib's values");
    int checked = 0;
    for (; fgets(line, sizeof line, file); checked++) {
        char *next = line + strcspn(line, ",");
        *next = '\0';
        size_t bar = strtoul(next + 1, &next, 10);
        double expected = strtod(next + 1, &next), tolerance = strtod(next + 1, NULL);
        assert_near(value_at(line, reading.markets, bar), expected, tolerance);
    }
    assert_int_equal(checked, 55);
    fclose(file);
    reading_destroy(&reading);
}

static void candle_and_calendar_features_match_arithmetic(void **state) {
    (void)state;
    /* 1615816800 is Monday 15 March 2021, 14:00. */
    Bars bars = {.count = 2,
                 .time = (int64_t[]){-1800000000, 1615816800000000},
                 .open = (double[]){10, 12},
                 .high = (double[]){10, 20},
                 .low = (double[]){10, 10},
                 .close = (double[]){10, 16}};
    assert_near(value_at("gap", &bars, 1), log(1.2), 1e-7);
    assert_near(value_at("range", &bars, 1), 0.625, 0);
    assert_near(value_at("close-position", &bars, 1), 0.2, 1e-7);
    assert_near(value_at("upper-wick", &bars, 1), 0.4, 1e-7);
    assert_near(value_at("lower-wick", &bars, 1), 0.2, 1e-7);
    assert_near(value_at("hour", &bars, 1), 14, 0);
    assert_near(value_at("weekday", &bars, 1), 0, 0);
    assert_near(value_at("hour", &bars, 0), 23.5, 0);
    assert_near(value_at("weekday", &bars, 0), 2, 0);
}

static void later_bars_change_no_earlier_feature(void **state) {
    (void)state;
    Random random = {1, 0};
    for (uint32_t trial = 0; trial < 10; trial++) {
        for (uint32_t kind = 0; feature_describe(kind); kind++) {
            Bars bars = random_bars(&random);
            uint32_t cut = 200 + random_below(&random, 100);
            FeatureTable before = compute(name_of(kind), &bars);
            randomise_from(&bars, cut, &random);
            FeatureTable after = compute(name_of(kind), &bars);
            assert_memory_equal(before.values, after.values, cut * sizeof(float));
            assert_memory_not_equal(before.values, after.values, BAR_COUNT * sizeof(float));
            feature_table_destroy(&before);
            feature_table_destroy(&after);
            bars_destroy(&bars);
        }
    }
}

static void tail_of_a_history_gives_the_same_bits(void **state) {
    (void)state;
    Random random = {2, 0};
    Bars bars = random_bars(&random);
    for (uint32_t kind = 0; feature_describe(kind); kind++) {
        FeatureSet set;
        assert_ok(feature_set_parse(name_of(kind), &set, &error), error);
        uint32_t cut = 1 + random_below(&random, 150), warm_up = feature_set_warm_up(&set);
        ExtraColumn extra = {.name = "x", .values = bars.extras[0].values + cut};
        Bars tail = {.market = bars.market,
                     BAR_COUNT - cut,
                     bars.time + cut,
                     bars.open + cut,
                     bars.high + cut,
                     bars.low + cut,
                     bars.close + cut,
                     bars.volume + cut,
                     .extra_count = 1,
                     .extras = &extra};
        FeatureTable whole = compute(name_of(kind), &bars), part = compute(name_of(kind), &tail);
        assert_memory_equal(whole.values + cut + warm_up, part.values + warm_up,
                            (tail.count - warm_up) * sizeof(float));
        feature_table_destroy(&whole);
        feature_table_destroy(&part);
    }
    bars_destroy(&bars);
}

static void flat_prices_without_volume_give_neutral_values(void **state) {
    (void)state;
    Bars bars;
    assert_ok(bars_create(&bars, "flat", BAR_COUNT, &error) && bars_add_extra(&bars, "x", &error), error);
    for (uint32_t t = 0; t < BAR_COUNT; t++) {
        bars.time[t] = 4 * MICROSECONDS_A_DAY;
        bars.open[t] = bars.high[t] = bars.low[t] = bars.close[t] = 0.1;
    }
    for (uint32_t kind = 0; feature_describe(kind); kind++) {
        bool is_percentage = strcmp(name_of(kind), "rsi") == 0 || strcmp(name_of(kind), "stochastic") == 0;
        assert_near(value_at(name_of(kind), &bars, BAR_COUNT - 1), is_percentage ? 50 : 0, 0);
    }
    bars_destroy(&bars);
}

static void scaling_pools_training_bars_alone(void **state) {
    (void)state;
    FeatureTable tables[] = {{2, 3, (float[]){99, 1, 1000, 5, 7, 9}}, {2, 2, (float[]){5, 4, 7, 8}}};
    Scaling scaling;
    scaling_fit(&scaling, tables, (Range[]){{1, 1}, {0, 1}}, 2);
    scaling_apply(&scaling, &tables[0]);
    const float expected[] = {FEATURE_LIMIT, -1, FEATURE_LIMIT, 0, 0, 0};
    assert_memory_equal(tables[0].values, expected, sizeof expected);
}

static void lists_get_canonical_names_or_a_clear_error(void **state) {
    (void)state;
    FeatureSet set;
    assert_ok(feature_set_parse("return:1, MACD:5 ,column:Funding Rate", &set, &error), error);
    assert_string_equal(set.features[0].name, "return");
    assert_string_equal(set.features[1].name, "macd:5:26");
    assert_string_equal(feature_column(&set.features[2]), "Funding Rate");
    assert_fails_with(feature_set_parse("rsi,rsi:14", &set, &error), error, "twice");
    assert_fails_with(feature_set_parse("rsi:0", &set, &error), error, "rsi:N");
    assert_fails_with(feature_set_parse("range:3", &set, &error), error, "should be written range");
    assert_fails_with(feature_set_parse("return,", &set, &error), error, "there is no feature");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(indicators_agree_with_ta_lib),
        cmocka_unit_test(candle_and_calendar_features_match_arithmetic),
        cmocka_unit_test(later_bars_change_no_earlier_feature),
        cmocka_unit_test(tail_of_a_history_gives_the_same_bits),
        cmocka_unit_test(flat_prices_without_volume_give_neutral_values),
        cmocka_unit_test(scaling_pools_training_bars_alone),
        cmocka_unit_test(lists_get_canonical_names_or_a_clear_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
