#include "app/workflow/run/runs.h"

#include <math.h>
#include <omp.h>

#include "app/formats/json/strategy.h"
#include "app/workflow/store/results.h"
#include "app/workflow/store/strategies.h"
#include "data/base/clock.h"
#include "storage/database.h"

const char *const STOP_NAMES[STOP_COUNT] = {"", "generations", "patience", "time-budget", "signal", "gain"};

Stop stop_for(const SearchSettings *settings, uint32_t generation, uint32_t best_generation) {
    if (settings->generations && generation >= settings->generations) return STOP_GENERATIONS;
    return settings->patience && generation - best_generation >= settings->patience ? STOP_PATIENCE : STOP_NOT_YET;
}

double runs_share_done(const Runs *runs) {
    double done = search_generation(runs->search);
    return done / (done + search_generations_left(runs->search));
}

bool runs_create(Runs *runs, Database *database, Problem *problem, uint32_t count, Error *error) {
    *runs = (Runs){.database = database, .problem = problem};
    TRY(ALLOCATE(runs->trials, count, error) && ALLOCATE(runs->runs, count, error));
    runs->count = count;
    return true;
}

void runs_destroy(Runs *runs) {
    (void)!runs_wait_for_database(runs, &(Error){0});
    search_destroy(runs->search);
    for (uint32_t t = 0; t < runs->count; t++) {
        trial_results_destroy(&runs->runs[t].results);
        trial_destroy(&runs->trials[t]);
    }
    memory_free(runs->trials);
    memory_free(runs->runs);
    *runs = (Runs){.database = runs->database};
}

bool run_add(Runs *runs, uint32_t index, Lineage lineage, Error *error) {
    const Trial *trial = &runs->trials[index];
    const Markets *markets = &runs->problem->markets;
    int64_t *id = &runs->runs[index].id;
    Buffer strategy = {0};
    bool ok = strategy_append_origin(&strategy, &trial->strategy, error);
    lineage.strategy = strategy.bytes;
    lineage.version = EVOTRADE_VERSION;
    lineage.backend = BACKEND_NAMES[search_setup(runs->search)->backend];
    ok = ok && database_add_run(runs->database, &lineage, id, error) &&
         markets_save(runs->database, *id, lineage.parent_id, markets->bars, markets->count, markets->input_count,
                      trial->periods, error);
    buffer_destroy(&strategy);
    return ok;
}

static bool write_bars(void *context, Error *error) {
    const Runs *runs = context;
    const Markets *markets = &runs->problem->markets;
    uint32_t count = markets->count + markets->input_count;
    return database_end(runs->database, markets_save_bars(runs->database, runs->runs->id, markets->bars, count, error),
                        error);
}

bool runs_commit_bars(Runs *runs, Error *error) {
    enum { BARS_WORTH_A_WRITER = 50000 };
    if (trial_training_bars(runs->trials) < BARS_WORTH_A_WRITER) return write_bars(runs, error);
    background_start(&runs->writing_bars, write_bars, runs);
    return true;
}

bool runs_wait_for_database(Runs *runs, Error *error) {
    bool has_search = background_wait(&runs->writing_search, error);
    recorder_destroy(runs->recorder);
    if (runs->threads) omp_set_num_threads(runs->threads);
    runs->recorder = NULL;
    runs->threads = 0;
    return background_wait(&runs->writing_bars, error) && has_search;
}

static Stop stop_by_settings(const Runs *runs) {
    uint32_t latest_best = 0;
    if (!runs->problem->settings.generations && search_generations_left(runs->search) == 0) return STOP_GAIN;
    for (uint32_t t = 0; t < runs->count; t++) latest_best = MAX(latest_best, search_best(runs->search, t)->generation);
    return stop_for(&runs->problem->settings, search_generation(runs->search), latest_best);
}

