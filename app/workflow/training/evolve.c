#include "app/workflow/training/evolve.h"

#include <math.h>

#include "app/workflow/training/recorder.h"
#include "data/base/clock.h"
#include "data/base/memory.h"

const char *const STOP_NAMES[STOP_COUNT] = {"", "generations", "patience", "time-budget", "signal"};

Stop stop_for(const Settings *settings, uint32_t generation, uint32_t champion_generation) {
    if (generation >= settings->generations) return STOP_GENERATIONS;
    return settings->patience && generation - champion_generation >= settings->patience ? STOP_PATIENCE : STOP_NOT_YET;
}

typedef struct {
    const Settings *settings;
    Search *search;
    uint32_t trial_count;
    Recorder *recorder;
    double started, checkpoint_at, checkpoint_cost;
} Loop;

static Stop stop_by_settings(const Loop *loop) {
    uint32_t generation = search_generation(loop->search), latest_champion = 0;
    for (uint32_t trial = 0; generation > 0 && trial < loop->trial_count; trial++)
        latest_champion = MAX(latest_champion, search_champion(loop->search, trial)->generation);
    return stop_for(loop->settings, generation, latest_champion);
}

/* A young run saves sooner than the interval, as long as that takes no more than a fiftieth of its time. */
static bool checkpoint_is_due(const Loop *loop) {
    double wait = fmax(fmax(0.5, 0.1 * (loop->checkpoint_at - loop->started)), 50 * loop->checkpoint_cost);
    return clock_seconds() - loop->checkpoint_at >= fmin(wait, loop->settings->checkpoint_interval);
}

static bool save_checkpoint(Loop *loop, Error *error) {
    static const double DISK_BYTES_A_SECOND = 2e8;
    double before = clock_seconds();
    size_t size;
    TRY(record_checkpoint(loop->recorder, loop->search, &size, error));
    loop->checkpoint_at = clock_seconds();
    loop->checkpoint_cost = loop->checkpoint_at - before + (double)size / DISK_BYTES_A_SECOND;
    return true;
}

static bool run_generations(Loop *loop, Watcher watch, void *context, Stop *stop, Error *error) {
    Progress progress = {loop->settings, loop->search, 0, 0};
    double budget = loop->settings->time_budget;
    for (*stop = stop_by_settings(loop); *stop == STOP_NOT_YET;) {
        TRY(search_step(loop->search, error));
        TRY(record_generation(loop->recorder, loop->search, error));
        progress.generations_done++;
        progress.seconds = clock_seconds() - loop->started;
        *stop = watch(context, &progress) ? stop_by_settings(loop) : STOP_SIGNAL;
        if (*stop == STOP_NOT_YET && budget > 0 && progress.seconds >= budget) *stop = STOP_TIME_BUDGET;
        if (*stop != STOP_NOT_YET || checkpoint_is_due(loop)) TRY(save_checkpoint(loop, error));
    }
    return recorder_flush(loop->recorder, error);
}

bool evolve(Database *database, const Run *runs, uint32_t run_count, Search *search, Watcher watch, void *context,
            Stop *stop, Error *error) {
    int64_t *run_ids;
    TRY(ALLOCATE(run_ids, run_count, error));
    for (uint32_t t = 0; t < run_count; t++) run_ids[t] = runs[t].id;
    RecorderSetup setup = {.database = database,
                           .settings = run_search_settings(runs),
                           .strategy = &runs->strategy,
                           .trial_count = run_count,
                           .run_ids = run_ids,
                           .record = runs->basis->settings.record,
                           .first_trial = run_trial(runs)};
    double now = clock_seconds();
    Loop loop = {&runs->basis->settings, search, run_count, .started = now, .checkpoint_at = now};
    bool ok = recorder_create(&setup, &loop.recorder, error) && run_generations(&loop, watch, context, stop, error);
    recorder_destroy(loop.recorder);
    memory_free(run_ids);
    return ok;
}
