#include "gpu/backend.h"

#include <omp.h>
#include <stdio.h>
#include <string.h>

#include "gpu/cpu/cpu_kernel.h"

/* Network-bars a second for networks of the size that evolves. A core's are those of a server's virtual core. */
static const double CORE_RATES[KERNEL_COUNT][VECTORS_COUNT] = {
    [KERNEL_ACCOUNTS] = {[VECTORS_AVX512] = 6e8, [VECTORS_AVX2] = 4e8, [VECTORS_PORTABLE] = 3e7},
    [KERNEL_SIGNALS] = {[VECTORS_AVX512] = 3e9, [VECTORS_AVX2] = 2e9, [VECTORS_PORTABLE] = 1e8},
};
static const double GPU_RATES[KERNEL_COUNT] = {[KERNEL_ACCOUNTS] = 1e11, [KERNEL_SIGNALS] = 4e11};
/* What each thread after the first adds, since two often share a core. */
static const double FURTHER_THREAD_SHARE = 0.7;
/* Starting counts the time that the driver takes to let go at the end, too. */
static const double GPU_START_SECONDS = 0.4, GPU_LAUNCH_SECONDS = 1e-4;

static BackendChoice choice_of(Backend backend, const char *reason) {
    BackendChoice choice = {.backend = backend};
    snprintf(choice.reason, sizeof choice.reason, "%.*s", (int)sizeof choice.reason - 1, reason);
    return choice;
}

BackendChoice backend_foresee(Hardware hardware, Kernel kernel, WorkEstimate work) {
    if (hardware.backend != BACKEND_AUTO) return choice_of(hardware.backend, "as asked");
    if (gpu_missing_from_build()) return choice_of(BACKEND_CPU, gpu_missing_from_build());
    if (!(work.network_bars > 0)) return choice_of(BACKEND_CUDA, "a GPU was found");

    double cores = 1 + FURTHER_THREAD_SHARE * (omp_get_max_threads() - 1);
    double on_cpu = work.network_bars / (cores * CORE_RATES[kernel][cpu_best_vectors(hardware.vectors)]);
    double on_gpu = (gpu_was_started() ? 0 : GPU_START_SECONDS) + work.launches * GPU_LAUNCH_SECONDS +
                    work.network_bars / GPU_RATES[kernel];
    BackendChoice choice = {.backend = on_gpu < on_cpu ? BACKEND_CUDA : BACKEND_CPU};
    snprintf(choice.reason, sizeof choice.reason, "scoring should take %.3g s on the CPU and %.3g s on a GPU%s", on_cpu,
             on_gpu, gpu_was_started() ? "" : " with its start");
    return choice;
}

bool backend_choose(Hardware hardware, Kernel kernel, WorkEstimate work, BackendChoice *choice, Error *error) {
    Error no_gpu;
    *choice = backend_foresee(hardware, kernel, work);
    if (choice->backend == BACKEND_CPU || gpu_start(hardware.gpu, &no_gpu)) return true;
    if (hardware.backend == BACKEND_CUDA)
        return FAIL(error, "`backend=cuda` needs a GPU, but %s; `backend=cpu` gives the same results", no_gpu.message);
    *choice = choice_of(BACKEND_CPU, no_gpu.message);
    return true;
}

void backend_explain(const BackendChoice *choice, char description[DESCRIPTION_SIZE]) {
    size_t used = strlen(description);
    snprintf(description + used, DESCRIPTION_SIZE - used, " (%s)", choice->reason);
}
