/* The finished run that is being validated, and what it takes to search again as it did. */
#pragma once

#include "app/workflow/records/stored_markets.h"
#include "app/workflow/task.h"
#include "app/workflow/training/run.h"

/* It must not move. */
typedef struct {
    Task *task;
    Database *database;
    StoredRun stored;
    StoredMarkets markets;
    RunBasis basis; /* its settings are the run's, with this command's hardware; it records champions only */
} ValidatedRun;

/* Claims the run. The caller destroys `validated`, after a failure too. */
MUST_CHECK bool validated_run_load(ValidatedRun *validated, Task *task, Database *database, int64_t run_id,
                                   Error *error);
void validated_run_destroy(ValidatedRun *validated);

/* How many searches like this one may share launches, for the memory that they take. At least one. */
uint32_t largest_group_like(const Run *run);

/* Tells the task's caller how many of some searches are done. Starts as {task, unit, total}. */
typedef struct {
    Task *task;
    const char *unit;
    uint32_t total;
    double first_at, first_done;
} SearchMeter;

/* Returns false, and marks the task as interrupted, if the caller wants the searches stopped. */
bool search_meter_report(SearchMeter *meter, double done);
