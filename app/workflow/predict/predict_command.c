/* `predict`: what to hold after the last closed bar, and the orders that lead there. */
#include <string.h>
#include <time.h>

#include "app/core/prediction/freshness.h"
#include "app/formats/json/prediction_json.h"
#include "app/formats/json/strategy_json.h"
#include "app/formats/text/prediction_text.h"
#include "app/workflow/markets/strategy_markets.h"
#include "app/workflow/predict/holdings.h"
#include "app/workflow/predict/staleness.h"
#include "data/base/memory.h"
#include "data/times.h"

typedef struct {
    Task *task;
    int64_t since, now;
    RunStrategy source;
    Reading reading;
    StrategyInputs inputs;
    Prediction *predictions;
    Order *orders;
    bool stale;
} Predicting;

/* Leaves `value` alone where the setting was not given. */
static bool read_time(const char *name, const char *text, int64_t *value, Error *error) {
    if (!*text || time_parse(text, value)) return true;
    return FAIL_USAGE(error, "`%s`: \"%s\" is not a time such as 2024-01-31 or 2024-01-31T14:30:00Z", name, text);
}

static bool read_settings(Predicting *work, Error *error) {
    const Settings *settings = &work->task->settings;
    work->since = NO_TIME;
    work->now = (int64_t)time(NULL) * MICROSECONDS_A_SECOND;
    if ((work->task->held || *settings->holdings) && settings->capital == 0)
        return FAIL_USAGE(error, "`holdings` needs `capital`, the account's whole equity, to size the orders");
    if (settings->csv && settings->json) return FAIL_USAGE(error, "choose one of `csv` and `json`");
    return read_time("since", settings->since, &work->since, error) &&
           (strcmp(settings->as_of, "now") == 0 || read_time("as-of", settings->as_of, &work->now, error));
}

static void drop_open_bars(const Predicting *work, Bars *bars) {
    char time[TIME_TEXT_SIZE];
    uint32_t closed = bars_closed_at(bars, *work->task->settings.as_of ? work->now : INT64_MAX - 1);
    if (closed < bars->count) {
        task_note(work->task, "%s: dropped the bars from %s on, which had not closed", bars->market,
                  time_format(bars->time[closed], time));
        bars_keep(bars, 0, closed);
        bars->last_is_unfinished = false;
    }
    if (closed > 0 && bars->close_time[closed - 1] > work->now)
        task_warn(work->task, "%s: the last bar runs to %s, so it may still be forming; `as-of=now` drops it",
                  bars->market, time_format(bars->close_time[closed - 1], time));
}

static bool check_lengths(const Predicting *work, Error *error) {
    const Strategy *strategy = &work->source.strategy;
    const Bars *markets = work->reading.markets, *end = markets + work->reading.market_count, *longest = markets;
    uint32_t needed = strategy_first_bar(strategy) + 1;
    for (const Bars *bars = markets; bars < end; bars++)
        if (!bars->is_input && bars->count > longest->count) longest = bars;
    if (longest->count < needed)
        return FAIL(error, "%s has too few bars: %u, and the %s needs %u to decide", longest->market, longest->count,
                    MODEL_NAMES[strategy->model], needed);
    for (const Bars *bars = markets; bars < end; bars++)
        if (!bars->is_input && bars->count < needed)
            task_warn(work->task, "%s is left out: it has %u bars, and the %s needs %u to decide", bars->market,
                      bars->count, MODEL_NAMES[strategy->model], needed);
    return true;
}

static void warn_of_doubts(Task *task, const Bars *bars, const Prediction *prediction) {
    if (prediction->ruined)
        task_warn(task, "%s: the account was ruined earlier in this file, and stays flat; start afresh with `since`",
                  bars->market);
    if (prediction->exists && !prediction->stance.settled)
        task_warn(task,
                  "%s is too short to settle the %s, so a longer history may give another position; add earlier bars, "
                  "or start flat with `since`",
                  bars->market,
                  prediction->known.target ? "stops: the target may have been set before its first bar"
                                           : "target: every decision in it is hold");
}

static bool predict(Predicting *work, Error *error) {
    const Settings *settings = &work->task->settings;
    const Markets *markets = &work->inputs.markets;
    PredictionRequest request = {
        &work->source.strategy,    markets, &work->inputs.tables, work->since, *settings->as_of ? work->now : NO_TIME,
        settings->hardware.vectors};
    TRY(strategy_inputs_create(&work->inputs, &work->source.strategy, &work->reading, error) &&
        ALLOCATE(work->predictions, markets->count, error) && strategy_predict(&request, work->predictions, error));
    for (uint32_t m = 0; m < markets->count; m++) warn_of_doubts(work->task, &markets->bars[m], &work->predictions[m]);
    return true;
}

static bool make_orders(Predicting *work, Error *error) {
    const Markets *markets = &work->inputs.markets;
    if (work->stale)
        return FAIL(error,
                    "there are no orders, since the data is stale; without `capital`, this gives the targets and "
                    "a warning for each cause");
    TRY(ALLOCATE(work->orders, markets->count, error) &&
        read_holdings(work->task, markets, work->predictions, work->orders, error));
    orders_compute(work->orders, &work->source.strategy, markets, work->predictions, work->task->settings.capital);
    return true;
}

static bool give_results(const Predicting *work, Error *error) {
    Task *task = work->task;
    Forecast forecast = {&work->source, &work->inputs.markets,  work->predictions,
                         work->orders,  task->settings.capital, work->stale};
    forecast_put_members(&task->json, &forecast);
    page_forecast(&task->page, &forecast, run_strategy_label(&work->source).text);
    Frame *frame = task_add_frame(task, "markets");
    forecast_fill_markets(frame, &forecast);
    if (work->orders) forecast_fill_orders(frame = task_add_frame(task, "orders"), &forecast);
    if (!task->settings.csv) return true;
    Buffer text = {0};
    task_note(task, "The verdict on this %s: %s", MODEL_NAMES[work->source.strategy.model],
              run_strategy_verdict(&work->source));
    TRY(frame_check(frame, error));
    frame_write_csv(frame, &text);
    bool ok = buffer_check(&text, error) && task_stream(task, &text, error);
    buffer_destroy(&text);
    return ok;
}

static bool run_predict(Predicting *work, Error *error) {
    Task *task = work->task;
    Strategy *strategy = &work->source.strategy;
    TRY(read_settings(work, error));
    TRY(load_strategy(task, ONLY_RUN, &work->source, error));
    TRY(read_strategy_markets(task, strategy, &work->reading, error));
    for (uint32_t m = 0; m < work->reading.market_count; m++) drop_open_bars(work, &work->reading.markets[m]);
    TRY(check_lengths(work, error));
    TRY(check_staleness(task, strategy, &work->reading, work->now, &work->stale, error));
    TRY(predict(work, error));
    if (task->settings.capital > 0) TRY(make_orders(work, error));
    return give_results(work, error);
}

bool predict_command(Task *task, Error *error) {
    Predicting work = {.task = task};
    bool ok = run_predict(&work, error);
    memory_free(work.orders);
    memory_free(work.predictions);
    strategy_inputs_destroy(&work.inputs);
    reading_destroy(&work.reading);
    strategy_destroy(&work.source.strategy);
    return ok;
}
