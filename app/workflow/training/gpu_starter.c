#include "app/workflow/training/gpu_starter.h"

#include <string.h>
#include <sys/stat.h>

static void *start(void *context) {
    const GpuStarter *starter = context;
    Error unread;
    return gpu_start(starter->gpu, &unread) ? context : NULL;
}

/* Too few rather than too many: a GPU that is started for nothing costs more than one that is started late. */
static double guess_bars(const Task *task) {
    enum { BYTES_A_ROW = 100, BYTES_A_PACKED_ROW = 30 };
    double bars = 0;
    for (uint32_t i = 0; i < task->price_table_count; i++) bars += (double)task->price_tables[i].row_count;
    for (uint32_t i = 0; i < task->argument_count; i++) {
        const char *ending = strrchr(task->arguments[i], '.');
        bool is_packed = ending && (strcmp(ending, ".gz") == 0 || strcmp(ending, ".zip") == 0);
        struct stat file;
        if (stat(task->arguments[i], &file) == 0)
            bars += (double)file.st_size / (is_packed ? BYTES_A_PACKED_ROW : BYTES_A_ROW);
    }
    return bars;
}

void gpu_starter_begin(GpuStarter *starter, const Task *task) {
    static const double TRAINING_SHARE = 0.6;
    const Settings *settings = &task->settings;
    bool reads_a_part = *settings->symbols || *settings->start || *settings->end || *settings->resample;
    WorkEstimate work = settings_work(settings, reads_a_part ? 1 : 1 + TRAINING_SHARE * guess_bars(task), 1);
    Kernel kernel = settings->model == MODEL_COMMITTEE ? KERNEL_SIGNALS : KERNEL_ACCOUNTS;
    starter->gpu = settings->hardware.gpu;
    starter->running = backend_foresee(settings->hardware, kernel, work).backend == BACKEND_CUDA &&
                       pthread_create(&starter->thread, NULL, start, starter) == 0;
}

void gpu_starter_join(GpuStarter *starter) {
    if (starter->running) pthread_join(starter->thread, NULL);
    starter->running = false;
}
