/* Blocks that threads read ahead give what one pass over the file does. */
#include "data/base/buffer.h"
#include "data/base/memory.h"
#include "data/base/random.h"
#include "tests/data/reader/files.h"

enum { FILES = 400, ROWS = 150, FIRST_ODD_ROW = 20 };

static const char *const ODD_ROWS[] = {"",
                                       ";;",
                                       "a note",
                                       "time;symbol;close;x",
                                       "Total;;12;3",
                                       "2021-01-20;A",
                                       "2021-01-21;A;null;1",
                                       "2021-01-22;;5,5;1",
                                       "13/01/2021;B;7;1",
                                       "01/13/2021;B;7;1",
                                       "02/01/49;C;7;1",
                                       "02/01/50;C;7;1",
                                       "2021-01-23;A;1.234;1",
                                       "2021-01-24;A;1.5;\"",
                                       "1611446400000;A;5;1",
                                       "86400;A;5;1"};

static Buffer random_file(Random *random) {
    static const char *const ENDINGS[] = {"\n", "\r\n", "\r"};
    const char *ending = ENDINGS[random_below(random, COUNT_OF(ENDINGS))];
    uint32_t style = random_below(random, 3), odd_rows = random_below(random, 8);
    Buffer text = {0};
    buffer_printf(&text, "time;symbol;close;x%s", ending);
    for (int row = 0; row < ROWS; row++) {
        while (row > FIRST_ODD_ROW && random_below(random, ROWS) < odd_rows)
            buffer_printf(&text, "%s%s", ODD_ROWS[random_below(random, COUNT_OF(ODD_ROWS))], ending);
        if (style == 0) buffer_printf(&text, "2021-01-%02d %02d:00", 1 + row / 10, row % 10);
        if (style == 1) buffer_printf(&text, "%02d/01/2021 %02d:00", 1 + row / 10, row % 10);
        if (style == 2) buffer_printf(&text, "%d", 1600000000 + 3600 * row);
        buffer_printf(&text, ";%s;%u;%u%s", (const char *[]){"A", "B", ""}[random_below(random, 3)],
                      100 + random_below(random, 9), random_below(random, 9), ending);
    }
    return text;
}

static void results_and_errors_do_not_depend_on_the_blocks(void **state) {
    (void)state;
    Random random = {.key = 1};
    int read = 0, refused = 0;
    for (int i = 0; i < FILES; i++) {
        Buffer text = random_file(&random);
        Reading whole, parts;
        Error error, other_error;
        bool ok = read_text(text.bytes, (ReadOptions){0}, &whole, &error);
        assert_int_equal(
            read_text(text.bytes, (ReadOptions){.block_size = 1 + random_below(&random, 99)}, &parts, &other_error),
            ok);
        *(ok ? &read : &refused) += 1;
        if (ok) {
            assert_same_markets(&whole, &parts);
            assert_int_equal(whole.files->line_count, parts.files->line_count);
            assert_int_equal(whole.warning_count, parts.warning_count);
            for (uint32_t w = 0; w < whole.warning_count; w++)
                assert_string_equal(whole.warnings[w], parts.warnings[w]);
        } else {
            assert_string_equal(error.message, other_error.message);
        }
        reading_destroy(&whole);
        reading_destroy(&parts);
        buffer_destroy(&text);
    }
    assert_true(read > FILES / 5 && refused > FILES / 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(results_and_errors_do_not_depend_on_the_blocks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
