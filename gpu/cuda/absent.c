/* The CUDA back end of a build that has none. */
#include "gpu/backend.h"
#include "gpu/engine.h"

const char *gpu_missing_from_build(void) { return "this program was built without CUDA, since " NO_CUDA_REASON; }

bool gpu_was_started(void) { return false; }

bool gpu_start(uint32_t gpu, Error *error) {
    (void)gpu;
    return FAIL(error, "%s", gpu_missing_from_build());
}

bool gpu_measure_ceiling(uint32_t gpu, double *loads_a_second, Error *error) {
    *loads_a_second = 0;
    return gpu_start(gpu, error);
}

bool cuda_engine_create(const EvaluatorSetup *setup, const PriceTable *prices, Engine *engine, Error *error) {
    (void)prices;
    (void)engine;
    return gpu_start(setup->hardware.gpu, error);
}

bool cuda_signal_engine_create(const SignalSetup *setup, SignalEngine *engine, Error *error) {
    (void)engine;
    return gpu_start(setup->hardware.gpu, error);
}