static bool run_generations(Runs *runs, double step_seconds, Watcher watch, void *context, Error *error) {
    Recorder *recorder = runs->recorder;
    static const double DISK_BYTES_A_SECOND = 2e8;
    const SearchSettings *settings = &runs->problem->settings;
    double started = clock_seconds(), saved_at = started, saving_cost = 0;
    runs->stop = stop_by_settings(runs);
    for (uint32_t done = 0; runs->stop == STOP_NOT_YET;) {
        TRY(search_step(runs->search, fmin(step_seconds, settings->checkpoint_interval), error) &&
            record_step(recorder, error));
        done += search_last_step(runs->search).count;
        double now = clock_seconds();
        runs->stop = watch(context, runs, done, now - started) ? stop_by_settings(runs) : STOP_SIGNAL;
        if (runs->stop == STOP_NOT_YET && settings->time_budget > 0 && now - started >= settings->time_budget)
            runs->stop = STOP_TIME_BUDGET;
        /* A young run saves sooner than the interval, as long as that takes no more than a fiftieth of its time. */
        double wait =
            fmin(fmax(fmax(0.5, 0.1 * (saved_at - started)), 50 * saving_cost), settings->checkpoint_interval);
        bool would_stall = recorder_is_held_up(recorder) ||
                           (recorder_is_writing(recorder) && now - saved_at < settings->checkpoint_interval);
        if (runs->stop == STOP_NOT_YET && (now - saved_at < wait || would_stall)) continue;
        size_t size;
        TRY(record_checkpoint(recorder, &size, error) &&
            (runs->stop != STOP_NOT_YET || recorder_commit(recorder, error)));
        saved_at = clock_seconds();
        saving_cost = saved_at - now + (double)size / DISK_BYTES_A_SECOND;
    }
    return true;
}

static bool flush(void *recorder, Error *error) { return recorder_flush(recorder, error); }

bool runs_evolve(Runs *runs, double step_seconds, Watcher watch, void *context, Error *error) {
    int64_t *ids;
    TRY(ALLOCATE(ids, runs->count, error));
    for (uint32_t t = 0; t < runs->count; t++) ids[t] = runs->runs[t].id;
    bool ok = recorder_create(runs->database, runs->search, runs->trials, ids, runs->count, &runs->recorder, error);
    if (ok) recorder_follow(runs->recorder, &runs->writing_bars);
    runs->threads = omp_get_max_threads();
    omp_set_num_threads(threads_beside_writer());
    ok = ok && run_generations(runs, step_seconds, watch, context, error);
    if (ok) background_start(&runs->writing_search, flush, runs->recorder);
    memory_free(ids);
    return ok;
}

void runs_end_search(Runs *runs) {
    for (uint32_t t = 0; t < runs->count; t++) {
        Run *run = &runs->runs[t];
        run->network_id = best_network_id(&runs->trials[t], run->id, search_best(runs->search, t));
        if (!run->network_id) run->network_id = committee_network_id(run->id);
    }
    search_destroy(runs->search);
    runs->search = NULL;
}

bool run_finish(const Runs *runs, uint32_t index, const Verdict *verdict, bool is_fold, Error *error) {
    const Run *run = &runs->runs[index];
    const Trial *trial = &runs->trials[index];
    Database *database = runs->database;
    TRY(database_replace_champion(database, run->id, trial->generations, run->network_id,
                                  runs->problem->settings.record != RECORD_BEST, error));
    if (!strategy_is_one_network(&trial->strategy)) TRY(members_save(database, run->id, trial, error));
    for (Period period = 0; period < PERIOD_COUNT; period++)
        TRY(results_save(database, run->network_id, is_fold, period, &run->results.periods[period],
                         &run->results.decisions[period], error));
    return verdict_save(database, (VerdictKey){run->id, BASIS_TEST, 0}, verdict, error) &&
           database_stop_run(database, run->id, true, STOP_NAMES[runs->stop], error);
}

bool problem_load(Problem *problem, StoredMarkets *markets, Database *database, const StoredRun *run,
                  ProblemSource source, Error *error) {
    Strategy origin = {0};
    bool ok =
        markets_load(database, run->id, true, markets, error) && strategy_load_origin(database, run, &origin, error);
    source.terms.by_symbol = origin.terms.by_symbol;
    source.bars = markets->markets;
    source.bar_sets = markets->count + markets->input_count;
    source.periods = markets->periods;
    ok = ok && problem_create(problem, &source, error);
    /* An inheritance may have widened these. */
    problem->strategy.seen_from = origin.seen_from;
    problem->strategy.seen_until = origin.seen_until;
    strategy_destroy(&origin);
    return ok;
}
