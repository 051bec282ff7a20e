#include "app/core/trading/terms.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data/base/memory.h"

#define TERM_NAME(constant, column, least, most) column,
#define TERM_RANGE(constant, column, least, most) {least, most},
const char *const TERM_NAMES[TERM_COUNT] = {SYMBOL_TERMS(TERM_NAME)};
const double TERM_RANGES[TERM_COUNT][2] = {SYMBOL_TERMS(TERM_RANGE)};

bool cost_table_add(CostTable *table, const char *symbol, const double *terms, Error *error) {
    TRY(RESERVE(table->rows, table->capacity, table->count + 1, error));
    SymbolTerms *row = &table->rows[table->count];
    TRY(row->symbol = memory_copy_text(symbol, error));
    memcpy(row->of, terms, sizeof row->of);
    table->count++;
    return true;
}

static int compare_symbols(const void *left, const void *right) {
    return strcmp(((const SymbolTerms *)left)->symbol, ((const SymbolTerms *)right)->symbol);
}

void cost_table_sort(CostTable *table) {
    if (table->count) qsort(table->rows, table->count, sizeof *table->rows, compare_symbols);
}

bool cost_table_copy(CostTable *copy, const CostTable *table, Error *error) {
    *copy = (CostTable){0};
    for (uint32_t i = 0; i < table->count; i++)
        TRY(cost_table_add(copy, table->rows[i].symbol, table->rows[i].of, error));
    return true;
}

void cost_table_destroy(CostTable *table) {
    for (uint32_t i = 0; i < table->count; i++) memory_free(table->rows[i].symbol);
    memory_free(table->rows);
    *table = (CostTable){0};
}

const SymbolTerms *cost_table_find(const CostTable *table, const char *symbol) {
    SymbolTerms wanted = {.symbol = (char *)symbol};
    return table->count ? bsearch(&wanted, table->rows, table->count, sizeof wanted, compare_symbols) : NULL;
}

double cost_table_term(const CostTable *table, const char *symbol, SymbolTerm term, double otherwise) {
    const SymbolTerms *row = cost_table_find(table, symbol);
    return row && !isnan(row->of[term]) ? row->of[term] : otherwise;
}

Rules rules_for_symbol(const TradingTerms *terms, const char *symbol) {
    Rules rules = terms->rules;
    Costs *costs = &rules.costs;
    double *fields[] = {[TERM_FEE] = &costs->fee,
                        [TERM_SLIPPAGE] = &costs->slippage,
                        [TERM_CARRY_LONG] = &costs->carry_long,
                        [TERM_CARRY_SHORT] = &costs->carry_short,
                        [TERM_POINT] = &costs->point};
    for (SymbolTerm term = 0; term < COUNT_OF(fields); term++)
        *fields[term] = cost_table_term(&terms->by_symbol, symbol, term, *fields[term]);
    return rules;
}
