#include "gpu/step_times.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "gpu/cuda/cuda_device.h"

typedef struct {
    double start, end;
    uint32_t step;
} Stint;

static atomic_bool are_wanted;
static Buffer stints;

void step_times_start(void) { are_wanted = true; }
bool step_times_are_wanted(void) { return are_wanted; }

void step_times_add(uint32_t step, double start, double end) {
    Stint stint = {start, end, step};
    if (!are_wanted) return;
#pragma omp critical(step_times)
    BUFFER_PUT(&stints, stint);
}

static int compare_starts(const void *left, const void *right) {
    const Stint *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

/* STEP_COUNT stands for any step. */
static double time_covered(const Stint *sorted, size_t count, uint32_t step) {
    double seconds = stints.failed ? NAN : 0, reached = -INFINITY;
    for (const Stint *stint = sorted; count-- > 0; stint++) {
        if ((step < STEP_COUNT && stint->step != step) || stint->end <= reached) continue;
        seconds += stint->end - fmax(stint->start, reached);
        reached = stint->end;
    }
    return seconds;
}

StepTimes step_times_end(void) {
    StepTimes times;
    cuda_collect_times();
    are_wanted = false;
    Stint *all = (Stint *)stints.bytes;
    size_t count = stints.size / sizeof *all;
    if (count) qsort(all, count, sizeof *all, compare_starts);
    for (uint32_t step = 0; step < STEP_COUNT; step++) times.in_step[step] = time_covered(all, count, step);
    times.in_any = time_covered(all, count, STEP_COUNT);
    buffer_destroy(&stints);
    return times;
}
