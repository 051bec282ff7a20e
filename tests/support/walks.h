/* Made-up daily bars with nothing to time, and rules to trade them by. */
#pragma once

#include "app/core/trading/replay.h"

/* Volatility clusters, and is `wildness` times as high in one stretch as in the others. Each bar is a path of small
 * steps, so its high and low are real. */
void make_walk(Bars *bars, uint64_t seed, uint32_t count, double drift, double wildness);

/* The target at a bar's close. */
typedef double (*TradingRule)(const Bars *bars, uint32_t bar);

/* Trades all the bars of up to four markets. */
void replay_rule(Replay *replay, const Bars *markets, uint32_t market_count, TradingRule rule, const Rules *rules);

/* The return from the close before, or zero. */
double change_at(const Bars *bars, int64_t bar);
