#include <inttypes.h>

#include "app/formats/json/results.h"
#include "app/formats/text/results.h"
#include "app/workflow/commands/task.h"
#include "app/workflow/markets/strategy_markets.h"
#include "app/workflow/markets/warnings.h"
#include "app/workflow/run/judge.h"
#include "data/reader/targets.h"

/* `backtest`: a strategy's targets or a user's, over any markets. */

typedef struct {
    bool of_targets;
    Strategy strategy; /* for a user's targets, only its terms */
    Reading reading;
    StrategyInputs inputs;
    TradedBars traded;
    Decisions decisions;
    Comparison comparison;
    uint32_t seen_bars;
} Backtest;

/* Takes each market's bars from `first` on. One with too few is left out, unless all are. */
static bool choose_bars(Task *task, Backtest *backtest, uint32_t first, Error *error) {
    const Markets *markets = &backtest->inputs.markets;
    const Bars *longest = markets->bars;
    Range *ranges;
    for (const Bars *bars = markets->bars; bars < markets->bars + markets->count; bars++)
        if (bars->count > longest->count) longest = bars;
    if (longest->count < first + SHORTEST_PERIOD && backtest->of_targets)
        return FAIL(error, "%s has too few bars: a backtest needs two", longest->market);
    if (longest->count < first + SHORTEST_PERIOD)
        return FAIL(error, "%s has too few bars: %u, and the %s needs %u to warm up and 2 more", longest->market,
                    longest->count, backtest->strategy.model->name, first);
    TRY(ALLOCATE(ranges, markets->count, error));
    for (uint32_t m = 0; m < markets->count; m++) {
        ranges[m] = period_between(0, markets->bars[m].count, first);
        if (!backtest->of_targets && !backtest->strategy.model->is_portfolio)
            ranges[m] = period_if_in_universe(&markets->bars[m], ranges[m]);
        if (ranges[m].count == 0 && !markets->bars[m].in_universe)
            say_warning(&task->messages, "%s has too few bars, %u of the %u that it needs, and is left out",
                        markets->bars[m].market, markets->bars[m].count, first + SHORTEST_PERIOD);
    }
    describe_universe(&task->messages, markets, first);
    bool ok = traded_bars_create(&backtest->traded, markets, ranges, error);
    memory_free(ranges);
    return ok;
}

static bool take_stated(Task *task, const Bars *bars, const StatedMarket *stated, uint32_t count,
                        MarketTargets *targets, Error *error) {
    const Settings *settings = &task->settings;
    for (uint32_t i = 0; count > 0 && i <= count; i++) {
        char time[TIME_TEXT_SIZE];
        targets->at_open[i] = bars_may_hold(bars, i) ? stated->target[i] : 0;
        bool changed_back = stated->changed[i] && targets->at_open[i] == (i ? targets->at_open[i - 1] : 0);
        targets->marks[i] = (settings->rebalance ? stated->stated[i] : changed_back) ? MARK_RESTATED : 0;
        if (stated->target[i] < 0 && settings->rules.positions == POSITIONS_LONG_ONLY)
            return FAIL(error, "%s: the target of %s at %s is %g, which `positions=long-only` forbids",
                        task->target_table ? task->target_table->name : settings->targets, bars->market,
                        time_format(bars->time[i ? i - 1 : 0], time), stated->target[i]);
    }
    return true;
}

static void warn_of_targets_outside(Task *task, const Reading *reading, const StatedTargets *stated) {
    char time[TIME_TEXT_SIZE];
    MarketBar first = {0};
    double count = 0;
    for (uint32_t m = 0; m < reading->market_count; m++)
        for (uint32_t bar = 0; reading->markets[m].in_universe && bar < reading->markets[m].count; bar++)
            if (!reading->markets[m].in_universe[bar] && stated->markets[m].target[bar + 1] != 0 && count++ == 0)
                first = (MarketBar){m, bar};
    if (count == 0) return;
    const Bars *bars = &reading->markets[first.market];
    say_warning(&task->messages,
                "%s has a target at %s, when it is outside the universe (%s such bars in all); taken as 0",
                bars->market, time_format(bars->time[first.bar], time), format_count(count).text);
}

