#include "app/workflow/report/backtest_report.h"

#include "app/formats/json/strategy_json.h"
#include "app/formats/json/verdict_json.h"
#include "app/formats/report/report.h"
#include "app/workflow/report/report_texts.h"

static void put_origin(Json *json, const Task *task, const BacktestOutcome *outcome) {
    const RunStrategy *source = outcome->source;
    json_put_text(json, "model", source ? MODEL_NAMES[source->strategy.model] : "targets");
    json_put_text(json, "backtest_of", source ? run_strategy_label(source).text : "the given targets");
    json_put_text(json, "command", task->description);
    json_put_text(json, "version", EVOTRADE_VERSION);
    json_begin_object(json, "run");
    json_put_text(json, "name", source && *source->run_name ? source->run_name : NULL);
    if (outcome->verdict) verdict_put_members(json, outcome->verdict);
    json_end_object(json);
    json_begin_array(json, "warnings");
    for (size_t i = 0; i < task->warnings.count; i++) json_put_text(json, NULL, warning_text(&task->warnings, i));
    json_end_array(json);
}

static bool make_page(const Task *task, const BacktestOutcome *outcome, Buffer *page, Error *error) {
    const Comparison *comparison = outcome->comparison;
    ReportPeriod period = {.name = "backtest",
                           .summary = comparison_summary(comparison, WHOLE_PORTFOLIO),
                           .ranges = outcome->targets->traded->ranges,
                           .targets = outcome->targets,
                           .comparison = comparison};
    ReportResults results = {comparison->own.markets, 1, &period};
    Json json = {0};
    if (!period.summary.exists) return FAIL(error, "a report needs two bars or more");
    json_begin_object(&json, NULL);
    put_origin(&json, task, outcome);
    respell_texts(task, &json);
    report_put_terms(&json, outcome->terms, results.markets);
    bool ok = track_of_comparison(&period.track, comparison, error) && report_put_results(&json, &results, error) &&
              (!outcome->source || report_put_strategy(&json, &outcome->source->strategy, error)) &&
              report_write_page(&json, page, error);
    track_destroy(&period.track);
    json_destroy(&json);
    return ok;
}

bool write_backtest_report(Task *task, const BacktestOutcome *outcome, Error *error) {
    Buffer page = {0};
    bool ok = make_page(task, outcome, &page, error) && task_write_file(task, task->settings.report, &page, error);
    buffer_destroy(&page);
    return ok;
}
