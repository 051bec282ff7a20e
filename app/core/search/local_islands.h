/* The islands that one process holds, and a generation of them. All trials' islands are numbered in one row,
 * trial after trial, and each process has a range of that row. */
#pragma once

#include "app/core/evolution/islands.h"
#include "app/core/search/search.h"

typedef struct LocalIslands LocalIslands;

/* An island's report, with its leader's standing in the contest for champion. */
typedef struct {
    IslandReport report;
    double standing;
} IslandResult;

/* `islands` is not empty. The caller destroys `local`, after a failure too. */
MUST_CHECK bool local_islands_create(const SearchSettings *settings, const Trial *trials, Range islands,
                                     LocalIslands **local, Error *error);
void local_islands_destroy(LocalIslands *local);

/* `arrivals` has an entry for each local island. Fills `results`, likewise, and adds to `work`. */
MUST_CHECK bool local_islands_step(LocalIslands *local, const Arrivals *arrivals, IslandResult *results,
                                   SearchWork *work, Error *error);

Islands *local_islands_evolving(const LocalIslands *local);
Evaluator *local_islands_evaluator(const LocalIslands *local);

Backend local_islands_backend(const LocalIslands *local);
const char *local_islands_hardware(const LocalIslands *local);

static inline Shape shape_of_search(const SearchSettings *settings) {
    return (Shape){settings->feature_count, settings->window,
                   settings->model == MODEL_COMMITTEE ? 1 : output_count_for(settings->rules.positions)};
}
