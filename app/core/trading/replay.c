#include "app/core/trading/replay.h"

#include "data/base/memory.h"

bool replay_create(Replay *replay, const Bars *markets, const Range *ranges, uint32_t market_count, Error *error) {
    *replay = (Replay){0};
    TRY(ALLOCATE(replay->markets, market_count, error));
    replay->market_count = market_count;
    for (uint32_t m = 0; m < market_count; m++) {
        MarketReplay *market = &replay->markets[m];
        *market = (MarketReplay){.bars = &markets[m], .range = ranges[m]};
        TRY(ALLOCATE(market->decisions, ranges[m].count, error) && ALLOCATE(market->targets, ranges[m].count, error));
    }
    return true;
}

static void summarise(Summary *summary, bool is_buy_and_hold, const Curve *curve, const Activity *activity) {
    if (curve->count == 0) return;
    time_format(curve->time[0], summary->first_time);
    time_format(curve->time[curve->count - 1], summary->last_time);
    *(is_buy_and_hold ? &summary->buy_and_hold : &summary->figures) = figures_of(curve, activity);
}

/* Trades `always_long` if there is one, else each market's targets. `curves` is room for a pointer to each market's. */
static bool trade_markets(Replay *replay, const Rules *rules, const double *always_long, const Curve **curves,
                          Error *error) {
    bool is_buy_and_hold = always_long != NULL;
    Activity all = {0};
    for (uint32_t m = 0; m < replay->market_count; m++) {
        MarketReplay *market = &replay->markets[m];
        Activity own = {0};
        ledger_destroy(&market->ledger);
        TRY(is_buy_and_hold ? ledger_run(&market->ledger, market->bars, market->range, always_long, rules, error)
                            : ledger_run_in_pieces(&market->ledger, market->bars, market->range, market->targets, rules,
                                                   replay->restarts, error));
        activity_add(&own, &market->ledger);
        activity_add(&all, &market->ledger);
        curves[m] = &market->ledger.curve;
        summarise(&market->summary, is_buy_and_hold, curves[m], &own);
    }
    if (replay->market_count == 1) {
        replay->headline = replay->markets[0].summary;
        return true;
    }
    curve_destroy(&replay->portfolio);
    TRY(curve_combine(&replay->portfolio, curves, replay->market_count, error));
    summarise(&replay->headline, is_buy_and_hold, &replay->portfolio, &all);
    return true;
}

bool replay_run(Replay *replay, const Rules *rules, Error *error) {
    Rules without_stops = *rules;
    without_stops.stop_loss = without_stops.take_profit = 0;
    uint32_t longest = 0;
    for (uint32_t m = 0; m < replay->market_count; m++) longest = MAX(longest, replay->markets[m].range.count);
    double *always_long = NULL;
    const Curve **curves = NULL;
    bool ok = ALLOCATE(always_long, longest, error) && ALLOCATE(curves, replay->market_count, error);
    for (uint32_t i = 0; ok && i < longest; i++) always_long[i] = 1;
    ok = ok && trade_markets(replay, &without_stops, always_long, curves, error) &&
         trade_markets(replay, rules, NULL, curves, error);
    memory_free(always_long);
    memory_free(curves);
    return ok;
}

void replay_destroy(Replay *replay) {
    for (uint32_t m = 0; m < replay->market_count; m++) {
        memory_free(replay->markets[m].decisions);
        memory_free(replay->markets[m].targets);
        ledger_destroy(&replay->markets[m].ledger);
    }
    memory_free(replay->markets);
    curve_destroy(&replay->portfolio);
    *replay = (Replay){0};
}
