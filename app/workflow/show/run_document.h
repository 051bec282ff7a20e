/* A stored run as `show` gives it. */
#pragma once

#include "app/workflow/task.h"
#include "storage/runs.h"

/* Adds the run's keys to the open object. Its stored warnings are not among them. */
MUST_CHECK bool run_put_members(Json *json, Database *database, const StoredRun *run, Error *error);

/* Fills the task's document and page, and says what to do next. */
MUST_CHECK bool describe_run(Task *task, Database *database, int64_t run_id, Error *error);
