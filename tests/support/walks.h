/* Made-up daily bars with nothing to time, and rules to trade them by. */
#pragma once

#include "app/core/trading/replay.h"

/* Volatility clusters, and is `wildness` times as high in one stretch as in the others. Each bar is a path of small
 * steps, so its high and low are real. */
void make_walk(Bars *bars, uint64_t seed, uint32_t count, double drift, double wildness);

/* Moves all the bars later. */
void delay_bars(Bars *bars, int64_t microseconds);

/* The target at a bar's close. */
typedef double (*TradingRule)(const Bars *bars, uint32_t bar);

/* A replay and all that it points to. It must not move. */
typedef struct {
    Markets markets;
    TradedBars traded;
    Targets targets;
    Replay replay;
} RuleReplay;

/* Trades all the bars, with an account for each market. */
void replay_rule(RuleReplay *trading, const Bars *bars, uint32_t market_count, TradingRule rule, const Rules *rules);
void rule_replay_destroy(RuleReplay *trading);

/* The return from the close before, or zero. */
double change_at(const Bars *bars, int64_t bar);
