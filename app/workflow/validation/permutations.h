/* The permutation test: a run's whole search again, selection included, on shuffled histories. The statistic is the
 * fitness that the champion was chosen by: in validation, or in training if there is no validation period. A
 * committee's is its score. */
#pragma once

#include "app/workflow/validation/validated_run.h"

/* Runs those of permutations 1 to `count` that the database lacks, storing each group as it ends, unless the task is
 * interrupted. */
MUST_CHECK bool permutations_run(const ValidatedRun *validated, uint32_t count, Error *error);

/* Once they have all been run: ranks the run among them, and stores the verdict. */
MUST_CHECK bool permutations_judge(const ValidatedRun *validated, uint32_t count, Error *error);

/* The period whose fitness is the statistic. */
Period selection_period(const ValidatedRun *validated);

/* A champion that was ruined, or made too few trades in training, has none: NaN. */
double permutation_statistic(Period selection, double fitness, double validation_fitness);
