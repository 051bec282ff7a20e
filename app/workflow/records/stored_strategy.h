/* The strategy of a stored run. */
#pragma once

#include "app/core/strategy/strategy.h"
#include "storage/runs.h"

/* With the run's id, name, finding and caveats. It is not complete while the run has no champion: before its first
 * generation, or until a committee has finished. A run from format 1 gets its symbols from its stored markets. The
 * caller destroys its strategy, after a failure too. */
MUST_CHECK bool run_strategy_load(Database *database, const StoredRun *run, RunStrategy *loaded, Error *error);

/* Fails, with what to do about it, if the run has no champion. */
MUST_CHECK bool run_check_has_champion(const StoredRun *run, Error *error);

/* Whether its results were written by the first release. */
static inline bool run_is_from_first_release(const StoredRun *run) { return run->format == 1; }
