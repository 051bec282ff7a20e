#include "gpu/device.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "data/base/clock.h"
#include "data/base/memory.h"
#include "data/base/parallel.h"
#include "gpu/backend.h"
#include "gpu/cpu/cpu_kernel.h"
#include "gpu/cuda/cuda_device.h"
#include "gpu/step_times.h"

enum { ALIGNMENT = 256, LEAST_BLOCK = 1 << 22, LEAST_PINNED = 1 << 16, OUTGOING_BYTES = 1 << 20 };

bool device_open(Device *device, Hardware hardware, WorkEstimate work, char description[DESCRIPTION_SIZE],
                 Error *error) {
    BackendChoice choice;
    const CpuKernel *kernel;
    TRY(backend_choose(hardware, KERNEL_SIGNALS, work, &choice, error) &&
        cpu_kernel_find(hardware.vectors, &kernel, error));
    *device = (Device){choice.backend == BACKEND_CUDA, hardware.vectors,
                       .memory_cap = (size_t)hardware.memory_mebibytes << 20};
    if (device->is_gpu)
        TRY(cuda_device_open(device, hardware, description, error));
    else
        cpu_describe(kernel, omp_get_max_threads(), description);
    backend_explain(&choice, description);
    return true;
}

static bool host_allocate(DeviceBlock *block, Error *error) {
    size_t alignment = block->size >= HUGE_PAGE ? HUGE_PAGE : ALIGNMENT;
    return (block->bytes = memory_allocate_aligned(block->size, alignment, error)) != NULL;
}

