#include "gpu/cuda/device.cuh"

bool cuda_signal_engine_create(const SignalSetup *, SignalEngine *, Error *error) {
    return FAIL(error, "signal networks do not run on a GPU yet; use `backend=cpu`");
}
