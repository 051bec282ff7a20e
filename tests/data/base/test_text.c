#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data/base/random.h"
#include "data/base/text.h"
#include "tests/support/check.h"

static void assert_appends(void (*append)(Buffer *, const char *), const char *text, const char *expected) {
    Buffer buffer = {0};
    append(&buffer, text);
    assert_string_equal(buffer.bytes, expected);
    buffer_destroy(&buffer);
}

static void control_codes_and_broken_utf8_are_spelled_out(void **state) {
    (void)state;
    assert_appends(append_for_terminal, "Société 日経", "Société 日経");
    assert_appends(append_for_terminal, "a\033[31m\r\n", "a\\x1b[31m\\x0d\\x0a");
    assert_appends(append_for_terminal, "\xc2\x9b\x9b\xc0\x9b\xe2\x80", "\\u009b\\x9b\\xc0\\x9b\\xe2\\x80");
    assert_int_equal(text_width("é日経"), 5);
}

static void csv_fields_are_quoted_and_formulas_disarmed(void **state) {
    (void)state;
    assert_appends(append_for_csv, "a,\"b\"", "\"a,\"\"b\"\"\"");
    assert_appends(append_for_csv, " @SUM(A1)", "' @SUM(A1)");
    assert_appends(append_for_csv, "-1+2", "'-1+2");
    assert_appends(append_for_csv, "-1.5e-07", "-1.5e-07");
}

static void shell_words_are_quoted_where_they_must_be(void **state) {
    (void)state;
    assert_appends(append_for_shell, "--fee=5%", "--fee=5%");
    assert_appends(append_for_shell, "it's $x", "'it'\\''s $x'");
    assert_appends(append_for_shell, "", "''");
}

static void any_double_reads_back_exactly(void **state) {
    (void)state;
    Random random = {1, 0};
    for (int i = 0; i < 5000; i++) {
        uint64_t bits = random_bits(&random);
        double value;
        memcpy(&value, &bits, sizeof value);
        ShortText digits = format_exact(value);
        assert_true(isnan(value) || strtod(digits.text, NULL) == value);
    }
}

static void amounts_are_short(void **state) {
    (void)state;
    const ShortText texts[] = {format_exact(0.0005), format_count(1234567),  format_size(999900),
                               format_duration(90),  format_percent(NAN, 1), format_percent(-0.1234, 1)};
    const char *expected[] = {"0.0005", "1,234,567", "1 MB", "1.5 min", "-", "-12.3%"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) assert_string_equal(texts[i].text, expected[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(control_codes_and_broken_utf8_are_spelled_out),
        cmocka_unit_test(csv_fields_are_quoted_and_formulas_disarmed),
        cmocka_unit_test(shell_words_are_quoted_where_they_must_be),
        cmocka_unit_test(any_double_reads_back_exactly),
        cmocka_unit_test(amounts_are_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
