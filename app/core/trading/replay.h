/* Targets traded over one stretch of several markets: each market's ledger and the portfolio, beside buy-and-hold. */
#pragma once

#include "app/core/trading/figures.h"
#include "data/times.h"

/* The times are empty where nothing was traded. Buy-and-hold pays the same costs and has no stops. */
typedef struct {
    char first_time[TIME_TEXT_SIZE], last_time[TIME_TEXT_SIZE];
    Figures figures, buy_and_hold;
} Summary;

static inline bool summary_exists(const Summary *summary) { return summary->first_time[0] != '\0'; }

typedef struct {
    const Bars *bars;
    Range range;        /* none, or two bars or more */
    uint8_t *decisions; /* [range.count], where a network made the targets */
    double *targets;    /* [range.count] */
    Ledger ledger;
    Summary summary;
} MarketReplay;

typedef struct {
    uint32_t market_count;
    MarketReplay *markets;
    Restarts restarts; /* none, unless the caller sets them before replay_run; buy-and-hold has none */
    Curve portfolio;   /* empty for one market */
    Summary headline;  /* the portfolio's, or the one market's */
} Replay;

/* The one that the headline describes. */
static inline const Curve *replay_curve(const Replay *replay) {
    return replay->market_count == 1 ? &replay->markets[0].ledger.curve : &replay->portfolio;
}

/* Makes room for decisions and targets, which the caller fills before replay_run. The bars outlive the replay,
 * which the caller destroys, after a failure too. */
MUST_CHECK bool replay_create(Replay *replay, const Bars *markets, const Range *ranges, uint32_t market_count,
                              Error *error);
MUST_CHECK bool replay_run(Replay *replay, const Rules *rules, Error *error);
void replay_destroy(Replay *replay);
