/* What gpu/device.c asks of a GPU. Each host thread has a stream of its own. A failure is left in `error`. */
#pragma once

#include "gpu/device.h"

typedef struct {
    char *bytes;
    size_t size;
    bool is_on_host, is_spilled; /* the second, if it is there for want of room */
} DeviceBlock;

/* For the GPU that gpu_start made this thread's own. */
bool cuda_device_open(Device *device, Hardware hardware, char description[DESCRIPTION_SIZE], Error *error);

bool cuda_allocate(const Device *device, DeviceBlock *block, Error *error);
void cuda_free(const Device *device, DeviceBlock *block);
void cuda_clear(const Device *device, void *memory, size_t bytes, Error *error);
/* The host's bytes may change as soon as it returns. */
void cuda_write(const Device *device, void *memory, const void *host, size_t bytes, Error *error);
void cuda_read(const Device *device, void *host, const void *memory, size_t bytes, size_t count, size_t pitch,
               Error *error);
void cuda_wait(const Device *device, Error *error);

typedef struct {
    uint32_t blocks, shared_bytes;
    size_t tasks, scratch_each, scratch_bytes;
} CudaLaunch;

CudaLaunch cuda_plan(const Device *device, uint32_t step, const void *arguments, size_t tasks, size_t scratch_bytes);
void cuda_run(const Device *device, uint32_t step, const void *arguments, CudaLaunch launch, char *scratch,
              Error *error);

/* Gives step_times_add the kernels that have been timed since the last call. */
void cuda_collect_times(void);
