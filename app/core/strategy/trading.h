/* Runs a strategy over markets. */
#pragma once

#include "app/core/strategy/inputs.h"
#include "app/core/strategy/strategy.h"
#include "app/core/trading/replay.h"
#include "gpu/evaluator.h"

/* An evaluator with room for the strategy's genome, over scaled inputs. */
MUST_CHECK bool strategy_evaluator(const Strategy *strategy, Hardware hardware, const Inputs *inputs,
                                   Evaluator **evaluator, Error *error);

/* Fills in a new replay's decisions and targets, and runs it. Its markets are the evaluator's. */
MUST_CHECK bool strategy_replay(const Strategy *strategy, Evaluator *evaluator, Replay *replay, Error *error);

/* From bars to a replay of a range of each market. The caller destroys `replay`, after a failure too. */
MUST_CHECK bool strategy_trade(const Strategy *strategy, Hardware hardware, const Bars *markets, const Range *ranges,
                               uint32_t market_count, Replay *replay, Error *error);

/* The same, from the first bar of each market at which the strategy can decide. */
MUST_CHECK bool strategy_backtest(const Strategy *strategy, Hardware hardware, const Bars *markets,
                                  uint32_t market_count, Replay *replay, Error *error);
