/* All that has been concluded about a run, as the database holds it. */
#pragma once

#include "app/core/verdict/stored.h"
#include "data/periods.h"
#include "storage/validations.h"

/* The run's own statistic is the verdict's EVIDENCE_STATISTIC. */
typedef struct {
    Verdict verdict;
    uint32_t count;            /* zero if the run has had no permutation test */
    Permutation *permutations; /* [count] */
} StoredPermutations;

/* A deleted fold has an id of zero, and no summaries. */
typedef struct {
    int64_t run_id;
    Summary periods[PERIOD_COUNT]; /* the headlines */
} StoredFold;

/* Its equity curve is in the view `walk_equity`. */
typedef struct {
    int64_t id; /* zero if the run has had no walk forward */
    bool anchored;
    Verdict verdict;
    Summary joined; /* the folds' test periods, end to end */
    uint32_t fold_count;
    StoredFold *folds; /* [fold_count] */
} StoredWalk;

typedef struct {
    Verdict verdict; /* on the test period */
    StoredPermutations permutations;
    StoredWalk walk; /* the latest */
} Conclusions;

/* The caller destroys `conclusions`, after a failure too. */
MUST_CHECK bool conclusions_load(Database *database, int64_t run_id, Conclusions *conclusions, Error *error);
void conclusions_destroy(Conclusions *conclusions);
