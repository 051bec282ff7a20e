#include "app/workflow/training/stored_results.h"

#include <math.h>

#include "data/base/memory.h"
#include "storage/markets.h"

_Static_assert((int)TIME_TEXT_SIZE == (int)STORED_TIME_SIZE, "a Summary's times are loaded in place");

static ResultRow row_of(Summary *summary, bool is_buy_and_hold) {
    NamedFigures figures = {FIGURE_COUNT, FIGURE_NAMES,
                            is_buy_and_hold ? summary->buy_and_hold.of : summary->figures.of};
    return (ResultRow){is_buy_and_hold, summary->first_time, summary->last_time, figures};
}

bool curve_save(Database *database, ResultKey key, Summary summary, const Curve *curve, Error *error) {
    ResultRow own = row_of(&summary, false), holding = row_of(&summary, true);
    if (curve->count == 0) return true;
    TRY(database_add_result(database, key, &own, error) && database_add_result(database, key, &holding, error));
    for (uint32_t first = 0; first < curve->count; first += EQUITY_BATCH) {
        EquityRow rows[EQUITY_BATCH];
        uint32_t count = MIN(curve->count - first, EQUITY_BATCH);
        for (uint32_t i = 0, bar = first; i < count; i++, bar++) {
            rows[i] =
                (EquityRow){"", equity_value(curve->equity[bar]), equity_log(curve->equity[bar]), curve->position[bar]};
            time_format(curve->time[bar], rows[i].time);
        }
        TRY(database_add_equity(database, key, first, rows, count, error));
    }
    return true;
}

static bool market_save(Database *database, ResultKey key, const MarketReplay *market, Error *error) {
    const int64_t *times = market->bars->time;
    char time[TIME_TEXT_SIZE], exit_time[TIME_TEXT_SIZE];
    for (uint32_t i = 0, bar = market->range.first; i < market->range.count; i++, bar++) {
        if (i > 0 && market->decisions[i] == market->decisions[i - 1]) continue;
        TRY(database_add_decision(database, key, bar, time_format(times[bar], time), market->decisions[i],
                                  market->targets[i], error));
    }
    for (size_t i = 0; i < market->ledger.trade_count; i++) {
        const Trade *trade = &market->ledger.trades[i];
        TradeRow row = {.side = trade_side(trade),
                        .entry_time = time_format(times[trade->entry_bar], time),
                        .exit_time = time_format(times[trade->exit_bar], exit_time),
                        .exit_reason = EXIT_REASON_NAMES[trade->exit_reason],
                        .entry_price = trade->entry_price,
                        .exit_price = trade->exit_price,
                        .gain = trade->gain};
        TRY(database_add_trade(database, key, trade->entry_bar, &row, error));
    }
    return curve_save(database, key, market->summary, &market->ledger.curve, error);
}

bool replay_save(Database *database, int64_t network_id, Period period, const Replay *replay, Error *error) {
    ResultKey key = {network_id, PORTFOLIO, period};
    TRY(curve_save(database, key, replay->headline, &replay->portfolio, error));
    for (key.market = 0; key.market < (int32_t)replay->market_count; key.market++)
        TRY(market_save(database, key, &replay->markets[key.market], error));
    return true;
}

bool summary_load(Database *database, int64_t network_id, int32_t market, Period period, Summary *summary,
                  Error *error) {
    *summary = (Summary){0};
    for (int f = 0; f < FIGURE_COUNT; f++) summary->figures.of[f] = summary->buy_and_hold.of[f] = NAN;
    ResultKey key = {network_id, market, period};
    ResultRow own = row_of(summary, false), holding = row_of(summary, true);
    return database_load_result(database, key, &own, error) && database_load_result(database, key, &holding, error);
}

bool headline_load(Database *database, const StoredRun *run, Period period, Summary *summary, Error *error) {
    uint32_t market_count;
    return database_count_markets(database, run->id, &market_count, error) &&
           summary_load(database, run->champion.id, market_count > 1 ? PORTFOLIO : 0, period, summary, error);
}
