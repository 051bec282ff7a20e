#include <math.h>

#include "app/core/verdict/shuffle.h"
#include "data/base/memory.h"
#include "tests/support/check.h"
#include "tests/support/walks.h"

static Error error;
static Bars markets[2], shuffled[2];
static Shuffler shuffler;

/* The second market starts 100 days late, and the test period on day 320. */
static const Periods PERIODS[2] = {{{{10, 230}, {240, 80}, {320, 80}}}, {{{10, 130}, {140, 80}, {220, 80}}}};

static int set_up(void **state) {
    (void)state;
    make_walk(&markets[0], 1, 400, 0.001, 1);
    make_walk(&markets[1], 2, 300, 0, 1);
    delay_bars(&markets[1], 100 * MICROSECONDS_A_DAY);
    assert_ok(bars_add_extra(markets, "carry", &error), error);
    assert_ok(ALLOCATE(markets->spread, 400, &error) && ALLOCATE(markets->funding, 400, &error), error);
    for (uint32_t t = 0; t < 400; t++) {
        markets->extras[0].values[t] = 2.0 * t;
        markets->spread[t] = 0.01 * t;
        markets->funding[t] = 1e-6 * t;
    }
    assert_ok(shuffler_create(&shuffler, markets, PERIODS, 2, 0, &error), error);
    assert_ok(shuffler_draw(&shuffler, random_stream(1, RANDOM_SHUFFLE), shuffled, (BarOrigins){0}, &error), error);
    return 0;
}

static void destroy_both(Bars *pair) {
    bars_destroy(&pair[0]);
    bars_destroy(&pair[1]);
}

static int clean_up(void **state) {
    (void)state;
    shuffler_destroy(&shuffler);
    destroy_both(markets);
    destroy_both(shuffled);
    return 0;
}

/* A walk's volume is the number of its bar. */
static uint32_t source_of(uint32_t market, uint32_t bar) { return (uint32_t)shuffled[market].volume[bar]; }

static void every_bar_appears_once_with_its_shape_and_columns(void **state) {
    (void)state;
    const Bars *from = markets, *to = shuffled;
    int uses[320] = {0}, moved = 0;
    assert_int_equal(to->count, 320);
    for (uint32_t t = 1; t < to->count; t++) {
        uint32_t source = source_of(0, t);
        double scale = to->close[t - 1] / from->close[source - 1];
        assert_int_equal(uses[source]++, 0);
        assert_int_equal(to->time[t], from->time[t]);
        assert_near(to->open[t] / from->open[source], scale, 1e-12);
        assert_near(to->high[t] / from->high[source], scale, 1e-12);
        assert_near(to->low[t] / from->low[source], scale, 1e-12);
        assert_near(to->close[t] / from->close[source], scale, 1e-12);
        assert_near(to->extras[0].values[t], 2.0 * source, 0);
        assert_near(to->spread[t] / to->open[t], from->spread[source] / from->open[source], 1e-14);
        assert_near(to->funding[t], from->funding[source], 0);
        assert_int_equal(to->close_time[t], from->close_time[t]);
        moved += source != t;
    }
    assert_in_range(moved, 295, 310);
}

static void each_period_keeps_its_drift(void **state) {
    (void)state;
    for (int m = 0; m < 2; m++) {
        for (int period = 0; period < PERIOD_COUNT; period++) {
            uint32_t before = PERIODS[m].bars[period].first - 1;
            assert_near(shuffled[m].close[before], markets[m].close[before], 1e-9);
        }
    }
}

static void markets_move_together(void **state) {
    (void)state;
    for (uint32_t t = 10; t < 220; t++) assert_int_equal(source_of(1, t) + 100, source_of(0, t + 100));
}

static void draw_again(uint32_t traded_count) {
    shuffler_destroy(&shuffler);
    destroy_both(shuffled);
    assert_ok(shuffler_create(&shuffler, markets, PERIODS, traded_count, 2 - traded_count, &error), error);
    assert_ok(shuffler_draw(&shuffler, random_stream(2, RANDOM_SHUFFLE), shuffled, (BarOrigins){0}, &error), error);
}

static void an_input_moves_with_the_traded_markets_and_ends_before_the_test(void **state) {
    (void)state;
    int moved = 0;
    markets[1].is_input = true;
    draw_again(1);
    assert_true(shuffled[1].is_input);
    assert_int_equal(shuffled[1].count, 220);
    for (uint32_t t = 1; t < 220; t++) {
        assert_int_equal(source_of(1, t) + 100, source_of(0, t + 100));
        moved += source_of(1, t) != t;
    }
    assert_in_range(moved, 205, 219);
}

