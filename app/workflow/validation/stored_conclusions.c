#include "app/workflow/validation/stored.h"

#include <math.h>

#include "app/workflow/training/stored_results.h"
#include "data/base/memory.h"

static bool load_permutations(Database *database, int64_t run_id, StoredPermutations *stored, Error *error) {
    TRY(verdict_load(database, (VerdictKey){run_id, BASIS_PERMUTATIONS, 0}, &stored->verdict, error));
    if (!verdict_exists(&stored->verdict)) return true;
    Buffer rows = {0};
    uint32_t count = (uint32_t)fmin(fmax(stored->verdict.evidence[EVIDENCE_DRAWS], 0), UINT32_MAX);
    bool ok = database_load_permutations(database, run_id, count, &rows, error);
    stored->permutations = (Permutation *)rows.bytes;
    stored->count = (uint32_t)(rows.size / sizeof(Permutation));
    return ok;
}

static bool load_fold(Database *database, int64_t walk_id, uint32_t number, StoredFold *fold, Error *error) {
    TRY(database_find_fold(database, walk_id, number, &fold->run_id, error));
    StoredRun run = {0};
    bool ok = !fold->run_id || database_load_run(database, fold->run_id, &run, error);
    for (Period period = 0; ok && period < PERIOD_COUNT; period++)
        ok = headline_load(database, &run, period, &fold->periods[period], error);
    stored_run_destroy(&run);
    return ok;
}

static bool load_walk(Database *database, int64_t run_id, StoredWalk *walk, Error *error) {
    TRY(database_find_judged_walk(database, run_id, &walk->id, error));
    TRY(verdict_load(database, (VerdictKey){run_id, BASIS_WALK_FORWARD, walk->id}, &walk->verdict, error));
    if (!walk->id) return true;
    TRY(summary_load(database, joined_network_id(walk->id), PORTFOLIO, PERIOD_TEST, &walk->joined, error));
    TRY(database_load_walk(database, walk->id, &walk->anchored, &walk->fold_count, error));
    TRY(ALLOCATE(walk->folds, walk->fold_count, error));
    for (uint32_t i = 0; i < walk->fold_count; i++) TRY(load_fold(database, walk->id, i + 1, &walk->folds[i], error));
    return true;
}

bool conclusions_load(Database *database, int64_t run_id, Conclusions *conclusions, Error *error) {
    *conclusions = (Conclusions){0};
    return verdict_of_run(database, run_id, &conclusions->verdict, error) &&
           load_permutations(database, run_id, &conclusions->permutations, error) &&
           load_walk(database, run_id, &conclusions->walk, error);
}

void conclusions_destroy(Conclusions *conclusions) {
    memory_free(conclusions->permutations.permutations);
    memory_free(conclusions->walk.folds);
    *conclusions = (Conclusions){0};
}
