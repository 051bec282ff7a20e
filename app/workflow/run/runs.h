/* Runs that are searched together: a plain run alone, or some folds of a walk forward. Their life is runs_create,
 * trial_create for each, search_create, run_add or runs_restore, runs_evolve, runs_end_search, trial_replay,
 * runs_wait_for_database, a verdict and run_finish. */
#pragma once

#include "app/core/search/search.h"
#include "app/core/verdict/verdict.h"
#include "app/workflow/store/markets.h"
#include "app/workflow/store/recorder.h"
#include "storage/runs.h"

typedef enum {
    STOP_NOT_YET,
    STOP_GENERATIONS,
    STOP_PATIENCE,
    STOP_TIME_BUDGET,
    STOP_SIGNAL,
    STOP_GAIN,
    STOP_COUNT
} Stop;
extern const char *const STOP_NAMES[STOP_COUNT];

/* Whether the settings call a search complete. */
Stop stop_for(const SearchSettings *settings, uint32_t generation, uint32_t best_generation);

typedef struct {
    int64_t id;         /* zero until it is in a database */
    int64_t network_id; /* of its strategy, once the search has ended */
    TrialResults results;
} Run;

/* Owns its arrays and its search. */
typedef struct {
    Database *database;
    Problem *problem;
    uint32_t count;
    Trial *trials;
    Run *runs;
    Search *search;
    Recorder *recorder;
    Background writing_bars, writing_search;
    int threads; /* that there were, while some are left to the writer; or zero */
    Stop stop;
} Runs;

/* The caller destroys `runs`, after a failure too. */
MUST_CHECK bool runs_create(Runs *runs, Database *database, Problem *problem, uint32_t count, Error *error);
void runs_destroy(Runs *runs);

/* Of their search, from 0 to 1. */
double runs_share_done(const Runs *runs);

/* Inside a transaction: stores a run and its markets, and claims it. The caller fills in the lineage's name, parents,
 * settings and command. */
MUST_CHECK bool run_add(Runs *runs, uint32_t index, Lineage lineage, Error *error);

/* Ends the transaction of run_add for a run that is no fold, with its bars. Many bars take as long as some generations,
 * so they are written while the search starts. If that fails, there is no run. */
MUST_CHECK bool runs_commit_bars(Runs *runs, Error *error);
/* After that, or runs_evolve, the database is not the caller's until this has returned. */
MUST_CHECK bool runs_wait_for_database(Runs *runs, Error *error);

/* A search hears of a signal or of its time budget between steps, so those are kept to about this long. */
#define STEP_SECONDS 0.1

/* Is told of each step, with the generations done and the time taken by this call. Returns false to stop after it. */
typedef bool (*Watcher)(void *context, const Runs *runs, uint32_t generations_done, double seconds);
/* Steps the search until it should stop, storing each generation and a last checkpoint. The last of that is
 * written while the caller goes on. */
MUST_CHECK bool runs_evolve(Runs *runs, double step_seconds, Watcher watch, void *context, Error *error);

/* After search_take_strategies. */
void runs_end_search(Runs *runs);

/* Inside a transaction: stores the strategy, the results and the verdict in place of any earlier ones, and marks the
 * run as finished. */
MUST_CHECK bool run_finish(const Runs *runs, uint32_t index, const Verdict *verdict, bool is_fold, Error *error);

/* A stored run's problem. `source` has its settings. The caller destroys both results, after a failure too. */
MUST_CHECK bool problem_load(Problem *problem, StoredMarkets *markets, Database *database, const StoredRun *run,
                             ProblemSource source, Error *error);