static void daily_bars_on_other_clocks_move_together(void **state) {
    delay_bars(&markets[1], 14 * MICROSECONDS_AN_HOUR);
    draw_again(2);
    markets_move_together(state);
}

static void the_warm_up_stays_where_it_is(void **state) {
    (void)state;
    for (int m = 0; m < 2; m++) assert_memory_equal(shuffled[m].close, markets[m].close, 10 * sizeof(double));
}

static void a_bar_is_equally_likely_anywhere_in_its_period(void **state) {
    (void)state;
    int counts[80] = {0};
    for (uint64_t seed = 0; seed < 1600; seed++) {
        destroy_both(shuffled);
        assert_ok(shuffler_draw(&shuffler, random_stream(seed, RANDOM_SHUFFLE), shuffled, (BarOrigins){0}, &error),
                  error);
        assert_in_range(source_of(0, 319), 240, 319);
        counts[source_of(0, 319) - 240]++;
    }
    double chi_square = 0;
    for (int i = 0; i < 80; i++) chi_square += pow(counts[i] - 20, 2) / 20;
    assert_near(chi_square, 79, 3 * sqrt(2 * 79));
    assert_true(counts[79] > 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, clean_up)

/* Each of 20 markets misses one day in 20, so that few days have the same ones, and is a member for 300 of 400. */
static void in_a_universe_members_bars_move_among_themselves_and_mostly_together(void **state) {
    (void)state;
    enum { MARKETS = 20, DAYS = 400 };
    Bars panel[MARKETS], drawn[MARKETS] = {0};
    Periods periods[MARKETS];
    Shuffler own;
    Random random = random_stream(1, RANDOM_WORKLOAD);
    for (uint32_t m = 0; m < MARKETS; m++) {
        Bars *bars = &panel[m];
        make_walk(bars, m, DAYS, 0, 1);
        assert_ok(ALLOCATE(bars->in_universe, DAYS, &error), error);
        bars->count = 0;
        for (uint32_t day = 0; day < DAYS; day++) {
            if (random_below(&random, 20) == 0) continue;
            bars->time[bars->count] = bars->time[day];
            bars->in_universe[bars->count++] = (day + 20 * m) % DAYS >= 100;
        }
        periods[m] = (Periods){{{1, bars->count - 1}}};
    }
    assert_ok(shuffler_create(&own, panel, periods, MARKETS, 0, &error) &&
                  shuffler_draw(&own, random, drawn, (BarOrigins){0}, &error),
              error);
    double moved = 0, members = 0, together = 0, pairs = 0;
    for (uint32_t m = 0; m < MARKETS; m++) {
        int uses[DAYS] = {0};
        assert_memory_equal(drawn[m].in_universe, panel[m].in_universe, panel[m].count);
        for (uint32_t bar = 1; bar < panel[m].count; bar++) {
            uint32_t source = (uint32_t)drawn[m].volume[bar], first = bars_first_from(panel, panel[m].time[bar]);
            assert_int_equal(uses[source]++, 0);
            assert_int_equal(bars_may_hold(&panel[m], source), bars_may_hold(&panel[m], bar));
            if (!bars_may_hold(&panel[m], bar)) continue;
            members++;
            moved += source != bar;
            if (m == 0 || first == panel->count || panel->time[first] != panel[m].time[bar] ||
                !bars_may_hold(panel, first))
                continue;
            pairs++;
            together += panel->time[(uint32_t)drawn->volume[first]] == panel[m].time[source];
        }
    }
    assert_true(moved > 0.95 * members && together > 0.75 * pairs);
    shuffler_destroy(&own);
    for (uint32_t m = 0; m < MARKETS; m++) {
        bars_destroy(&panel[m]);
        bars_destroy(&drawn[m]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_bar_appears_once_with_its_shape_and_columns),
        TEST(each_period_keeps_its_drift),
        TEST(markets_move_together),
        TEST(an_input_moves_with_the_traded_markets_and_ends_before_the_test),
        TEST(daily_bars_on_other_clocks_move_together),
        TEST(the_warm_up_stays_where_it_is),
        TEST(a_bar_is_equally_likely_anywhere_in_its_period),
        TEST(in_a_universe_members_bars_move_among_themselves_and_mostly_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
