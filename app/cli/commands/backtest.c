#include "app/cli/commands/champion.h"
#include "app/cli/commands/hints.h"
#include "app/cli/commands/markets.h"
#include "app/cli/commands/results.h"
#include "app/cli/output/console.h"
#include "app/cli/output/table.h"
#include "app/core/strategy/trading.h"
#include "data/base/memory.h"
#include "data/reader/targets.h"

typedef struct {
    Reading reading;
    bool of_targets;
    RunStrategy champion; /* for --targets, only its rules */
    Replay replay;
    uint32_t seen_bars; /* those within the time that the champion was trained or chosen on */
} Backtest;

/* A column of prices or of share counts would otherwise be traded as leverage. */
static bool check_targets(const double *targets, const Bars *bars, const Settings *settings, Error *error) {
    double lowest = settings->rules.positions == POSITIONS_LONG_ONLY ? 0 : -1;
    for (uint32_t bar = 0; bar < bars->count; bar++) {
        char time[TIME_TEXT_SIZE];
        if (targets[bar] >= lowest && targets[bar] <= 1) continue;
        return FAIL(error, "%s: the target at %s is %g, but with --positions %s it is a share of equity from %g to 1",
                    settings->targets, time_format(bars->time[bar], time), targets[bar],
                    POSITIONS_NAMES[settings->rules.positions], lowest);
    }
    return true;
}

static bool replay_targets(Backtest *backtest, const Settings *settings, Error *error) {
    const Bars *bars = backtest->reading.markets;
    if (backtest->reading.market_count != 1)
        return FAIL_USAGE(error, "--targets is for one market, and %u were read", backtest->reading.market_count);
    if (bars->count < 2) return FAIL(error, "%s has too few bars: a backtest needs two", bars->market);
    backtest->champion.strategy.rules = settings->rules;
    TRY(replay_create(&backtest->replay, bars, &(Range){0, bars->count}, 1, error));
    double *targets = backtest->replay.markets[0].targets;
    ReadOptions options = settings_read_options(settings);
    StatedTargets stated;
    bool ok = read_targets(settings->targets, bars, 1, &options, &stated, error);
    for (uint32_t bar = 0; ok && bar < bars->count; bar++) targets[bar] = stated.markets->target[bar + 1];
    for (size_t i = 0; ok && i < stated.warnings.count; i++) print_warning("%s", stated.warnings.texts[i]);
    stated_targets_destroy(&stated);
    TRY(ok && check_targets(targets, bars, settings, error));
    return replay_run(&backtest->replay, &settings->rules, error);
}

static void warn_of_overlap(Backtest *backtest, const MarketReplay *market) {
    const Strategy *strategy = &backtest->champion.strategy;
    uint32_t first = MAX(bars_first_from(market->bars, strategy->seen_from), market->range.first);
    uint32_t end = bars_first_from(market->bars, strategy->seen_until + 1);
    char from[TIME_TEXT_SIZE], until[TIME_TEXT_SIZE];
    if (end <= first) return;
    backtest->seen_bars += end - first;
    print_warning(
        "%s: %s of the %s bars traded overlap the time that the champion was trained or chosen on (%s to %s), "
        "so these figures flatter it",
        market->bars->market, format_count(end - first).text, format_count(market->range.count).text,
        time_format(strategy->seen_from, from), time_format(strategy->seen_until, until));
}

static bool replay_champion(Backtest *backtest, const Settings *settings, Error *error) {
    const Reading *reading = &backtest->reading;
    TRY(strategy_backtest(&backtest->champion.strategy, settings->hardware, reading->markets, reading->market_count,
                          &backtest->replay, error));
    for (uint32_t m = 0; m < reading->market_count; m++) {
        check_bar_size(&reading->markets[m], backtest->champion.strategy.bar_size, "the champion's");
        warn_of_overlap(backtest, &backtest->replay.markets[m]);
    }
    return true;
}

static bool put_trades(Json *json, const MarketReplay *market, Error *error) {
    for (size_t i = 0; i < market->ledger.trade_count; i++) {
        const Trade *trade = &market->ledger.trades[i];
        char time[TIME_TEXT_SIZE];
        json_begin_object(json, NULL);
        json_put_text(json, "market", market->bars->market);
        json_put_text(json, "side", trade_side(trade));
        json_put_number(json, "position", trade->position);
        json_put_text(json, "entry_time", time_format(market->bars->time[trade->entry_bar], time));
        json_put_number(json, "entry_price", trade->entry_price);
        json_put_text(json, "exit_time", time_format(market->bars->time[trade->exit_bar], time));
        json_put_number(json, "exit_price", trade->exit_price);
        json_put_number(json, "return", trade->gain);
        json_put_text(json, "exit_reason", EXIT_REASON_NAMES[trade->exit_reason]);
        json_end_object(json);
        TRY(print_buffer(&json->text, error));
    }
    return true;
}

