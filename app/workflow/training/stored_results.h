/* A champion's figures, equity, decisions and trades in the database. */
#pragma once

#include "app/core/trading/replay.h"
#include "data/periods.h"
#include "storage/results.h"
#include "storage/runs.h"

/* Inside a transaction: stores all of one period, for each market and the portfolio. */
MUST_CHECK bool replay_save(Database *database, int64_t network_id, Period period, const Replay *replay, Error *error);

/* Inside a transaction: stores an equity curve and its summary. */
MUST_CHECK bool curve_save(Database *database, ResultKey key, Summary summary, const Curve *curve, Error *error);

/* A stored summary, of a market or of PORTFOLIO; it does not exist if the run has no such result. */
MUST_CHECK bool summary_load(Database *database, int64_t network_id, int32_t market, Period period, Summary *summary,
                             Error *error);
/* That of the portfolio, or of the only market. */
MUST_CHECK bool headline_load(Database *database, const StoredRun *run, Period period, Summary *summary, Error *error);
