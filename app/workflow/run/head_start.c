#include "app/workflow/run/head_start.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "data/base/parallel.h"
#include "storage/database.h"

static bool start_gpu(void *start, Error *error) { return gpu_start(((const HeadStart *)start)->gpu, error); }
static bool make_schema(void *start, Error *error) { return database_make_blank(&((HeadStart *)start)->blank, error); }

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

void head_start_begin(HeadStart *start, const PriceSource *prices, const SearchSettings *settings,
                      const char *database) {
    static const double TRAINING_SHARE = 0.6;
    const ReadOptions *options = &prices->options;
    bool reads_a_part = *options->symbols || *options->start || *options->end || *options->resample;
    double bars = guess_bars(prices);
    WorkEstimate work = search_work_estimate(settings, reads_a_part ? 1 : 1 + TRAINING_SHARE * bars, 1);
    Kernel kernel = MODELS[settings->model]->scorer->kernel;
    start->gpu = settings->hardware.gpu;
    if (backend_foresee(settings->hardware, kernel, work).backend == BACKEND_CUDA)
        background_start(&start->on_gpu, start_gpu, start);
    if (bars >= BARS_WORTH_THREADS && access(database, F_OK) != 0)
        background_start(&start->on_schema, make_schema, start);
}

void head_start_wait(HeadStart *start) {
    background_wait(&start->on_gpu, &(Error){0});
    background_wait(&start->on_schema, &(Error){0});
}

void head_start_destroy(HeadStart *start) {
    head_start_wait(start);
    database_close(start->blank);
}
