#include "app/formats/report/report.h"

#include <inttypes.h>
#include <stdio.h>

#include "app/cli/commands/results.h"
#include "app/cli/commands/written.h"
#include "app/cli/output/console.h"

/* The page writes each figure as the terminal does, from the look of its zero. */
static void put_figure_looks(Json *json) {
    json_begin_array(json, "figures");
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        json_begin_object(json, NULL);
        json_put_text(json, "key", FIGURE_NAMES[figure]);
        json_put_text(json, "label", figure_label(figure));
        json_put_text(json, "zero", format_figure(&(Figures){{0}}, figure).text);
        json_end_object(json);
    }
    json_end_array(json);
}

static bool put_run(Json *json, Database *database, const StoredRun *run, Error *error) {
    if (!stored_run_is_finished(run))
        print_warning("run %" PRId64 " is %s, so the report has its search but no results", run->id, run->status);
    json_begin_object(json, NULL);
    json_begin_object(json, "run");
    TRY(run_put_members(json, database, run, error));
    json_end_object(json);
    put_figure_looks(json);
    TRY(report_put_members(json, database, run, error));
    json_end_object(json);
    return buffer_check(&json->text, error);
}

static bool gather(const Settings *settings, int64_t *run_id, Json *json, Error *error) {
    Database *database;
    StoredRun run = {0};
    TRY(database_open(settings->db, OPEN_READ, &database, error));
    bool ok = database_find_run(database, settings->run, run_id, error) &&
              database_load_run(database, *run_id, &run, error) && put_run(json, database, &run, error);
    stored_run_destroy(&run);
    database_close(database);
    return ok;
}

bool command_report(const Invocation *invocation, Error *error) {
    const Settings *settings = &invocation->settings;
    Json json = {0};
    Buffer page = {0};
    int64_t run_id = 0;
    char usual[64];
    bool ok = gather(settings, &run_id, &json, error) && report_write_page(json.text.bytes, &page, error);
    snprintf(usual, sizeof usual, "report-%" PRId64 ".html", run_id);
    ok = ok && write_result(*settings->output ? settings->output : usual, &page, run_id, settings, error);
    if (ok) print_note("Next: %s -o champion.json", hint_for("export", run_id, settings).text);
    buffer_destroy(&json.text);
    buffer_destroy(&page);
    return ok;
}
