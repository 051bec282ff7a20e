/* Where steps run: a GPU, or the CPU's threads. Both give the same bits. */
#pragma once

#include "data/base/buffer.h"
#include "gpu/hardware.h"

/* A plain value, which any thread may use. {0} is the CPU. */
typedef struct {
    bool is_gpu;
    Vectors vectors;
    int gpu;
    uint32_t processors, shared_limit;
    size_t free_memory;    /* when it was opened */
    size_t memory_cap;     /* zero for none */
    double longest_launch; /* in seconds; likewise */
} Device;

/* Takes the back end that backend_choose gives for the signal kernel, and says which and why. */
MUST_CHECK bool device_open(Device *device, Hardware hardware, WorkEstimate work, char description[DESCRIPTION_SIZE],
                            Error *error);

/* Some memory on a device, and what has been asked of it, in order. It starts as {device}, and serves one thread from
 * its first call to device_finish. A failure sticks: later calls do nothing, and device_finish gives the error. Only
 * steps may follow the pointers that it gives, and a GPU may do the work at any time until device_finish. Each thread's
 * work goes on beside the others'. */
typedef struct {
    Device device;
    bool lies_on_host; /* its memory does, so the host too may follow its pointers once the steps have ended */
    Error failure;
    Buffer blocks;
    size_t block, used; /* the block that is being handed out, and how much of it has been */
    Buffer outgoing;    /* for one stretch of a GPU's memory */
    char *outgoing_to;
} DeviceWork;

/* Memory that is not cleared. What does not fit on a GPU lies in the host's memory, from where steps fetch it. */
void *device_take(DeviceWork *work, size_t bytes);
void device_clear(DeviceWork *work, void *memory, size_t bytes);
/* A copy of the host's bytes. */
void *device_copy(DeviceWork *work, const void *host, size_t bytes);
/* The same, but the CPU reads them in place, so they must last as long as steps read them. NULL gives NULL. */
const void *device_share(DeviceWork *work, const void *host, size_t bytes);

#define DEVICE_TAKE(work, pointer, count) ((pointer) = device_take((work), (count) * sizeof *(pointer)))
#define DEVICE_COPY(work, host, count) device_copy((work), (host), (count) * sizeof *(host))
#define DEVICE_SHARE(work, host, count) device_share((work), (host), (count) * sizeof *(host))

/* Waits for the steps so far. */
void device_read(DeviceWork *work, void *host, const void *memory, size_t bytes);

/* Likewise, for `count` rows that start `pitch` bytes apart there. */
void device_read_rows(DeviceWork *work, void *host, const void *memory, size_t bytes, size_t count, size_t pitch);

/* `step` is of gpu/steps/steps.h. Each task may use `scratch_bytes` of its own. */
void device_run(DeviceWork *work, uint32_t step, const void *arguments, size_t tasks, size_t scratch_bytes);

MUST_CHECK bool device_finish(DeviceWork *work, Error *error);
/* After device_finish: hands out the same memory again. */
void device_rewind(DeviceWork *work);
/* Frees all, and leaves the work as it started. */
void device_release(DeviceWork *work);

static inline bool device_is_sound(const DeviceWork *work) { return work->failure.kind == ERROR_NONE; }
