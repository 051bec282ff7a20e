/* What other commands need of `validate`. */
#pragma once

#include "app/workflow/task.h"
#include "storage/database.h"

/* Fails if the settings of a walk forward make no sense, so that `train` can say so before its search. */
MUST_CHECK bool walk_forward_check(const Settings *settings, Error *error);

/* Walks a finished run forward as the task's settings ask, and stores the verdict. It adds nothing to the task's
 * results. `finished` is false if it was cancelled, and then it has warned. */
MUST_CHECK bool walk_forward_run(Task *task, Database *database, int64_t run_id, bool *finished, Error *error);

/* Adds `permutation_test` and `walk_forward`, each perhaps null, to the open object of the task's JSON, and their
 * verdicts to its summary; with `show_folds`, the table of the folds too. */
MUST_CHECK bool validations_describe(Task *task, Database *database, int64_t run_id, bool show_folds, Error *error);