static bool print_as_json(const Backtest *backtest, Error *error) {
    const Replay *replay = &backtest->replay;
    Json json = {.indented_depth = 2};
    json_begin_object(&json, NULL);
    if (!backtest->of_targets) champion_put_run_id(&json, &backtest->champion);
    if (!backtest->of_targets) json_put_integer(&json, "overlapping_bars", backtest->seen_bars);
    summary_put_members(&json, &replay->headline);
    json_begin_array(&json, "markets");
    for (uint32_t m = 0; m < replay->market_count; m++) {
        json_begin_object(&json, NULL);
        json_put_text(&json, "market", replay->markets[m].bars->market);
        summary_put_members(&json, &replay->markets[m].summary);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_begin_array(&json, "trade_list");
    bool ok = true;
    for (uint32_t m = 0; ok && m < replay->market_count; m++) ok = put_trades(&json, &replay->markets[m], error);
    json_end_array(&json);
    json_end_object(&json);
    ok = ok && json_print(&json, error);
    buffer_destroy(&json.text);
    return ok;
}

static bool print_trades(const MarketReplay *market, Error *error) {
    Table table = {.alignment = "llrlrrl"};
    table_add_each(&table, "side|entry|price|exit|price|return|reason");
    for (size_t i = 0; i < market->ledger.trade_count; i++) {
        const Trade *trade = &market->ledger.trades[i];
        char time[TIME_TEXT_SIZE];
        table_add(&table, trade_side(trade));
        table_add(&table, time_format(market->bars->time[trade->entry_bar], time));
        table_addf(&table, "%.8g", trade->entry_price);
        table_add(&table, time_format(market->bars->time[trade->exit_bar], time));
        table_addf(&table, "%.8g", trade->exit_price);
        table_add(&table, format_percent(trade->gain, 2).text);
        table_add(&table, EXIT_REASON_NAMES[trade->exit_reason]);
    }
    print_blank_line();
    return table_print(&table, error);
}

static bool print_summary(const Backtest *backtest, const char *title, const Summary *summary, Error *error) {
    Table table = {.alignment = "lrr"};
    print_styled(STYLE_BOLD, "%s: %s bars from %s to %s", title, format_figure(&summary->figures, FIGURE_BARS).text,
                 summary->first_time, summary->last_time);
    table_add(&table, "");
    table_add(&table, backtest->of_targets ? "targets" : champion_label(&backtest->champion).text);
    table_add(&table, "buy-and-hold");
    for (Figure figure = 0; figure < FIGURE_BARS; figure++) {
        table_add(&table, figure_label(figure));
        table_add(&table, format_figure(&summary->figures, figure).text);
        table_add(&table, format_figure(&summary->buy_and_hold, figure).text);
    }
    return table_print(&table, error);
}

static bool print_as_text(const Backtest *backtest, bool with_trades, Error *error) {
    const Replay *replay = &backtest->replay;
    for (uint32_t m = 0; m < replay->market_count; m++) {
        TRY(print_summary(backtest, replay->markets[m].bars->market, &replay->markets[m].summary, error));
        if (with_trades) TRY(print_trades(&replay->markets[m], error));
        if (replay->market_count > 1) print_blank_line();
    }
    return replay->market_count == 1 || print_summary(backtest, "portfolio", &replay->headline, error);
}

static bool run_backtest(Backtest *backtest, const Invocation *invocation, Error *error) {
    const Settings *settings = &invocation->settings;
    bool of_targets = backtest->of_targets = *settings->targets;
    if (of_targets && *settings->run) return FAIL_USAGE(error, "choose one of --targets and --run");
    if (of_targets && *settings->strategy) return FAIL_USAGE(error, "choose one of --targets and --strategy");
    if (!of_targets) TRY(load_champion(settings, LATEST_RUN, &backtest->champion, error));
    TRY(read_arguments(invocation, &backtest->reading, error));
    TRY(of_targets ? replay_targets(backtest, settings, error) : replay_champion(backtest, settings, error));
    for (uint32_t m = 0; m < backtest->replay.market_count; m++)
        describe_costs(backtest->replay.markets[m].bars, backtest->replay.markets[m].range,
                       &backtest->champion.strategy.rules);
    if (settings->json) return print_as_json(backtest, error);
    TRY(print_as_text(backtest, settings->trades, error));
    if (of_targets) return true;
    const char *path = strategy_file(settings);
    if (path)
        print_next("predict FILE --strategy", (const char *[]){path, NULL});
    else
        print_note("Next: %s", hint_for("predict FILE", backtest->champion.run_id, settings).text);
    return true;
}

bool command_backtest(const Invocation *invocation, Error *error) {
    Backtest backtest = {0};
    bool ok = run_backtest(&backtest, invocation, error);
    replay_destroy(&backtest.replay);
    strategy_destroy(&backtest.champion.strategy);
    reading_destroy(&backtest.reading);
    return ok;
}
