/* The report of a backtest, from what is in memory. */
#pragma once

#include "app/core/strategy/strategy.h"
#include "app/core/trading/baselines.h"
#include "app/core/verdict/verdict.h"
#include "app/workflow/task.h"

typedef struct {
    const RunStrategy *source; /* NULL for the user's own targets */
    const TradingTerms *terms;
    const Targets *targets;
    const Comparison *comparison; /* of those targets */
    const Verdict *verdict;       /* or NULL */
} BacktestOutcome;

/* Writes the file that `report` names. The task gives the command line and the warnings so far. */
MUST_CHECK bool write_backtest_report(Task *task, const BacktestOutcome *outcome, Error *error);
