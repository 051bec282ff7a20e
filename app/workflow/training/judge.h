/* The verdict on a finished run. */
#pragma once

#include "app/core/verdict/verdict.h"
#include "app/workflow/training/finish.h"
#include "storage/database.h"

/* Whether an inherited population was trained or chosen on the time of the test period. */
bool run_has_seen_its_test(const Run *run);

/* After the run's replay, and outside a transaction: counts the look at the test period, and judges it. The caller
 * stores the verdict. With `walks_forward` it takes no look, and leaves the verdict to the walk. */
MUST_CHECK bool run_judge(const Run *run, const RunResults *results, bool walks_forward, Database *database,
                          Verdict *verdict, Error *error);
