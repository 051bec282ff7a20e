/* The finished run that is being validated, and what it takes to search again as it did. */
#pragma once

#include "app/core/trading/replay.h"
#include "app/workflow/training/stored_markets.h"

typedef struct {
    Database *database;
    StoredRun stored;
    StoredMarkets markets;
    Settings settings; /* the run's, with this command's hardware; it records champions only */
    uint32_t warm_up;  /* the first bar at which a network can decide */
} ValidatedRun;

/* Finds and claims the run that `given` names. The caller destroys `validated`, after a failure too. */
MUST_CHECK bool validated_run_load(ValidatedRun *validated, Database *database, const Settings *given, Error *error);
void validated_run_destroy(ValidatedRun *validated);

/* How many searches like the run's own may share launches, for the memory that they take. At least one. */
MUST_CHECK bool validated_run_largest_group(const ValidatedRun *validated, uint32_t *count, Error *error);

/* Trades a stored run's champion over one period of the validated's markets. The caller destroys `replay`, after a
 * failure too. */
MUST_CHECK bool validated_run_replay(const ValidatedRun *validated, const StoredRun *run, const Periods *periods,
                                     Period period, Replay *replay, Error *error);

/* Is told how many of the searches are done, in fractions too, and returns false to stop them. */
typedef struct {
    bool (*watch)(void *context, double done, uint32_t total);
    void *context;
} Observer;
