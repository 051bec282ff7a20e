/* A small table with a row for each symbol, such as one of costs or of holdings. */
#pragma once

#include <stddef.h>

#include "data/bars.h"

/* A column that the table may have. Its name matches in any letter case and punctuation. */
typedef struct {
    const char *name;
    double least, most; /* both allowed; make `least` DBL_MIN for a value that must be above zero */
    bool is_required;   /* the column must be there, and filled in every row */
} SymbolColumn;

typedef struct {
    char *symbol;
    uint32_t line;
    double *values; /* one for each of the caller's columns, in their order; NaN where it is not given */
} SymbolRow;

typedef struct {
    size_t row_count, capacity;
    SymbolRow *rows; /* each has a symbol of its own */
} SymbolTable;

/* Reads any encoding, separator and number that a file of prices may have, such as 5bp. Titles above the header, empty
 * rows and lines that start with # are skipped. There may be no rows. Errors give the file, line and cause.
 * The caller destroys `table`, after a failure too. */
MUST_CHECK bool read_symbol_table(const char *path, const SymbolColumn *columns, uint32_t column_count,
                                  SymbolTable *table, Error *error);
void symbol_table_destroy(SymbolTable *table);

#define NO_MARKET UINT32_MAX

/* Gives each row's market, or NO_MARKET, in markets_of_rows[row_count]. One that is named after a file, as SPY.csv is,
 * also answers to SPY. */
MUST_CHECK bool symbol_table_match(const SymbolTable *table, const Bars *markets, uint32_t market_count,
                                   uint32_t *markets_of_rows, Error *error);
