/* runs and show. */
#include <inttypes.h>

#include "app/cli/commands/hints.h"
#include "app/cli/commands/results.h"
#include "app/cli/output/console.h"
#include "app/cli/output/table.h"
#include "app/core/verdict/stored.h"
#include "app/workflow/settings/stored.h"
#include "app/workflow/training/stored_markets.h"
#include "app/workflow/training/stored_results.h"
#include "data/base/memory.h"

bool command_show(const Invocation *invocation, Error *error) {
    const Settings *settings = &invocation->settings;
    Database *database;
    int64_t run_id;
    TRY(database_open(settings->db, OPEN_READ, &database, error));
    bool ok =
        database_find_run(database, settings->run, &run_id, error) && print_run(database, run_id, settings, error);
    database_close(database);
    return ok;
}

/* The settings that set a run apart: those that are not the defaults. */
static void append_changes(Buffer *text, const Settings *settings) {
    Settings defaults;
    settings_set_defaults(&defaults);
    buffer_append_text(text, "");
    for (const Setting *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        if (setting->keeping != STORED || setting_equal(setting, settings, &defaults)) continue;
        buffer_printf(text, "%s=", setting->name);
        setting_format(setting, settings, text);
        buffer_append_text(text, " ");
    }
}

static bool add_row(Table *table, Database *database, const StoredRun *run, Error *error) {
    StoredMarkets markets;
    Settings settings;
    Summary summary;
    Verdict verdict;
    Buffer changes = {0};
    table_addf(table, "%" PRId64, run->id);
    if (run->origin.parent_id)
        table_addf(table, "fold %u of run %" PRId64, run->origin.fold, run->origin.parent_id);
    else
        table_add(table, *run->origin.name ? run->origin.name : "-");
    table_add(table, run->status);
    bool ok = markets_load(database, run->id, false, &markets, error);
    if (ok && markets.count == 1) table_add(table, markets.markets[0].market);
    if (ok && markets.count > 1) table_addf(table, "%s +%u", markets.markets[0].market, markets.count - 1);
    stored_markets_destroy(&markets);
    TRY(ok && settings_parse_stored(run->origin.settings, &settings, error));
    table_addf(table, "%u", run->generations);
    for (Period period = 0; period < PERIOD_COUNT; period++) {
        TRY(headline_load(database, run, period, &summary, error));
        table_add(table, format_figure(&summary.figures, FIGURE_SHARPE).text);
    }
    table_add(table, format_figure(&summary.figures, FIGURE_TOTAL_RETURN).text);
    TRY(verdict_of_run(database, run->id, &verdict, error));
    table_add(table, FINDING_NAMES[verdict.finding]);
    append_changes(&changes, &settings);
    ok = buffer_check(&changes, error);
    if (ok) table_add(table, changes.bytes);
    buffer_destroy(&changes);
    return ok;
}

static bool add_object(Json *json, Database *database, const StoredRun *run, Error *error) {
    json_begin_object(json, NULL);
    TRY(run_put_members(json, database, run, error));
    json_put_text(json, "created", run->created);
    json_end_object(json);
    return true;
}

static bool list_runs(Database *database, bool as_json, Error *error) {
    Table table = {.alignment = "rlllrrrrrll"};
    Json json = JSON_INDENTED;
    table_add_each(&table,
                   "run|name|status|market|generations|Sharpe: train|validation|test|test return|verdict|settings");
    json_begin_array(&json, NULL);
    int64_t run_id = 0;
    bool ok = database_next_run(database, &run_id, error);
    while (ok && run_id) {
        StoredRun run;
        ok = database_load_run(database, run_id, &run, error) &&
             (as_json ? add_object(&json, database, &run, error) : add_row(&table, database, &run, error)) &&
             database_next_run(database, &run_id, error);
        stored_run_destroy(&run);
    }
    json_end_array(&json);
    ok = ok && (as_json ? json_print(&json, error) : table_print(&table, error));
    buffer_destroy(&json.text);
    buffer_destroy(&table.cells);
    return ok;
}

static bool delete_run(Database *database, const Settings *settings, Error *error) {
    int64_t run_id;
    TRY(database_find_run(database, settings->delete_run, &run_id, error));
    TRY(database_begin(database, error) && database_end(database, database_delete_run(database, run_id, error), error));
    TRY(database_recover_space(database, error));
    if (!settings->json) {
        print_line("Deleted run %" PRId64 ". Its looks at the test period still count.", run_id);
        return true;
    }
    Json json = JSON_INDENTED;
    json_begin_object(&json, NULL);
    json_put_integer(&json, "deleted_run_id", run_id);
    json_end_object(&json);
    return json_print(&json, error);
}

bool command_runs(const Invocation *invocation, Error *error) {
    const Settings *settings = &invocation->settings;
    bool deleting = *settings->delete_run;
    Database *database;
    TRY(database_open(settings->db, deleting ? OPEN_WRITE : OPEN_READ, &database, error));
    bool ok = deleting ? delete_run(database, settings, error) : list_runs(database, settings->json, error);
    int64_t latest;
    Error no_runs;
    if (ok && !settings->json && database_find_run(database, "", &latest, &no_runs))
        print_note("Next: %s", hint_for("show", latest, settings).text);
    database_close(database);
    return ok;
}
