/* The verdict on a run's champion. */
#pragma once

#include "app/workflow/training/finish.h"

/* Whether an inherited population was trained or chosen on the time of the test period. */
bool run_has_seen_its_test(const Run *run);

/* After run_replay, and outside a transaction: counts the look at the test period, and judges it. */
MUST_CHECK bool run_judge(const Run *run, const RunResults *results, uint32_t generations, Database *database,
                          Verdict *verdict, Error *error);
