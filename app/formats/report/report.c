#include "app/formats/report/report.h"

#include "app/core/strategy/strategy.h"
#include "app/core/strategy/wiring.h"
#include "app/formats/report/accounts.h"
#include "app/formats/report/chart.h"
#include "app/formats/report/repeat.h"
#include "app/formats/report/trades.h"
#include "app/workflow/settings/stored.h"
#include "storage/series.h"
#include "storage/validations.h"

enum { GENERATION_ROWS = 4000 };

static bool add_generation(void *chart, const ProgressRow *row, Error *error) {
    return chart_add(
        chart, (double[]){row->generation, row->best_fitness, row->mean_fitness, row->validation_fitness, row->species},
        error);
}

static bool put_generations(Json *json, Database *database, int64_t run_id, Error *error) {
    Chart chart = {.width = 5};
    bool ok = database_load_progress(database, run_id, add_generation, &chart, error);
    chart_put_json(json, "generations", &chart, GENERATION_ROWS);
    chart_destroy(&chart);
    return ok;
}

/* Its links are [source, weight], where the inputs are numbered first and the nodes after them. */
static void put_node(Json *json, const Wiring *wiring, uint32_t index) {
    const Row *node = &wiring->nodes[index];
    json_begin_object(json, NULL);
    if (index >= wiring->first_output) json_put_text(json, "output", DECISION_NAMES[index - wiring->first_output]);
    json_put_text(json, "activation", ACTIVATION_NAMES[node->activation]);
    json_put_text(json, "aggregation", AGGREGATION_NAMES[node->aggregation]);
    json_put_float(json, "bias", node->bias);
    json_begin_array(json, "links");
    for (uint32_t i = wiring->first_link[index]; i < wiring->first_link[index + 1]; i++) {
        Connection link = wiring->links[i];
        uint32_t source = is_input(link.source) ? 0 : wiring->input_count + link.source - FIRST_NODE_SOURCE;
        while (is_input(link.source) && wiring->inputs[source] != link.source) source++;
        json_begin_array(json, NULL);
        json_put_integer(json, NULL, source);
        put_rounded(json, link.weight);
        json_end_array(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static bool put_network(Json *json, const StoredRun *run, Error *error) {
    Strategy strategy;
    Wiring wiring = {0};
    bool ok = strategy_of_run(run, &strategy, error) && wiring_create(&wiring, &strategy.genome, error);
    json_begin_object(json, "network");
    json_begin_array(json, "inputs");
    for (uint32_t i = 0; ok && i < wiring.input_count; i++)
        json_put_text(json, NULL, input_name(&strategy.features, wiring.inputs[i]).text);
    json_end_array(json);
    json_begin_array(json, "nodes");
    for (uint32_t i = 0; ok && i < wiring.node_count; i++) put_node(json, &wiring, i);
    json_end_array(json);
    json_end_object(json);
    wiring_destroy(&wiring);
    strategy_destroy(&strategy);
    return ok;
}

static bool put_results(Json *json, Database *database, const StoredRun *run, const Rules *rules, Error *error) {
    StoredMarkets stored;
    bool ok = markets_load(database, run->id, true, &stored, error) &&
              accounts_put_json(json, "accounts", database, run->champion.id, &stored, rules, error) &&
              trades_put_json(json, "trades", database, run->champion.id, stored.count, error);
    stored_markets_destroy(&stored);
    return ok;
}

static bool put_origin(Json *json, const StoredRun *run, const Settings *settings, Error *error) {
    Buffer command = {0};
    append_repeating_command(&command, run, settings);
    bool ok = buffer_check(&command, error);
    if (ok) json_put_text(json, "command", command.bytes);
    json_put_text(json, "created", run->created);
    json_put_text(json, "version", run->origin.version);
    json_put_integer(json, "parent_run_id", run->origin.parent_id);
    json_put_integer(json, "fold", run->origin.fold);
    buffer_destroy(&command);
    return ok;
}

bool report_put_members(Json *json, Database *database, const StoredRun *run, Error *error) {
    Settings settings;
    int64_t walk_id;
    TRY(settings_parse_stored(run->origin.settings, &settings, error) && put_origin(json, run, &settings, error));
    TRY(put_generations(json, database, run->id, error));
    if (run->champion.id) TRY(put_network(json, run, error));
    if (stored_run_is_finished(run)) TRY(put_results(json, database, run, &settings.rules, error));
    TRY(database_find_judged_walk(database, run->id, &walk_id, error));
    return !walk_id || walk_curve_put_json(json, "walk", database, walk_id, error);
}
