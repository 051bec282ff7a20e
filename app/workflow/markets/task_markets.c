#include "app/workflow/markets/task_markets.h"

#include <string.h>

#include "data/base/memory.h"
#include "data/reader/reader.h"
#include "data/timeline.h"

void warn_of_reader_flaw(Task *task, Flaw kind, const char *text) {
    static const char KINDS[FLAW_COUNT] = {0};
    task_warn_of_kind(task, &KINDS[kind], text);
}

static bool put_in_order(Reading *reading, MarketOrder order, Error *error) {
    uint32_t count = reading->market_count, *seats = NULL, next = 0;
    Bars *seated = NULL;
    bool ok = ALLOCATE(seats, count, error) && ALLOCATE(seated, count, error) &&
              (order == AS_READ || seat_by_symbol(reading->markets, count, seats, error));
    for (uint32_t m = 0; ok && m < count; m++) seated[order == AS_READ ? m : seats[m]] = reading->markets[m];
    for (int inputs = 0; ok && inputs < 2; inputs++)
        for (uint32_t m = 0; m < count; m++)
            if (seated[m].is_input == inputs) reading->markets[next++] = seated[m];
    memory_free(seats);
    memory_free(seated);
    return ok;
}

bool read_task_markets(Task *task, MarketOrder order, bool allow_breaks, Reading *reading, Error *error) {
    ReadOptions options = settings_read_options(&task->settings);
    options.allow_breaks = allow_breaks;
    *reading = (Reading){0};
    if ((task->argument_count > 0) == (task->price_table_count > 0))
        return FAIL_USAGE(error, "%s needs prices: either files or arrays", task->command);
    bool ok = task->argument_count
                  ? read_markets(task->arguments, task->argument_count, &options, reading, error)
                  : read_market_arrays(task->price_tables, task->price_table_count, &options, reading, error);
    for (uint32_t i = 0; i < reading->warning_count; i++)
        warn_of_reader_flaw(task, reading->warning_kinds[i], reading->warnings[i]);
    return ok && put_in_order(reading, order, error);
}