/* The targets are matched to all the markets, so that those of one that is never in the universe are no strangers. */
static bool read_stated(Task *task, Reading *reading, StatedTargets *stated, Error *error) {
    ReadOptions options = settings_read_options(&task->settings);
    bool ok =
        task->target_table
            ? read_target_arrays(task->target_table, reading->markets, reading->market_count, &options, stated, error)
            : read_targets(task->settings.targets, reading->markets, reading->market_count, &options, stated, error);
    for (size_t i = 0; i < stated->warnings.count; i++)
        warn_of_reader_flaw(&task->messages, stated->warnings.kinds[i], stated->warnings.texts[i]);
    TRY(ok);
    warn_of_targets_outside(task, reading, stated);
    for (uint32_t m = 0, kept = 0; m < reading->market_count; m++) {
        if (bars_never_in_universe(&reading->markets[m])) continue;
        StatedMarket own = stated->markets[m];
        stated->markets[m] = stated->markets[kept];
        stated->markets[kept++] = own;
    }
    return drop_outsiders(&task->messages, reading, error);
}

static bool follow_user(Task *task, Backtest *backtest, Error *error) {
    const Settings *settings = &task->settings;
    TradingTerms *terms = &backtest->strategy.terms;
    Reading *reading = &backtest->reading;
    Targets *targets = &backtest->decisions.targets;
    StatedTargets stated = {0};
    if (*settings->run) return FAIL_USAGE(error, "choose one of `targets` and `run`");
    if (*settings->strategy) return FAIL_USAGE(error, "choose one of `targets` and `strategy`");
    *terms = settings_terms(settings);
    PriceSource prices = task_prices(task);
    bool ok = read_prices(&task->messages, &prices, false, reading, error) &&
              read_costs(&task->messages, &prices, reading, &terms->by_symbol, error) &&
              read_stated(task, reading, &stated, error) &&
              fit_session(&task->messages, &terms->session, reading, error) &&
              markets_create(&backtest->inputs.markets, reading->markets, reading->market_count, terms, error) &&
              choose_bars(task, backtest, 0, error) && targets_create(targets, &backtest->traded, false, error);
    for (uint32_t m = 0; ok && m < backtest->traded.market_count; m++)
        ok = take_stated(task, &reading->markets[m], &stated.markets[m], backtest->traded.ranges[m].count,
                         &targets->markets[m], error);
    stated_targets_destroy(&stated);
    return ok;
}

static void warn_of_overlap(Task *task, Backtest *backtest) {
    const Strategy *strategy = &backtest->strategy;
    const Markets *markets = &backtest->inputs.markets;
    char from[TIME_TEXT_SIZE], until[TIME_TEXT_SIZE];
    for (uint32_t m = 0; m < markets->count; m++) {
        Range range = backtest->traded.ranges[m];
        uint32_t first = MAX(bars_first_from(&markets->bars[m], strategy->seen_from), range.first);
        uint32_t end = bars_first_from(&markets->bars[m], strategy->seen_until + 1);
        if (range.count && end > first) backtest->seen_bars += end - first;
    }
    if (backtest->seen_bars == 0) return;
    say_warning(
        &task->messages,
        "%s%s%s of the %s bars traded overlap the time that the %s was trained or chosen on (%s to %s), so these "
        "figures flatter it",
        markets->count == 1 ? markets->bars->market : "", markets->count == 1 ? ": " : "",
        format_count(backtest->seen_bars).text, format_count(backtest->traded.bar_count).text, strategy->model->name,
        time_format(strategy->seen_from, from), time_format(strategy->seen_until, until));
}

static bool follow_strategy(Task *task, Backtest *backtest, Error *error) {
    Strategy *strategy = &backtest->strategy;
    StrategyInputs *inputs = &backtest->inputs;
    if (task->settings.rebalance)
        return FAIL_USAGE(error, "`rebalance` is for `targets`; a strategy decides when it trades");
    TRY(task_load_strategy(task, LATEST_RUN, strategy, error));
    PriceSource prices = task_prices(task);
    MarketUse use = settings_given(&task->settings, "resample") ? FOR_BACKTEST_AT_ANY_SIZE : FOR_BACKTEST;
    TRY(read_strategy_markets(&task->messages, &prices, use, strategy, &backtest->reading, error));
    if (settings_given(&task->settings, "session"))
        TRY(fit_session(&task->messages, &strategy->terms.session, &backtest->reading, error));
    TRY(strategy_inputs_create(inputs, strategy, &backtest->reading, error) &&
        choose_bars(task, backtest, strategy_first_bar(strategy), error));
    warn_of_overlap(task, backtest);
    return strategy_decide(&backtest->decisions, strategy, &inputs->markets, &inputs->tables, NULL, &backtest->traded,
                           1, NULL, task->settings.search.hardware, error);
}

