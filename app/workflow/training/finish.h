/* The end of a run: the champion's replay in double precision, which is the only use of the test period. */
#pragma once

#include "app/core/trading/replay.h"
#include "app/core/verdict/verdict.h"
#include "app/workflow/training/evolve.h"

/* Beyond this, the search's float32 account and the replay are said to disagree. */
#define SHARPE_TOLERANCE 0.01

/* Where the two Sharpe ratios differ most; `gap` is infinite if only one account was ruined. */
typedef struct {
    double gap, searched, replayed;
    uint32_t market;
    Period period;
} Disagreement;

typedef struct {
    Replay periods[PERIOD_COUNT];
    Disagreement disagreement;
} RunResults;

/* After run_take_champion. The caller destroys `results`, after a failure too. */
MUST_CHECK bool run_replay(const Run *run, RunResults *results, Error *error);
void run_results_destroy(RunResults *results);

/* Inside a transaction: stores the results and the verdict, and marks the run as finished. */
MUST_CHECK bool run_finish(const Run *run, const RunResults *results, const Verdict *verdict, Stop stop,
                           Database *database, Error *error);
