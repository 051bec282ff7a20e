/* The CUDA back end of a build that has none. */
#include "gpu/backend.h"
#include "gpu/cuda/cuda_device.h"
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

/* No device is a GPU, so the rest are never called. */
bool cuda_device_open(Device *device, Hardware hardware, char description[DESCRIPTION_SIZE], Error *error) {
    return (void)device, *description = '\0', gpu_start(hardware.gpu, error);
}
bool cuda_allocate(const Device *device, DeviceBlock *block, Error *error) {
    return (void)device, (void)block, gpu_start(0, error);
}
void cuda_free(const Device *device, DeviceBlock *block) { (void)device, (void)block; }
void cuda_wait(const Device *device, Error *error) { (void)device, (void)!gpu_start(0, error); }
void cuda_clear(const Device *device, void *memory, size_t bytes, Error *error) {
    (void)memory, (void)bytes, cuda_wait(device, error);
}
void cuda_write(const Device *device, void *memory, const void *host, size_t bytes, Error *error) {
    (void)host, cuda_clear(device, memory, bytes, error);
}
void cuda_read(const Device *device, void *host, const void *memory, size_t bytes, size_t count, size_t pitch,
               Error *error) {
    (void)memory, (void)pitch, cuda_clear(device, host, bytes * count, error);
}
CudaLaunch cuda_plan(const Device *device, uint32_t step, const void *arguments, size_t tasks, size_t scratch_bytes) {
    return (void)device, (void)step, (void)arguments, (CudaLaunch){.tasks = tasks, .scratch_each = scratch_bytes};
}
void cuda_run(const Device *device, uint32_t step, const void *arguments, CudaLaunch launch, char *scratch,
              Error *error) {
    (void)step, (void)arguments, cuda_clear(device, scratch, launch.scratch_bytes, error);
}
void cuda_collect_times(void) {}
