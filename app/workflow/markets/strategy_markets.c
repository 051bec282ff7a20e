#include "app/workflow/markets/strategy_markets.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "app/core/strategy/decisions.h"
#include "app/formats/json/strategy_json.h"
#include "app/workflow/markets/carried_settings.h"
#include "app/workflow/markets/costs.h"
#include "app/workflow/markets/market_warnings.h"
#include "app/workflow/markets/task_markets.h"
#include "app/workflow/records/stored_strategy.h"
#include "app/workflow/settings/stored.h"
#include "data/base/memory.h"

/* A fold is younger than its parent, so the first run is no fold. */
static bool check_only_run(Database *database, int64_t latest, Error *error) {
    int64_t first = 0;
    TRY(database_next_run(database, &first, error));
    return first == latest || FAIL_USAGE(error, "there are several runs; choose one with `run`, so that an experiment "
                                                "never replaces a live model. `runs` lists them");
}

static bool load_from_database(Task *task, DefaultRun default_run, RunStrategy *source, Error *error) {
    const Settings *settings = &task->settings;
    Database *database;
    StoredRun run = {0};
    Settings trained;
    int64_t run_id;
    TRY(database_open(settings->db, OPEN_READ, &database, error));
    bool ok = database_find_run(database, settings->run, &run_id, error) &&
              (*settings->run || default_run == LATEST_RUN || check_only_run(database, run_id, error)) &&
              database_load_run(database, run_id, &run, error) && run_check_has_champion(&run, error) &&
              run_strategy_load(database, &run, source, error) &&
              settings_parse_stored(run.origin.settings, &trained, error);
    if (ok && !stored_run_is_finished(&run))
        task_warn(task, "run %" PRId64 " is %s; this is its champion so far", run.id, run.status);
    if (ok && !source->strategy.knows_its_reading && reads_prices(task))
        warn_of_released_reading(task, run.id, &trained);
    stored_run_destroy(&run);
    database_close(database);
    return ok;
}

const char *strategy_file(const Settings *settings) {
    if (*settings->strategy) return settings->strategy;
    return database_file_kind(settings->db) == FILE_IS_JSON ? settings->db : NULL;
}

bool load_strategy(Task *task, DefaultRun default_run, RunStrategy *source, Error *error) {
    const char *path = strategy_file(&task->settings);
    *source = (RunStrategy){0};
    if (path && *task->settings.run) return FAIL_USAGE(error, "%s holds one strategy, so `run` does not apply", path);
    TRY(path ? strategy_file_read(path, source, error) : load_from_database(task, default_run, source, error));
    return !reads_prices(task) || apply_carried_settings(task, source, error);
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Of the strategy's symbols, the traded ones and the inputs are each sorted. */
static char **find_symbol(char **sorted, const Strategy *strategy, const char *name) {
    char **found = bsearch(&name, sorted, strategy->symbol_count, sizeof *sorted, compare_texts);
    return found
               ? found
               : bsearch(&name, sorted + strategy->symbol_count, strategy->input_count, sizeof *sorted, compare_texts);
}

/* A lone traded market may go by any name, as that of its file does. */
static bool keep_own_markets(Task *task, const Strategy *strategy, Reading *reading, char **sorted, bool *present,
                             Error *error) {
    uint32_t kept = 0, traded = 0, count = strategy->symbol_count + strategy->input_count;
    memcpy(sorted, strategy->symbols, count * sizeof *sorted);
    qsort(sorted, strategy->symbol_count, sizeof *sorted, compare_texts);
    qsort(sorted + strategy->symbol_count, strategy->input_count, sizeof *sorted, compare_texts);
    for (uint32_t m = 0; m < reading->market_count; m++) traded += !reading->markets[m].is_input;
    for (Bars *bars = reading->markets; bars < reading->markets + reading->market_count; bars++) {
        char **own = find_symbol(sorted, strategy, bars->market);
        if (!own && !bars->is_input && traded == 1 && strategy->symbol_count == 1) own = sorted;
        if (own) present[own - sorted] = true;
        if (own || *task->settings.symbols) {
            reading->markets[kept++] = *bars;
            continue;
        }
        task_warn(task, "%s is not among the strategy's markets, and is left out; name it in `symbols` to trade it",
                  bars->market);
        bars_destroy(bars);
    }
    reading->market_count = kept;
    for (uint32_t i = 0, missing = 0; i < count && !*task->settings.symbols; i++) {
        if (present[i]) continue;
        for (uint32_t later = i; later < count; later++) missing += !present[later];
        return FAIL(error,
                    "the prices lack %u of the strategy's %u markets, such as %s. It reads across markets, so every "
                    "target would change; add them, or name those to trade in `symbols`",
                    missing, count, sorted[i]);
    }
    return true;
}

static bool match_markets(Task *task, const Strategy *strategy, Reading *reading, Error *error) {
    uint32_t count = strategy->symbol_count + strategy->input_count;
    char **sorted = NULL;
    bool *present = NULL;
    bool ok = ALLOCATE(sorted, count, error) && ALLOCATE(present, count, error) &&
              keep_own_markets(task, strategy, reading, sorted, present, error);
    memory_free(sorted);
    memory_free(present);
    return ok;
}

bool read_strategy_markets(Task *task, Strategy *strategy, Reading *reading, Error *error) {
    bool is_committee = strategy->model == MODEL_COMMITTEE, predicts = strcmp(task->command, "predict") == 0;
    TRY(read_task_markets(task, is_committee ? BY_SYMBOL : AS_READ, predicts, reading, error));
    if (strategy_reads_across(strategy)) TRY(match_markets(task, strategy, reading, error));
    for (const Bars *bars = reading->markets; bars < reading->markets + reading->market_count; bars++)
        if (!bars->is_input)
            warn_of_bar_size(task, bars, strategy->bar_size, is_committee ? "the committee's" : "the champion's");
    return read_costs(task, reading, &strategy->terms.by_symbol, error);
}

bool strategy_inputs_create(StrategyInputs *inputs, const Strategy *strategy, const Reading *reading, Error *error) {
    *inputs = (StrategyInputs){0};
    TRY(markets_create(&inputs->markets, reading->markets, reading->market_count, &strategy->terms, error) &&
        strategy_features(&inputs->tables, strategy, &inputs->markets, error));
    scaling_apply(&strategy->scaling, &inputs->tables);
    return true;
}

void strategy_inputs_destroy(StrategyInputs *inputs) {
    feature_tables_destroy(&inputs->tables);
    markets_destroy(&inputs->markets);
}
