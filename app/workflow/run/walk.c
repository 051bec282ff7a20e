#include "app/workflow/run/walk.h"

#include <inttypes.h>
#include <stdio.h>

#include "app/workflow/run/joined.h"
#include "app/workflow/run/limits.h"
#include "app/workflow/run/restore.h"
#include "storage/blobs.h"
#include "storage/verdicts.h"

typedef struct {
    Rerun *rerun;
    int64_t id, fit_id;
    FoldPlan plan;
    Periods *periods; /* [plan.count + 1][markets] */
    Joined joined;
} Walk;

/* Folds count from 0 here, and from 1 in the database. */
static const Periods *walk_periods(const Walk *walk, uint32_t fold) {
    return &walk->periods[(size_t)fold * walk->rerun->markets.count];
}

/* The fit on the latest bars is searched as one more fold. */
static uint32_t search_count(const Walk *walk) { return walk->plan.count + 1; }

static bool cut_periods(Walk *walk, Error *error) {
    const StoredMarkets *markets = &walk->rerun->markets;
    TRY(ALLOCATE(walk->periods, (size_t)search_count(walk) * markets->count, error));
    Periods *periods = walk->periods;
    for (uint32_t fold = 0; fold < search_count(walk); fold++) {
        bool trains = false, tests = fold == walk->plan.count;
        for (uint32_t m = 0; m < markets->count; m++, periods++) {
            *periods = periods_in_fold(&walk->rerun->problem, &walk->plan.folds[fold], m);
            trains |= period_if_in_universe(&markets->markets[m], periods->bars[PERIOD_TRAIN]).count > 0;
            tests |= periods->bars[PERIOD_TEST].count > 0;
        }
        if (!trains || !tests)
            return FAIL_USAGE(error, "no market has two bars to %s on in fold %u; use fewer and longer folds",
                              trains ? "test" : "train", fold + 1);
    }
    return true;
}

/* `resume` may have changed when the search stops, and nothing else. */
static int64_t identity_of(const Walk *walk, bool anchored) {
    const SearchSettings *settings = &walk->rerun->problem.settings;
    int64_t parts[] = {checksum_of(walk->plan.folds, walk->plan.count * sizeof(Fold)), anchored, settings->generations,
                       settings->patience};
    return checksum_of(parts, sizeof parts);
}

static bool plan_folds(Walk *walk, FoldRequest request, Error *error) {
    const StoredMarkets *markets = &walk->rerun->markets;
    uint32_t warm_up = strategy_first_bar(&walk->rerun->problem.strategy);
    Timeline timeline;
    Range *ranges;
    TRY(ALLOCATE(ranges, markets->count, error));
    for (uint32_t m = 0; m < markets->count; m++)
        if (markets->markets[m].count > warm_up) ranges[m] = (Range){warm_up, markets->markets[m].count - warm_up};
    bool ok = timeline_create(&timeline, markets->markets, ranges, markets->count, ALIGN_BY_TIME, error) &&
              folds_plan(&timeline, request, validation_share(markets), &walk->plan, error);
    timeline_destroy(&timeline);
    memory_free(ranges);
    return ok;
}

/* Plans the folds, and finds the walk forward with that plan or adds one. */
static bool open_walk(Walk *walk, FoldRequest request, Error *error) {
    const Rerun *rerun = walk->rerun;
    TRY(plan_folds(walk, request, error) && cut_periods(walk, error));
    WalkRow row = {request.anchored, walk->plan.count, rerun->stored.generations};
    int64_t identity = identity_of(walk, request.anchored);
    return database_begin(rerun->database, error) &&
           database_end(rerun->database,
                        database_open_walk(rerun->database, rerun->stored.id, identity, row, &walk->id, error), error);
}

