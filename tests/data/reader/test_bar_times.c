#include "data/base/memory.h"
#include "data/base/random.h"
#include "data/times.h"
#include "tests/data/reader/files.h"

enum { BAR_COUNT = 300, SETTLED_BARS = 33 };

static Error error;

static void later_bars_change_no_default_close_time(void **state) {
    (void)state;
    static const int64_t SIZES[] = {MICROSECONDS_A_SECOND, MICROSECONDS_AN_HOUR, MICROSECONDS_A_DAY,
                                    7 * MICROSECONDS_A_DAY};
    Random random = {.key = 3};
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        Bars bars;
        assert_ok(bars_create(&bars, "gappy", BAR_COUNT, &error), error);
        /* The end is so sparse that the median step of the whole is another. */
        for (uint32_t t = 1; t < BAR_COUNT; t++)
            bars.time[t] = bars.time[t - 1] + SIZES[i] * (t % (t < 60 ? 1 : 3) ? 2 + random_below(&random, 2) : 1);
        for (bars.count = SETTLED_BARS; bars.count <= BAR_COUNT; bars.count++) {
            bars_fill_close_times(&bars);
            for (uint32_t t = 0; t < bars.count; t++) assert_int_equal(bars.close_time[t], bars.time[t] + SIZES[i]);
        }
        bars_destroy(&bars);
    }
}

static void carried_values_are_counted_from_any_end(void **state) {
    (void)state;
    Reading reading;
    assert_ok(read_text("time,close,x\n2021-01-04,5,1\n2021-01-05,5,\n2021-01-06,5,\n2021-01-07,5,1\n2021-01-08,5,\n",
                        (ReadOptions){.start = "2021-01-05"}, &reading, &error),
              error);
    const ExtraColumn *extra = reading.markets->extras;
    for (uint32_t count = 0; count <= 4; count++)
        assert_int_equal(extra_carried_run(extra, count), ((uint32_t[]){0, 1, 2, 0, 1})[count]);
    assert_true(extra->missing == 3 && extra->values[0] == 1);
    reading_destroy(&reading);
}

static void arrays_may_tell_their_close_times(void **state) {
    (void)state;
    int64_t times[] = {0, MICROSECONDS_A_DAY}, ends[] = {16 * MICROSECONDS_AN_HOUR, 37 * MICROSECONDS_AN_HOUR};
    ArrayTable table = {.name = "frame",
                        .row_count = 2,
                        .times = times,
                        .close_times = ends,
                        .column_count = 1,
                        .columns = &(ArrayColumn){.name = "close", .values = (double[]){5, 6}}};
    for (int stamped_at_ends = 0; stamped_at_ends < 2; stamped_at_ends++, table.times = ends) {
        Reading reading;
        assert_ok(read_market_arrays(&table, 1, &(ReadOptions){0}, &reading, &error), error);
        assert_memory_equal(reading.markets->close_time, ends, sizeof ends);
        assert_int_equal(reading.markets->stamps_are_ends, stamped_at_ends);
        reading_destroy(&reading);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(later_bars_change_no_default_close_time),
        cmocka_unit_test(carried_values_are_counted_from_any_end),
        cmocka_unit_test(arrays_may_tell_their_close_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
