/* The walk forward: a run's search afresh in each fold, and one verdict on the folds' test periods, end to end.
 * Each fold is a run of its own, with its own scaling, checkpoints and champion. */
#pragma once

#include "app/core/verdict/folds.h"
#include "app/workflow/validation/validated_run.h"

typedef struct {
    const ValidatedRun *validated;
    int64_t id;
    FoldPlan plan;
    Periods *periods; /* [plan.count][markets] */
} Walk;

/* Plans the folds, and finds the walk forward with that plan or adds one. The caller destroys `walk`, after a
 * failure too. */
MUST_CHECK bool walk_open(Walk *walk, const ValidatedRun *validated, FoldRequest request, Error *error);
void walk_destroy(Walk *walk);

/* Folds count from 0 here, and from 1 in the database. */
static inline const Periods *walk_periods(const Walk *walk, uint32_t fold) {
    return &walk->periods[(size_t)fold * walk->validated->markets.count];
}

/* Roughly what all the folds take in the database, if none stops early. */
double walk_stored_bytes(const Walk *walk);

/* Takes every fold from where it stopped to its end, unless the task is interrupted. */
MUST_CHECK bool walk_evolve(const Walk *walk, Error *error);

/* Once all folds have finished: counts the look, and stores the joined results and the verdict. */
MUST_CHECK bool walk_judge(const Walk *walk, Error *error);
