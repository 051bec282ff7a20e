/* What `train` and `resume` share: a run from its first or restored generation to its results. */
#pragma once

#include "app/workflow/task.h"
#include "app/workflow/training/finish.h"

/* Starts as {.task = task}, and must not move. */
typedef struct {
    Task *task;
    Database *database;
    RunBasis basis;
    Run run;
    Search *search;
    Score *scores; /* a champion's */
    RunResults results;
    size_t stored_warnings; /* how many of the task's the database has */
} Training;

void training_destroy(Training *training);

/* Inside a transaction: keeps with the run the warnings that it lacks. */
MUST_CHECK bool store_warnings(Training *training, bool of_results, Error *error);

/* Evolves, replays, judges and stores the run, walks it forward if that was asked for, and describes it. */
MUST_CHECK bool training_carry_on(Training *training, Error *error);