static void suggest_predict(Task *task, const Backtest *backtest) {
    const char *path = task_strategy_file(task);
    Buffer quoted = {0};
    if (path) append_for_shell(&quoted, path);
    if (path && !quoted.failed) say_hint(&task->messages, "Next: `predict FILE strategy=%s`", quoted.bytes);
    if (!path) say_hint(&task->messages, "Next: `predict FILE run=%" PRId64 "`", backtest->strategy.source.run_id);
    buffer_destroy(&quoted);
}

static bool give_results(Task *task, const BacktestResult *result, Error *error) {
    const Settings *settings = &task->settings;
    const Replay *replay = &result->comparison->own;
    backtest_put_members(&task->json, result);
    page_backtest(&task->page, result, (BacktestParts){settings->each_market, settings->trades, !settings->no_verdict});
    if (task->wants_frames || settings->json) {
        Frame *trades = task_add_frame(task, "trades");
        fill_trades(trades, replay);
        task->list_key = "trade_list";
        task->list = trades;
    }
    if (task->wants_frames && result->strategy)
        fill_targets(task_add_frame(task, "targets"), replay->markets, result->targets);
    if (!task->wants_frames && !*settings->output) return true;
    Frame *equity = task_add_frame(task, "equity");
    Buffer text = {0};
    fill_equity(equity, result->comparison);
    if (*settings->output) frame_write_csv(equity, &text);
    bool ok = !*settings->output || task_write_file(task, settings->output, &text, error);
    buffer_destroy(&text);
    return ok;
}

static bool run_backtest(Task *task, Backtest *backtest, Error *error) {
    const Settings *settings = &task->settings;
    const Markets *markets = &backtest->inputs.markets;
    Test test = {.targets = &backtest->decisions.targets,
                 .replay = &backtest->comparison.own,
                 .tried = settings->tried,
                 .trusts_data = settings->trust_data};
    Verdict verdict = verdict_untested("No verdict was asked for.");
    backtest->of_targets = *settings->targets || task->target_table;
    TRY(backtest->of_targets ? follow_user(task, backtest, error) : follow_strategy(task, backtest, error));
    TRY(check_impact(markets, error));
    describe_costs(&task->messages, markets, backtest->traded.ranges);
    TRY(comparison_run(&backtest->comparison, markets, test.targets, KEEP_EVERYTHING, error) &&
        diagnostics_run(&backtest->comparison.diagnostics, &backtest->comparison.own, test.targets, error));
    warn_of_locks(&task->messages, markets);
    warn_of_short_span(&task->messages, NULL, replay_curve(test.replay));
    BacktestResult result = {backtest->of_targets ? NULL : &backtest->strategy,
                             &backtest->strategy.terms,
                             test.targets,
                             &backtest->comparison,
                             &verdict,
                             backtest->seen_bars};
    if (!settings->no_verdict) TRY(backtest_judge(&task->messages, result.strategy, test, &verdict, error));
    if (*verdict.doubt) say_warning(&task->messages, "%s", verdict.doubt);
    if (*settings->report) TRY(task_report_backtest(task, &result, error));
    if (result.strategy && !settings->json) suggest_predict(task, backtest);
    return give_results(task, &result, error);
}

bool backtest_command(Task *task, Error *error) {
    Backtest *backtest;
    TRY(ALLOCATE(backtest, 1, error));
    bool ok = run_backtest(task, backtest, error);
    comparison_destroy(&backtest->comparison);
    decisions_destroy(&backtest->decisions);
    traded_bars_destroy(&backtest->traded);
    strategy_inputs_destroy(&backtest->inputs);
    reading_destroy(&backtest->reading);
    strategy_destroy(&backtest->strategy);
    memory_free(backtest);
    return ok;
}
