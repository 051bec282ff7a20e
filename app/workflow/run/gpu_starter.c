#include "app/workflow/run/gpu_starter.h"

#include <string.h>
#include <sys/stat.h>

static bool start(void *starter, Error *error) { return gpu_start(((const GpuStarter *)starter)->gpu, error); }

/* Too few rather than too many: a GPU that is started for nothing costs more than one that is started late. */
static double guess_bars(const PriceSource *prices) {
    enum { BYTES_A_ROW = 100, BYTES_A_PACKED_ROW = 30 };
    double bars = 0;
    for (uint32_t i = 0; i < prices->table_count; i++) bars += (double)prices->tables[i].row_count;
    for (uint32_t i = 0; i < prices->path_count; i++) {
        const char *ending = strrchr(prices->paths[i], '.');
        bool is_packed = ending && (strcmp(ending, ".gz") == 0 || strcmp(ending, ".zip") == 0);
        struct stat file;
        if (stat(prices->paths[i], &file) == 0)
            bars += (double)file.st_size / (is_packed ? BYTES_A_PACKED_ROW : BYTES_A_ROW);
    }
    return bars;
}

void gpu_starter_begin(GpuStarter *starter, const PriceSource *prices, const SearchSettings *settings) {
    static const double TRAINING_SHARE = 0.6;
    const ReadOptions *options = &prices->options;
    bool reads_a_part = *options->symbols || *options->start || *options->end || *options->resample;
    WorkEstimate work = search_work_estimate(settings, reads_a_part ? 1 : 1 + TRAINING_SHARE * guess_bars(prices), 1);
    Kernel kernel = MODELS[settings->model]->scorer->kernel;
    starter->gpu = settings->hardware.gpu;
    if (backend_foresee(settings->hardware, kernel, work).backend == BACKEND_CUDA)
        background_start(&starter->starting, start, starter);
}

void gpu_starter_join(GpuStarter *starter) { background_wait(&starter->starting, &(Error){0}); }
