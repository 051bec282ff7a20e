#include <math.h>

#include "data/base/buffer.h"
#include "data/base/memory.h"
#include "data/base/random.h"
#include "data/times.h"
#include "tests/data/reader/files.h"

#define DAY MICROSECONDS_A_DAY
#define HOUR MICROSECONDS_AN_HOUR

enum { ROWS = 600, COLUMNS = 7 };

static Error error;

static Buffer as_csv(const ArrayTable *table) {
    Buffer text = {0};
    buffer_append_text(&text, "time,symbol");
    for (uint32_t i = 0; i < table->column_count; i++) buffer_printf(&text, ",%s", table->columns[i].name);
    for (size_t row = 0; row < table->row_count; row++) {
        char time[TIME_TEXT_SIZE];
        int32_t offset = table->time_kind == TIMES_ZONED ? table->offsets[row] : 0, code = table->symbol_codes[row];
        buffer_printf(&text, "\n%.19s", time_format(table->times[row] + offset * MICROSECONDS_A_SECOND, time));
        if (table->time_kind != TIMES_NAIVE) buffer_printf(&text, "%+03d:00", offset / 3600);
        buffer_printf(&text, ",%s", code < 0 ? "" : table->symbols[code]);
        for (uint32_t i = 0; i < table->column_count; i++)
            buffer_printf(&text, ",%.17g", table->columns[i].values[row]);
    }
    return text;
}

static void flawed_arrays_read_as_the_same_file_does(void **state) {
    (void)state;
    static const char *const NAMES[COLUMNS] = {"Open", "High", "Low", "Close", "Adj Close", "Volume", "funding"};
    static const double LEVELS[COLUMNS] = {100, 101, 99.05, 100, 50, 1000, -0.5};
    static int64_t times[ROWS];
    static int32_t offsets[ROWS], codes[ROWS];
    static double values[COLUMNS][ROWS];
    Random random = {.key = 2};
    ArrayColumn columns[COLUMNS];
    for (int trial = 0; trial < 24; trial++) {
        int64_t step = trial % 2 ? DAY : HOUR;
        for (int row = 0; row < ROWS; row++) {
            offsets[row] = 9 * 3600;
            times[row] = 18690 * DAY - 9 * HOUR + (row / 3 - (row > 9 && random_chance(&random, 0.02) ? 2 : 0)) * step;
            codes[row] = row && random_chance(&random, 0.01) ? -1 : 2 - row % 3;
            for (int i = 0; i < COLUMNS; i++)
                values[i][row] =
                    random_chance(&random, 0.003) ? (row % 2 ? NAN : INFINITY) : LEVELS[i] + random_unit(&random);
        }
        for (int i = 0; i < COLUMNS; i++) columns[i] = (ArrayColumn){.name = NAMES[i], .values = values[i]};
        ArrayTable table = {"frame",
                            ROWS,
                            times,
                            (TimeKind)(trial % 3),
                            offsets,
                            NULL,
                            codes,
                            4,
                            (const char *[]){"A", "B", "C", "unused"},
                            COLUMNS,
                            columns};
        ReadOptions options = {.funding = "funding", .time_zone = trial < 12 ? "America/New_York" : NULL};
        Buffer text = as_csv(&table);
        Reading from_arrays, from_file;
        assert_ok(read_market_arrays(&table, 1, &options, &from_arrays, &error), error);
        assert_ok(read_text(text.bytes, options, &from_file, &error), error);
        assert_same_markets(&from_arrays, &from_file);
        assert_true(from_file.warning_count > 2);
        assert_int_equal(from_arrays.warning_count, from_file.warning_count);
        assert_memory_equal(from_arrays.warning_kinds, from_file.warning_kinds, from_file.warning_count * sizeof(Flaw));
        reading_destroy(&from_arrays);
        reading_destroy(&from_file);
        buffer_destroy(&text);
    }
}

static ArrayTable closes(const char *name, const int64_t *times, const ArrayColumn *column) {
    return (ArrayTable){.name = name, .row_count = 3, .times = times, .column_count = 1, .columns = column};
}

static void tables_act_as_files_and_count_rows_from_one(void **state) {
    (void)state;
    ArrayColumn column = {.name = "close", .values = (double[]){5, NAN, 6}};
    ArrayTable tables[] = {closes("BTC/USD", (int64_t[]){0, DAY, 2 * DAY}, &column),
                           closes("ETH/USD", (int64_t[]){3 * DAY, 4 * DAY, 5 * DAY}, &column)};
    Reading reading;
    assert_fails_with(read_market_arrays(tables, 2, &(ReadOptions){0}, &reading, &error), error, "share no dates");
    reading_destroy(&reading);
    assert_ok(read_market_arrays(tables, 2, &(ReadOptions){.join = true}, &reading, &error), error);
    assert_string_equal(reading.markets->market, "BTC/USD");
    assert_int_equal(reading.markets->count, 4);
    assert_string_equal(reading.warnings[0], "BTC/USD, row 2: a price is empty or null (2 in all); the row is dropped");
    reading_destroy(&reading);
}

static void markets_may_stand_side_by_side(void **state) {
    (void)state;
    ArrayColumn columns[] = {{"Close", "A", (double[]){5, 6, 7}},
                             {"Close", "B", (double[]){NAN, 8, 9}},
                             {"Volume", "A", (double[]){1, 2, 3}},
                             {"Volume", "B", (double[]){NAN, 4, 5}}};
    ArrayTable table = closes("frame", (int64_t[]){0, DAY, 2 * DAY}, columns);
    table.column_count = COUNT_OF(columns);
    Reading reading;
    assert_ok(read_market_arrays(&table, 1, &(ReadOptions){0}, &reading, &error), error);
    const Bars *second = &reading.markets[1];
    assert_true(reading.market_count == 2 && reading.warning_count == 0 && strcmp(second->market, "B") == 0);
    assert_true(second->count == 2 && second->time[0] == DAY && second->close[0] == 8 && second->volume[1] == 5);
    reading_destroy(&reading);
}

static void assert_refused(ArrayTable table, const char *message) {
    Reading reading;
    assert_fails_with(read_market_arrays(&table, 1, &(ReadOptions){0}, &reading, &error), error, message);
    reading_destroy(&reading);
}

static void bad_arrays_are_refused(void **state) {
    (void)state;
    ArrayColumn column = {.name = "close", .values = (double[]){5, 6, 7}};
    assert_refused(closes("frame", (int64_t[]){0, NO_TIME, DAY}, &column), "row 2: the row has a price but no time");
    assert_refused(closes("frame", (int64_t[]){0, DAY, INT64_MAX}, &column), "row 3: the time is not within");
    assert_refused(closes("frame", NULL, &column), "lacks one of its arrays");
    assert_refused((ArrayTable){.name = "frame"}, "it has no rows");
    ArrayTable table = closes("frame", (int64_t[]){0, DAY, 2 * DAY}, &column);
    table.symbol_codes = (int32_t[]){0, 0, 1};
    table.symbols = (const char *[]){"A"};
    table.symbol_count = 1;
    assert_refused(table, "row 3: the symbol's code 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flawed_arrays_read_as_the_same_file_does),
        cmocka_unit_test(tables_act_as_files_and_count_rows_from_one),
        cmocka_unit_test(markets_may_stand_side_by_side),
        cmocka_unit_test(bad_arrays_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
