#include "app/formats/json/results_json.h"
#include "app/formats/json/strategy_json.h"
#include "app/formats/json/verdict_json.h"
#include "app/formats/text/results_text.h"
#include "app/formats/text/verdict_text.h"
#include "app/workflow/backtest/backtest.h"
#include "data/times.h"

static void fill_trades(Frame *frame, const Replay *replay) {
    frame_add_columns(frame, "market|side|position|entry_time|entry_price|exit_time|exit_price|return|exit_reason");
    for (uint32_t m = 0; m < replay->markets->count; m++) {
        const Bars *bars = &replay->markets->bars[m];
        for (size_t i = 0; i < replay->parts[m].trade_count; i++) {
            const Trade *trade = &replay->parts[m].trades[i];
            frame_put_text(frame, bars->market);
            frame_put_text(frame, trade_side(trade));
            frame_put_number(frame, trade->position);
            frame_put_time(frame, bars->time[trade->entry_bar]);
            frame_put_number(frame, trade->entry_price);
            frame_put_time(frame, bars->time[trade->exit_bar]);
            frame_put_number(frame, trade->exit_price);
            frame_put_number(frame, trade->gain);
            frame_put_text(frame, EXIT_REASON_NAMES[trade->exit_reason]);
        }
    }
}

static void fill_equity(Frame *frame, const Comparison *comparison) {
    const Curve *curve = replay_curve(&comparison->own);
    int baselines = comparison->own.markets->count > 1 ? BASELINE_COUNT : 1;
    frame_add_columns(frame, "time|equity|net_exposure|gross_exposure");
    for (int baseline = 0; baseline < baselines; baseline++) frame_add_column(frame, BASELINE_KEYS[baseline]);
    for (uint32_t row = 0; row < curve->count; row++) {
        frame_put_time(frame, curve->time[row]);
        frame_put_number(frame, equity_value(curve->equity[row]));
        frame_put_number(frame, curve->position[row]);
        frame_put_number(frame, curve->gross[row]);
        for (int baseline = 0; baseline < baselines; baseline++)
            frame_put_number(frame, equity_value(replay_curve(&comparison->baselines[baseline])->equity[row]));
    }
}

/* As the view `targets` has them: a market's first bar, and each change. */
static void fill_targets(Frame *frame, const Markets *markets, const Targets *targets) {
    frame_add_columns(frame, "time|market|target");
    for (uint32_t m = 0; m < markets->count; m++) {
        Range range = targets->traded->ranges[m];
        const double *at_open = targets->markets[m].at_open;
        for (uint32_t i = 0; i < range.count; i++) {
            if (i > 0 && at_open[i + 1] == at_open[i]) continue;
            frame_put_time(frame, markets->bars[m].time[range.first + i]);
            frame_put_text(frame, markets->bars[m].market);
            frame_put_number(frame, at_open[i + 1]);
        }
    }
}

static void put_backtest(Json *json, const Backtest *backtest) {
    const Comparison *comparison = &backtest->comparison;
    const Markets *markets = &backtest->inputs.markets;
    Summary whole = comparison_summary(comparison, WHOLE_PORTFOLIO);
    if (!backtest->of_targets) {
        json_put_number(json, "run_id", backtest->source.run_id ? (double)backtest->source.run_id : NAN);
        json_put_integer(json, "overlapping_bars", backtest->seen_bars);
    }
    summary_put_members(json, &whole);
    verdict_put_members(json, &backtest->verdict);
    json_begin_array(json, "markets");
    for (uint32_t m = 0; m < markets->count; m++) {
        Summary own = comparison_summary(comparison, (int32_t)m);
        json_begin_object(json, NULL);
        json_put_text(json, "market", markets->bars[m].market);
        if (backtest->decisions.targets.separate || markets->count == 1) summary_put_members(json, &own);
        contribution_put_json(json, "contribution", replay_contribution(&comparison->own, m));
        json_end_object(json);
    }
    json_end_array(json);
}