void *device_take(DeviceWork *work, size_t bytes) {
    bytes = (MAX(bytes, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    for (; device_is_sound(work); work->block++, work->used = 0) {
        if (work->block == work->blocks.size / sizeof(DeviceBlock)) {
            DeviceBlock *added = (DeviceBlock *)buffer_extend(&work->blocks, sizeof *added);
            if (!buffer_check(&work->blocks, &work->failure)) break;
            size_t least = !work->device.is_gpu ? 0 : work->lies_on_host ? LEAST_PINNED : LEAST_BLOCK;
            *added = (DeviceBlock){.size = MAX(bytes, least), .is_on_host = work->lies_on_host};
            if (!(work->device.is_gpu ? cuda_allocate(&work->device, added, &work->failure)
                                      : host_allocate(added, &work->failure)))
                break;
        }
        const DeviceBlock *block = (DeviceBlock *)work->blocks.bytes + work->block;
        if (bytes <= block->size - work->used) return block->bytes + (work->used += bytes) - bytes;
    }
    return NULL;
}

/* Returns whether the work can go on. */
static bool send_outgoing(DeviceWork *work) {
    if (device_is_sound(work) && work->outgoing.size && buffer_check(&work->outgoing, &work->failure))
        cuda_write(&work->device, work->outgoing_to, work->outgoing.bytes, work->outgoing.size, &work->failure);
    buffer_clear(&work->outgoing);
    return device_is_sound(work);
}

void device_clear(DeviceWork *work, void *memory, size_t bytes) {
    if (!send_outgoing(work)) return;
    if (work->device.is_gpu)
        cuda_clear(&work->device, memory, bytes, &work->failure);
    else
        memset(memory, 0, bytes);
}

/* A transfer costs as much as some ten thousand bytes do, so neighbours travel together. */
void *device_copy(DeviceWork *work, const void *host, size_t bytes) {
    char *copy = device_take(work, bytes);
    if (!copy || bytes == 0) return copy;
    if (!work->device.is_gpu) return memcpy(copy, host, bytes);
    size_t gap = (uintptr_t)copy - (uintptr_t)work->outgoing_to - work->outgoing.size;
    if (gap >= ALIGNMENT || work->used <= (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT ||
        work->outgoing.size + bytes > OUTGOING_BYTES)
        send_outgoing(work);
    if (bytes > OUTGOING_BYTES) return cuda_write(&work->device, copy, host, bytes, &work->failure), copy;
    if (work->outgoing.size == 0)
        work->outgoing_to = copy;
    else
        buffer_extend(&work->outgoing, gap);
    buffer_append(&work->outgoing, host, bytes);
    if (work->outgoing.failed) (void)!buffer_check(&work->outgoing, &work->failure);
    return copy;
}

const void *device_share(DeviceWork *work, const void *host, size_t bytes) {
    return host && work->device.is_gpu ? device_copy(work, host, bytes) : host;
}

void device_read_rows(DeviceWork *work, void *host, const void *memory, size_t bytes, size_t count, size_t pitch) {
    if (!send_outgoing(work) || bytes == 0) return;
    if (work->device.is_gpu) cuda_read(&work->device, host, memory, bytes, count, pitch, &work->failure);
    for (size_t i = 0; !work->device.is_gpu && i < count; i++)
        memcpy((char *)host + i * bytes, (const char *)memory + i * pitch, bytes);
}

void device_read(DeviceWork *work, void *host, const void *memory, size_t bytes) {
    device_read_rows(work, host, memory, bytes, 1, bytes);
}

typedef struct {
    RunSteps *run;
    uint32_t step;
    const void *arguments;
    size_t tasks, at_once, scratch_bytes;
    atomic_size_t next;
} CpuRun;

static bool take_tasks(void *context, size_t worker, Error *error) {
    CpuRun *run = context;
    char *scratch = memory_allocate_aligned(run->scratch_bytes, ALIGNMENT, error);
    for (size_t first; scratch && (first = atomic_fetch_add(&run->next, run->at_once)) < run->tasks;)
        run->run(run->step, run->arguments, first, MIN(first + run->at_once, run->tasks), scratch);
    memory_free(scratch);
    return (void)worker, scratch != NULL;
}

void device_run(DeviceWork *work, uint32_t step, const void *arguments, size_t tasks, size_t scratch_bytes) {
    enum { TURNS_A_THREAD = 16 };
    const CpuKernel *kernel;
    if (!send_outgoing(work) || tasks == 0) return;
    scratch_bytes = (scratch_bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (work->device.is_gpu) {
        CudaLaunch launch = cuda_plan(&work->device, step, arguments, tasks, scratch_bytes);
        size_t block = work->block, used = work->used;
        char *scratch = launch.scratch_bytes ? device_take(work, launch.scratch_bytes) : NULL;
        if (device_is_sound(work)) cuda_run(&work->device, step, arguments, launch, scratch, &work->failure);
        work->block = block; /* whatever comes next waits for the step */
        work->used = used;
    } else if (cpu_kernel_find(work->device.vectors, &kernel, &work->failure)) {
        size_t threads = (size_t)(omp_in_parallel() ? omp_get_num_threads() : omp_get_max_threads());
        CpuRun run = {kernel->run_steps, step, arguments, tasks, tasks / (TURNS_A_THREAD * threads) + 1,
                      scratch_bytes,     0};
        double start = clock_seconds();
        (void)!run_in_parallel(take_tasks, &run, MIN(threads, tasks), MANY_BARS, &work->failure);
        step_times_add(step, start, clock_seconds());
    }
}

bool device_finish(DeviceWork *work, Error *error) {
    if (send_outgoing(work) && work->device.is_gpu) cuda_wait(&work->device, &work->failure);
    if (!device_is_sound(work)) *error = work->failure;
    return device_is_sound(work);
}

void device_rewind(DeviceWork *work) { work->block = work->used = 0; }

void device_release(DeviceWork *work) {
    for (size_t i = 0; i < work->blocks.size / sizeof(DeviceBlock); i++) {
        DeviceBlock *block = (DeviceBlock *)work->blocks.bytes + i;
        if (work->device.is_gpu)
            cuda_free(&work->device, block);
        else
            memory_free(block->bytes);
    }
    buffer_destroy(&work->blocks);
    buffer_destroy(&work->outgoing);
    *work = (DeviceWork){work->device, .lies_on_host = work->lies_on_host};
}
