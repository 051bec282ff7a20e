#include <stdio.h>

#include "app/cli/bench/scratch_folder.h"
#include "app/cli/bench/timing.h"
#include "app/workflow/store/recorder.h"
#include "data/base/clock.h"
#include "storage/runs.h"

/* The first generations allocate memory. Only a few more are timed, so that the population is still the workload's. */
enum { WARM_UP_GENERATIONS = 2, MOST_GENERATIONS = 20 };
static const double ENOUGH_SECONDS = 1;

static SearchWork mean_work(SearchWork end, SearchWork start, uint32_t count) {
    return (SearchWork){
        .breed_seconds = (end.breed_seconds - start.breed_seconds) / count,
        .pack_seconds = (end.pack_seconds - start.pack_seconds) / count,
        .transfer_seconds = (end.transfer_seconds - start.transfer_seconds) / count,
        .evaluate_seconds = (end.evaluate_seconds - start.evaluate_seconds) / count,
        .select_seconds = (end.select_seconds - start.select_seconds) / count,
        .validate_seconds = (end.validate_seconds - start.validate_seconds) / count,
        .networks_skipped = (end.networks_skipped - start.networks_skipped) / count,
        .connections_evaluated = (end.connections_evaluated - start.connections_evaluated) / count,
    };
}

/* Storing is all the time that the search did not take, the last commit's wait included. */
static bool time_steps(Search *search, Recorder *recorder, GenerationTiming *timing, Error *error) {
    while (search_generation(search) < WARM_UP_GENERATIONS)
        TRY(search_step(search, 0, error) && record_step(recorder, error));
    TRY(recorder_flush(recorder, error));
    SearchWork before = search_work(search);
    double start = clock_seconds(), searching = 0;
    uint32_t count = 0;
    do {
        searching -= clock_seconds();
        TRY(search_step(search, 0, error));
        searching += clock_seconds();
        TRY(record_step(recorder, error));
    } while (++count < MOST_GENERATIONS && clock_seconds() - start < ENOUGH_SECONDS);
    TRY(recorder_flush(recorder, error));
    timing->seconds = (clock_seconds() - start) / count;
    timing->store_seconds = timing->seconds - searching / count;
    timing->work = mean_work(search_work(search), before, count);
    return true;
}

static bool time_into(const char *path, const PreparedWorkload *prepared, GenerationTiming *timing, Error *error) {
    const Lineage origin = {
        .backend = "bench", .version = EVOTRADE_VERSION, .command = "bench", .settings = "{}", .strategy = "{}"};
    Problem problem = prepared->problem;
    Trial trial = {0};
    int64_t run_id;
    Database *database = NULL;
    Search *search = NULL;
    Recorder *recorder = NULL;
    bool ok = database_open(path, OPEN_CREATE, &database, error) && database_begin(database, error) &&
              database_end(database, database_add_run(database, &origin, &run_id, error), error) &&
              workload_search(&problem, &prepared->periods, &trial, &search, error) &&
              search_start_from(search, prepared->genomes, error) &&
              recorder_create(database, search, &trial, &run_id, 1, &recorder, error) &&
              time_steps(search, recorder, timing, error);
    recorder_destroy(recorder);
    search_destroy(search);
    trial_destroy(&trial);
    database_close(database);
    return ok;
}

bool time_generation(const PreparedWorkload *prepared, GenerationTiming *timing, Error *error) {
    ScratchFolder folder;
    char path[PATH_SIZE];
    TRY(scratch_folder_create(&folder, error));
    snprintf(path, sizeof path, "%s/bench.db", folder.path);
    return scratch_folder_remove(&folder, time_into(path, prepared, timing, error), error);
}