static void page_trades(Page *page, const Replay *replay) {
    bool several = replay->markets->count > 1;
    Table table = {.alignment = several ? "lllrlrrl" : "llrlrrl"};
    if (several) table_add(&table, "market");
    table_add_each(&table, "side|entry|price|exit|price|return|reason");
    for (uint32_t m = 0; m < replay->markets->count; m++) {
        const Bars *bars = &replay->markets->bars[m];
        for (size_t i = 0; i < replay->parts[m].trade_count; i++) {
            const Trade *trade = &replay->parts[m].trades[i];
            char time[TIME_TEXT_SIZE];
            if (several) table_add(&table, bars->market);
            table_add(&table, trade_side(trade));
            table_add(&table, time_format(bars->time[trade->entry_bar], time));
            table_addf(&table, "%.8g", trade->entry_price);
            table_add(&table, time_format(bars->time[trade->exit_bar], time));
            table_addf(&table, "%.8g", trade->exit_price);
            table_add(&table, format_percent(trade->gain, 2).text);
            table_add(&table, EXIT_REASON_NAMES[trade->exit_reason]);
        }
    }
    page_blank_line(page);
    page_table(page, &table);
}

static void page_summary(Page *page, const Backtest *backtest, const char *title, int32_t market) {
    Summary summary = comparison_summary(&backtest->comparison, market);
    char first[TIME_TEXT_SIZE], last[TIME_TEXT_SIZE];
    if (!summary.exists) return;
    if (market != WHOLE_PORTFOLIO) page_blank_line(page);
    page_styled(page, STYLE_BOLD, "%s: %s bars from %s to %s", title, format_figure(&summary.figures, FIGURE_BARS).text,
                time_format(summary.first_time, first), time_format(summary.last_time, last));
    page_figures(page, backtest->of_targets ? "targets" : run_strategy_label(&backtest->source).text, &summary);
}

static void page_each_market(Page *page, const Backtest *backtest) {
    const Markets *markets = &backtest->inputs.markets;
    if (backtest->decisions.targets.separate) {
        for (uint32_t m = 0; m < markets->count; m++) page_summary(page, backtest, markets->bars[m].market, (int32_t)m);
        return;
    }
    Table table = table_of_contributions();
    for (uint32_t m = 0; m < markets->count; m++)
        table_add_contribution(&table, markets->bars[m].market, replay_contribution(&backtest->comparison.own, m));
    page_blank_line(page);
    page_table(page, &table);
}

static void page_backtest(Page *page, const Backtest *backtest, const Settings *settings) {
    const Markets *markets = &backtest->inputs.markets;
    page_summary(page, backtest, markets->count == 1 ? markets->bars->market : "portfolio", WHOLE_PORTFOLIO);
    if (markets->count > 1 && settings->each_market) page_each_market(page, backtest);
    if (settings->trades) page_trades(page, &backtest->comparison.own);
    if (settings->no_verdict) return;
    page_verdict(page, "Verdict", &backtest->verdict);
    page_evidence(page, &backtest->verdict);
}

bool describe_backtest(Task *task, const Backtest *backtest, Error *error) {
    const Settings *settings = &task->settings;
    put_backtest(&task->json, backtest);
    page_backtest(&task->page, backtest, settings);
    if (task->wants_frames || settings->json) {
        Frame *trades = task_add_frame(task, "trades");
        fill_trades(trades, &backtest->comparison.own);
        task->list_key = "trade_list";
        task->list = trades;
    }
    if (task->wants_frames && !backtest->of_targets)
        fill_targets(task_add_frame(task, "targets"), &backtest->inputs.markets, &backtest->decisions.targets);
    if (!task->wants_frames && !*settings->output) return true;
    Frame *equity = task_add_frame(task, "equity");
    Buffer text = {0};
    fill_equity(equity, &backtest->comparison);
    if (*settings->output) frame_write_csv(equity, &text);
    bool ok = !*settings->output || task_write_file(task, settings->output, &text, error);
    buffer_destroy(&text);
    return ok;
}
