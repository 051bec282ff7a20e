/* Evolves the folds of a walk forward, in groups that share their launches. */
#include <inttypes.h>
#include <stdio.h>

#include "app/workflow/training/finish.h"
#include "app/workflow/training/restore.h"
#include "app/workflow/validation/walk.h"
#include "data/base/memory.h"
#include "storage/validations.h"

/* Folds that have come equally far. */
typedef struct {
    const Walk *walk;
    Observer observer;
    Range folds;
    Run *runs; /* [folds.count] */
    Search *search;
} Group;

typedef struct {
    int64_t run_id; /* zero if it has not begun */
    uint32_t generations;
    bool finished;
} FoldState;

static bool load_state(const Walk *walk, uint32_t fold, FoldState *state, Error *error) {
    Database *database = walk->validated->database;
    StoredRun run;
    *state = (FoldState){0};
    TRY(database_find_fold(database, walk->id, fold + 1, &state->run_id, error));
    if (!state->run_id) return true;
    TRY(database_claim_run(database, state->run_id, error));
    bool ok = database_load_run(database, state->run_id, &run, error);
    if (ok) *state = (FoldState){run.id, run.generations, stored_run_is_finished(&run)};
    stored_run_destroy(&run);
    return ok;
}

static bool prepare_fold(const Walk *walk, uint32_t fold, int64_t run_id, Run *run, Error *error) {
    const StoredMarkets *markets = &walk->validated->markets;
    const int64_t *starts = walk->plan.folds[fold].starts;
    char validation[TIME_TEXT_SIZE], test[TIME_TEXT_SIZE];
    TRY(run_prepare(run, &walk->validated->settings, markets->markets, markets->count, walk_periods(walk, fold),
                    error));
    snprintf(run->settings.split, sizeof run->settings.split, "%s,%s",
             time_format(starts[PERIOD_VALIDATION], validation), time_format(starts[PERIOD_TEST], test));
    run->id = run_id;
    run->random = random_branch(random_stream(run->settings.seed, RANDOM_FOLD), fold + 1);
    return true;
}

/* Takes the folds from the group's first on, while they are as far on as that one. Takes none if it has finished. */
static bool gather(Group *group, uint32_t most, Error *error) {
    FoldState first, state;
    TRY(load_state(group->walk, group->folds.first, &first, error));
    if (first.finished) return true;
    TRY(ALLOCATE(group->runs, most, error));
    while (group->folds.count < most) {
        uint32_t fold = group->folds.first + group->folds.count;
        TRY(load_state(group->walk, fold, &state, error));
        if (state.finished || state.generations != first.generations || !state.run_id != !first.run_id) break;
        TRY(prepare_fold(group->walk, fold, state.run_id, &group->runs[group->folds.count++], error));
    }
    return true;
}

static bool add_runs(Group *group, const char *command, Error *error) {
    const ValidatedRun *validated = group->walk->validated;
    for (uint32_t i = 0; i < group->folds.count; i++) {
        RunOrigin origin = {.parent_id = validated->stored.id,
                            .fold = group->folds.first + i + 1,
                            .backend = BACKEND_NAMES[evaluator_backend(search_evaluator(group->search))],
                            .command = command};
        TRY(run_add(&group->runs[i], validated->database, origin, error));
        TRY(database_add_fold(validated->database, group->walk->id, origin.fold, group->runs[i].id, error));
    }
    return true;
}

static bool start(Group *group, const char *command, Error *error) {
    Database *database = group->walk->validated->database;
    uint32_t damaged;
    TRY(runs_create_search(group->runs, group->folds.count, &group->search, error));
    if (group->runs->id) return runs_restore(database, group->runs, group->folds.count, group->search, &damaged, error);
    return database_begin(database, error) && database_end(database, add_runs(group, command, error), error);
}

static bool watch_generation(void *context, const Progress *progress) {
    const Group *group = context;
    double share = (double)search_generation(progress->search) / progress->settings->generations;
    return group->observer.watch(group->observer.context, group->folds.first + share * group->folds.count,
                                 group->walk->plan.count);
}

static bool finish_fold(Group *group, uint32_t trial, Stop stop, Error *error) {
    const ValidatedRun *validated = group->walk->validated;
    Run *run = &group->runs[trial];
    if (stop == STOP_SIGNAL) return database_stop_run(validated->database, run->id, false, STOP_NAMES[stop], error);
    Verdict verdict = verdict_untested("");
    verdict_add_sentence(&verdict,
                         "This is fold %u of a walk forward, and a fold is not judged alone. The verdict on them all "
                         "is with run %" PRId64 ".",
                         group->folds.first + trial + 1, validated->stored.id);
    RunResults results = {0};
    run->settings.hardware.backend = BACKEND_CPU; /* one network is not worth setting up a GPU for */
    bool ok = run_take_champion(run, group->search, trial, error) && run_replay(run, &results, error) &&
              run_finish(run, &results, &verdict, stop, validated->database, error);
    run_results_destroy(&results);
    return ok;
}

static bool run_group(Group *group, const char *command, bool *finished, Error *error) {
    Database *database = group->walk->validated->database;
    Stop stop;
    TRY(start(group, command, error));
    TRY(evolve(database, group->runs, group->folds.count, group->search, watch_generation, group, &stop, error));
    *finished = stop != STOP_SIGNAL;
    for (uint32_t trial = 0; trial < group->folds.count; trial++)
        TRY(database_begin(database, error) && database_end(database, finish_fold(group, trial, stop, error), error));
    return true;
}

bool walk_evolve(const Walk *walk, const char *command, Observer observer, bool *finished, Error *error) {
    uint32_t largest;
    TRY(validated_run_largest_group(walk->validated, &largest, error));
    /* A group stops as one, so with patience a fold's result would depend on its company. */
    if (walk->validated->settings.patience) largest = 1;
    *finished = true;
    for (uint32_t next = 0; next < walk->plan.count && *finished;) {
        Group group = {walk, observer, {next, 0}, NULL, NULL};
        bool ok = gather(&group, MIN(largest, walk->plan.count - next), error) &&
                  (group.folds.count == 0 || run_group(&group, command, finished, error));
        search_destroy(group.search);
        for (uint32_t i = 0; i < group.folds.count; i++) run_destroy(&group.runs[i]);
        memory_free(group.runs);
        TRY(ok);
        next += MAX(group.folds.count, 1);
    }
    return true;
}
