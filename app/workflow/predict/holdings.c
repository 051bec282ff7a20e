#include "app/workflow/predict/holdings.h"

#include "data/base/memory.h"
#include "data/reader/symbol_table.h"

static const SymbolColumn UNITS = {"units", -1e18, 1e18, true};

static bool copy_arrays(const HeldUnits *held, SymbolTable *table, Error *error) {
    TRY(ALLOCATE(table->rows, held->count, error));
    for (uint32_t i = 0; i < held->count; i++) {
        SymbolRow *row = &table->rows[table->row_count++];
        if (!(fabs(held->units[i]) <= UNITS.most))
            return FAIL(error, "`holdings`: the units of %s are not a number", held->symbols[i]);
        TRY((row->symbol = memory_copy_text(held->symbols[i], error)) && ALLOCATE(row->values, 1, error));
        *row->values = held->units[i];
    }
    return true;
}

static bool place_rows(Task *task, const SymbolTable *table, const uint32_t *markets_of_rows,
                       const Prediction *predictions, Order *orders, Error *error) {
    for (size_t i = 0; i < table->row_count; i++) {
        const SymbolRow *row = &table->rows[i];
        uint32_t m = markets_of_rows[i];
        if (*row->values == 0) continue;
        if (m == NO_MARKET || !predictions[m].exists)
            task_warn(task, "the holding of %.10g in %s is left alone, since the strategy has no target for it",
                      *row->values, row->symbol);
        else if (orders[m].held != 0)
            return FAIL(error, "`holdings` gives %s twice", row->symbol);
        else
            orders[m].held = *row->values;
    }
    return true;
}

bool read_holdings(Task *task, const Markets *markets, const Prediction *predictions, Order *orders, Error *error) {
    SymbolTable table = {0};
    uint32_t *markets_of_rows = NULL;
    if (!task->held && !*task->settings.holdings) return true;
    bool ok = (task->held ? copy_arrays(task->held, &table, error)
                          : read_symbol_table(task->settings.holdings, &UNITS, 1, &table, error)) &&
              ALLOCATE(markets_of_rows, table.row_count, error) &&
              symbol_table_match(&table, markets->bars, markets->count, markets_of_rows, error) &&
              place_rows(task, &table, markets_of_rows, predictions, orders, error);
    memory_free(markets_of_rows);
    symbol_table_destroy(&table);
    return ok;
}
