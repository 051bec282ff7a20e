/* The training loop. */
#pragma once

#include "app/workflow/training/run.h"

typedef enum { STOP_NOT_YET, STOP_GENERATIONS, STOP_PATIENCE, STOP_TIME_BUDGET, STOP_SIGNAL, STOP_COUNT } Stop;

extern const char *const STOP_NAMES[STOP_COUNT];

/* Whether the settings call a run complete. */
Stop stop_for(const Settings *settings, uint32_t generation, uint32_t champion_generation);

typedef struct {
    const Settings *settings;
    const Search *search;
    uint32_t generations_done; /* by this call */
    double seconds;
} Progress;

/* Is told of each generation, and returns false to stop after it. */
typedef bool (*Watcher)(void *context, const Progress *progress);

/* Steps the search of runs_create_search until it should stop, storing each generation and a last checkpoint. */
MUST_CHECK bool evolve(Database *database, const Run *runs, uint32_t run_count, Search *search, Watcher watch,
                       void *context, Stop *stop, Error *error);
