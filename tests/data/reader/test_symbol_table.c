#include <float.h>
#include <math.h>

#include "data/base/memory.h"
#include "data/reader/symbol_table.h"
#include "tests/data/reader/files.h"

static const SymbolColumn COSTS[] = {
    {"fee", 0, 0.5, false}, {"carry-long", -1, 1, false}, {"lot", DBL_MIN, 1e9, false}};
static const SymbolColumn UNITS = {"units", -1e18, 1e18, true};

static Error error;

static void it_reads_as_people_save_it(void **state) {
    (void)state;
    static const char *const FORMS[] = {
        "symbol,fee,lot\nNA,0.0005,\n007,,1000\n",
        ("\ufeffCosts, 2024\r\n\r\n\"Lot\",\"Ticker\",\"Fee\",\"Carry "
         "Long\"\r\n,NA,5bp,n/a\r\n,,,\r\n\"1,000\",007,,\r\n"),
        "# from the broker\nSymbol;Fee;Lot;\rNA;0,05 %;-;\r007;;1.000;",
        ",fee,carry_long,lot\nNA,5e-4,NaN\n007,,,1000.0\n",
        "\tsymbol\tfee\tlot\n0\tNA\t5 bps\n1\t007\t\t1000\n",
    };
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        SymbolTable table;
        assert_ok(read_symbol_table(file_of(FORMS[i]), COSTS, COUNT_OF(COSTS), &table, &error), error);
        assert_int_equal(table.row_count, 2);
        const double *first = table.rows[0].values, *second = table.rows[1].values;
        assert_true(first[0] == 0.0005 && isnan(first[1]) && isnan(first[2]) && isnan(second[0]) && second[2] == 1000);
        uint32_t found[2];
        assert_ok(symbol_table_match(&table, (Bars[]){{.market = "X"}, {.market = "007.csv.gz"}}, 2, found, &error),
                  error);
        assert_true(found[0] == NO_MARKET && found[1] == 1);
        symbol_table_destroy(&table);
    }
}

static void a_mistake_is_named_with_its_line(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"symbol,fees\nA,1\n",
         "line 1: the column \"fees\" is unknown; the columns can be symbol, fee, carry-long, lot"},
        {"symbol,fee,Fee\n", "line 1: the column \"Fee\" repeats"},
        {"fee,lot\n0,1\n", "line 1: there is no column \"symbol\""},
        {"A,0.1\n", "no header"},
        {"symbol,fee\nA,0\nB,0\nA,0\n", "line 4: A is repeated from line 2"},
        {"symbol,fee\nA,cheap\n", "line 2: cannot read the fee \"cheap\""},
        {"symbol,fee\nA,#DIV/0!\n", "line 2: cannot read the fee"},
        {"symbol,fee\nA,5\n", "line 2: the fee 5 is above 0.5"},
        {"symbol,lot\nA,0\n", "line 2: the lot 0 is not above zero"},
        {"symbol,fee\nA,0,05\n", "line 2: the row has 3 cells"},
        {"symbol;lot\nA;1.000\n", "line 2: the lot \"1.000\" is ambiguous"},
        {"symbol,fee\n,0\n", "line 2: the symbol is missing"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        SymbolTable table;
        assert_fails_with(read_symbol_table(file_of(CASES[i][0]), COSTS, COUNT_OF(COSTS), &table, &error), error,
                          CASES[i][1]);
        symbol_table_destroy(&table);
    }
}

static void a_required_value_must_be_there_if_the_row_is(void **state) {
    (void)state;
    SymbolTable table;
    assert_ok(read_symbol_table(file_of("symbol,units\n"), &UNITS, 1, &table, &error), error);
    assert_int_equal(table.row_count, 0);
    symbol_table_destroy(&table);
    assert_fails_with(read_symbol_table(file_of("symbol,units\nA,(3)\nB,\n"), &UNITS, 1, &table, &error), error,
                      "line 3: the value of units is missing");
    symbol_table_destroy(&table);
}

static void other_columns_are_ignored_where_none_is_optional(void **state) {
    (void)state;
    SymbolTable table;
    assert_ok(read_symbol_table(file_of("account,symbol,price,units\nU1,A,9.5,-3\n"), &UNITS, 1, &table, &error),
              error);
    assert_true(table.row_count == 1 && table.rows->values[0] == -3);
    assert_string_equal(table.rows->symbol, "A");
    symbol_table_destroy(&table);
    assert_fails_with(read_symbol_table(file_of("symbol,unit\nA,3\n"), &UNITS, 1, &table, &error), error,
                      "line 1: there is no column \"units\"");
    symbol_table_destroy(&table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_reads_as_people_save_it),
        cmocka_unit_test(a_mistake_is_named_with_its_line),
        cmocka_unit_test(a_required_value_must_be_there_if_the_row_is),
        cmocka_unit_test(other_columns_are_ignored_where_none_is_optional),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
