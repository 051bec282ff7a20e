/* A run, ready to search: its settings, markets, periods and scaled features. Its life is
 * run_prepare, run_add or run_restore, evolve, run_take_champion, run_replay, run_judge and run_finish. */
#pragma once

#include "app/core/search/search.h"
#include "app/core/strategy/inputs.h"
#include "app/core/strategy/strategy.h"
#include "app/workflow/settings/settings.h"
#include "data/periods.h"

typedef struct {
    int64_t id; /* zero until it is in a database */
    Settings settings;
    Random random;
    uint32_t market_count;
    const Bars *markets;
    Range *ranges[PERIOD_COUNT]; /* [market_count] each */
    Inputs inputs;
    TrialMarket *trial_markets;
    Strategy strategy;
    int64_t champion_id;
} Run;

/* Checks what needs no bars, and spells the features out. */
MUST_CHECK bool run_check_settings(Settings *settings, Error *error);

/* NULL periods are cut by the settings' split. The markets outlive `run`, which the caller destroys, after a
 * failure too. */
MUST_CHECK bool run_prepare(Run *run, const Settings *settings, const Bars *markets, uint32_t market_count,
                            const Periods *periods, Error *error);
void run_destroy(Run *run);

SearchSettings run_search_settings(const Run *run);
Trial run_trial(const Run *run);

/* The bytes of its bars, its features and its share of a search. */
double run_memory_needed(const Run *run);

/* One search for runs that share their settings; trial t is runs[t]. One too large for memory is refused. */
MUST_CHECK bool runs_create_search(const Run *runs, uint32_t run_count, Search **search, Error *error);

/* Inside a transaction: stores the run and its markets, and claims it. The caller fills in the origin's name,
 * lineage, backend and command. */
MUST_CHECK bool run_add(Run *run, Database *database, RunOrigin origin, Error *error);

/* Copies the champion into the run's strategy, after which the search may be destroyed. */
MUST_CHECK bool run_take_champion(Run *run, const Search *search, uint32_t trial, Error *error);