static void describe_walk(const Walk *walk) {
    static const double LARGE = 1e9;
    const Rerun *rerun = walk->rerun;
    double bytes = 0, room = free_disk_space(rerun->messages->db);
    for (uint32_t fold = 0; fold < search_count(walk); fold++) {
        StoredSize size = stored_size_of(&rerun->problem, walk_periods(walk, fold));
        bytes += MAX(rerun->problem.settings.generations, rerun->stored.generations) * size.each_generation +
                 size.checkpoints + size.fold_results;
    }
    say_note(rerun->messages,
             "Repeating the search of run %" PRId64
             " in %u folds and on the latest bars, which takes an estimated %s in %s",
             rerun->stored.id, walk->plan.count, format_size(bytes).text, rerun->messages->db);
    if (bytes > MIN(LARGE, room))
        say_warning(rerun->messages, "the folds may store %s, and the disk has %s free; fewer folds store less",
                    format_size(bytes).text, format_size(room).text);
}

/* Folds that have come equally far. */
typedef struct {
    Walk *walk;
    uint32_t first;
    Runs runs;
} Group;

typedef struct {
    int64_t run_id; /* zero if it has not begun */
    uint32_t generations;
    bool finished;
} FoldState;

static bool load_state(const Walk *walk, uint32_t fold, FoldState *state, Error *error) {
    Database *database = walk->rerun->database;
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

static bool take_finished(Walk *walk, uint32_t fold, int64_t run_id, Error *error) {
    if (fold < walk->plan.count) return joined_add(&walk->joined, &walk->plan.folds[fold], run_id, error);
    walk->fit_id = run_id;
    return true;
}

/* Takes the folds from the group's first on, while they are as far on as that one. Takes none if it has finished. */
static bool gather(Group *group, uint32_t most, Error *error) {
    Walk *walk = group->walk;
    Problem *problem = &walk->rerun->problem;
    Runs *runs = &group->runs;
    FoldState first, state;
    TRY(load_state(walk, group->first, &first, error));
    if (first.finished) return take_finished(walk, group->first, first.run_id, error);
    TRY(runs_create(runs, walk->rerun->database, problem, most, error));
    for (runs->count = 0; runs->count < most;) {
        uint32_t t = runs->count, fold = group->first + t;
        TRY(load_state(walk, fold, &state, error));
        if (state.finished || state.generations != first.generations || !state.run_id != !first.run_id) break;
        runs->runs[runs->count++].id = state.run_id;
        Random random = random_branch(random_stream(problem->settings.seed, RANDOM_FOLD), fold + 1);
        TRY(trial_create(&runs->trials[t], problem, walk_periods(walk, fold), random, 0, error));
    }
    return true;
}

static bool add_fold(Group *group, uint32_t trial, Error *error) {
    Rerun *rerun = group->walk->rerun;
    const int64_t *starts = group->walk->plan.folds[group->first + trial].starts;
    char validation[TIME_TEXT_SIZE], test[TIME_TEXT_SIZE];
    Buffer settings = {0};
    uint32_t number = group->first + trial + 1;
    bool is_fold = number <= group->walk->plan.count;
    if (is_fold)
        snprintf(rerun->settings.split, sizeof rerun->settings.split, "%s,%s",
                 time_format(starts[PERIOD_VALIDATION], validation), time_format(starts[PERIOD_TEST], test));
    else
        settings_leave_out_test(&rerun->settings, validation_share(&rerun->markets));
    bool ok = settings_append_stored(&settings, &rerun->settings, error);
    Lineage origin = {.parent_id = rerun->stored.id,
                      .fold = is_fold ? number : 0,
                      .refit_of = is_fold ? 0 : rerun->stored.id,
                      .command = rerun->command,
                      .settings = settings.bytes};
    ok = ok && run_add(&group->runs, trial, origin, error) &&
         database_add_fold(rerun->database, group->walk->id, number, group->runs.runs[trial].id, error);
    buffer_destroy(&settings);
    return ok;
}

static bool start(Group *group, Error *error) {
    const Walk *walk = group->walk;
    Runs *runs = &group->runs;
    if (!search_create(runs->trials, runs->count, walk->rerun->cluster,
                       (double)(search_count(walk) - group->first) / runs->count, &runs->search, error))
        return FAIL(error, "fold %u: %s", group->first + 1, error->message);
    if (runs->runs->id) return runs_restore(runs, NULL, &(uint32_t){0}, error);
    TRY(database_begin(runs->database, error));
    bool ok = true;
    for (uint32_t t = 0; ok && t < runs->count; t++) ok = add_fold(group, t, error);
    return database_end(runs->database, ok, error);
}

static bool watch_generation(void *context, const Runs *runs, uint32_t done, double seconds) {
    const Group *group = context;
    double share = runs_share_done(runs);
    return (void)done, (void)seconds, rerun_report(group->walk->rerun, group->first + share * runs->count);
}

/* The folds finish in order, since each goes on from the targets of the one before. */
static bool finish_fold(const Group *group, uint32_t trial, Error *error) {
    Walk *walk = group->walk;
    const Runs *runs = &group->runs;
    Run *run = &runs->runs[trial];
    uint32_t fold = group->first + trial;
    bool is_fold = fold < walk->plan.count;
    Verdict verdict = verdict_untested(
        is_fold ? "" : "This is the fit on the latest bars of a walk forward that has no verdict yet.");
    if (is_fold)
        verdict_add_sentence(
            &verdict,
            "This is fold %u of a walk forward, and a fold is not judged alone. The verdict on them all "
            "is with run %" PRId64 ".",
            fold + 1, walk->rerun->stored.id);
    runs->trials[trial].carried = is_fold ? walk->joined.carried : NULL;
    TRY(trial_replay(&runs->trials[trial], &run->results, error) && database_begin(runs->database, error) &&
        database_end(runs->database, run_finish(runs, trial, &verdict, is_fold, error), error));
    trial_results_destroy(&run->results);
    return take_finished(walk, fold, run->id, error);
}

static bool stop_folds(const Runs *runs, Error *error) {
    for (uint32_t t = 0; t < runs->count; t++)
        TRY(database_stop_run(runs->database, runs->runs[t].id, false, STOP_NAMES[runs->stop], error));
    return true;
}

static bool run_group(Group *group, Error *error) {
    Runs *runs = &group->runs;
    TRY(start(group, error) && runs_evolve(runs, STEP_SECONDS, watch_generation, group, error));
    if (runs->stop == STOP_SIGNAL)
        return runs_wait_for_database(runs, error) && database_begin(runs->database, error) &&
               database_end(runs->database, stop_folds(runs, error), error);
    TRY(search_take_strategies(runs->search, true, error));
    runs_end_search(runs);
    TRY(runs_wait_for_database(runs, error));
    for (uint32_t t = 0; t < runs->count; t++) TRY(finish_fold(group, t, error));
    return true;
}

static bool evolve_folds(Walk *walk, Error *error) {
    Rerun *rerun = walk->rerun;
    uint32_t largest = 1;
    rerun->unit = "fold";
    rerun->total = search_count(walk);
    for (uint32_t next = 0; next < search_count(walk) && !rerun->messages->interrupted;) {
        Group group = {.walk = walk, .first = next};
        /* A group stops as one, so with patience a fold's result would depend on its company. */
        if (!rerun->problem.settings.patience)
            TRY(find_largest_group(&rerun->problem, rerun->cluster, &largest, error));
        bool ok = gather(&group, MIN(largest, search_count(walk) - next), error) &&
                  (group.runs.count == 0 || run_group(&group, error));
        next += MAX(group.runs.count, 1);
        runs_destroy(&group.runs);
        TRY(ok);
    }
    return true;
}

bool walk_forward(Rerun *rerun, FoldRequest request, Error *error) {
    Walk walk = {.rerun = rerun};
    bool ok =
        open_walk(&walk, request, error) && joined_create(&walk.joined, rerun, walk.id, walk.plan.folds[0], error);
    if (ok) describe_walk(&walk);
    ok = ok && evolve_folds(&walk, error) &&
         (rerun->messages->interrupted || joined_judge(&walk.joined, walk.fit_id, error));
    joined_destroy(&walk.joined);
    memory_free(walk.plan.folds);
    memory_free(walk.periods);
    return ok;
}
