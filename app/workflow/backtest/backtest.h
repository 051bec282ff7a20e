/* A backtest: a strategy's targets or a user's, over any markets. Private to this folder. */
#pragma once

#include "app/core/strategy/decisions.h"
#include "app/core/trading/baselines.h"
#include "app/core/verdict/verdict.h"
#include "app/workflow/markets/strategy_markets.h"

typedef struct {
    bool of_targets;
    RunStrategy source; /* for a user's targets, only its terms */
    Reading reading;
    StrategyInputs inputs;
    TradedBars traded;
    Decisions decisions;
    Comparison comparison;
    Verdict verdict;
    uint32_t seen_bars; /* those within the time that the strategy was trained or chosen on */
} Backtest;

/* Fills the task's document, page and tables, and writes the equity if that was asked for. */
MUST_CHECK bool describe_backtest(Task *task, const Backtest *backtest, Error *error);
