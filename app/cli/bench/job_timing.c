/* Times a committee's whole `train`, from a CSV file to the stored verdict. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "app/cli/bench/scratch_folder.h"
#include "app/cli/bench/timing.h"
#include "data/base/clock.h"

static bool write_market(FILE *file, uint32_t number, uint32_t bar_count, Error *error) {
    enum { FIRST_SECOND = 1000000000 };
    MadeUpMarket market;
    bool ok = made_up_market_create(&market, bar_count, 0, number, error);
    const Bars *bars = &market.bars;
    for (uint32_t i = 0; ok && i < bar_count; i++)
        fprintf(file, "%lld,M%u,%.5f,%.5f,%.5f,%.5f\n", (long long)FIRST_SECOND + bars->time[i] / MICROSECONDS_A_SECOND,
                number, bars->open[i], bars->high[i], bars->low[i], bars->close[i]);
    made_up_market_destroy(&market);
    return ok;
}

static bool write_prices(const char *path, const JobTiming *timing, Error *error) {
    FILE *file = fopen(path, "w");
    bool ok = true;
    if (!file) return FAIL(error, "cannot write %s: %s", path, strerror(errno));
    fputs("time,symbol,open,high,low,close\n", file);
    for (uint32_t m = 0; ok && m < timing->markets; m++) ok = write_market(file, m, timing->bars, error);
    bool written = !ferror(file);
    return (fclose(file) == 0 && written) ? ok : FAIL(error, "cannot write %s: %s", path, strerror(errno));
}

static bool time_training(Task *task, const ScratchFolder *folder, JobTiming *timing, Error *error) {
    char prices[PATH_SIZE];
    const char *arguments[] = {prices};
    snprintf(prices, sizeof prices, "%s/prices.csv", folder->path);
    snprintf(task->settings.db, sizeof task->settings.db, "%s/bench.db", folder->path);
    if (!task->argument_count) {
        TRY(write_prices(prices, timing, error));
        task->argument_count = 1;
        task->arguments = arguments;
    }
    json_begin_object(&task->json, NULL);
    step_times_start();
    double start = task->messages.stage_started = clock_seconds();
    bool ok = train_command(task, error);
    task->arguments = NULL;
    timing->seconds = clock_seconds() - start;
    timing->work = task->messages.search_work;
    timing->steps = step_times_end();
    memcpy(timing->stage_seconds, task->messages.stage_seconds, sizeof timing->stage_seconds);
    return ok;
}

bool time_job(const Task *bench, JobTiming *timing, Error *error) {
    const char *config = bench->settings.config;
    ScratchFolder folder;
    Task *task;
    TRY(ALLOCATE(task, 1, error));
    task->command = "train";
    task->description = "bench";
    task->messages.db = task->settings.db;
    settings_set_defaults(&task->settings, *MODELS);
    task->argument_count = bench->argument_count;
    task->arguments = bench->arguments;
    bool ok = setting_assign(setting_find("model"), &task->settings, "committee", error) &&
              (!*config || config_read(config, task->command, &task->settings, error));
    settings_follow_model(&task->settings);
    task->settings.search.hardware = bench->settings.search.hardware;
    ok = ok && scratch_folder_create(&folder, error) &&
         scratch_folder_remove(&folder, time_training(task, &folder, timing, error), error);
    task_destroy(task);
    memory_free(task);
    return ok;
}
