/* A GPU as a device: its memory, and the kernels that run the steps of gpu/steps/. */
#include <atomic>
#include <mutex>
#include <vector>

#include "gpu/cuda/gpu_link.cuh"

extern "C" {
#include "data/base/clock.h"
#include "gpu/cuda/cuda_device.h"
#include "gpu/step_times.h"
}

#include "gpu/cuda/signal_kernel.cuh"
#include "gpu/lanes.h"

LANE_FUNCTION Real plus_one_where(Mask mask, Real x) { return mask ? x + 1 : x; }
LANE_FUNCTION Real lanes_before(Real earlier, Real) { return earlier; }
LANE_FUNCTION Real lanes_after(Real, Real later) { return later; }

#include "gpu/steps/book_steps.h"
#include "gpu/steps/feature_steps.h"
#include "gpu/steps/panel_steps.h"
#include "gpu/steps/risk_steps.h"

namespace {

enum { LOOP_THREADS = 256, TEAM_THREADS = TEAM * BLOCK_ROWS, ROW_WARPS = TEAM, SMALL_BLOCK = 1 << 22 };
/* The second leaves room for what the steps declare themselves, within the least that any GPU gives a block. */
const size_t MOST_SCRATCH = (size_t)1 << 28, MOST_SHARED_SCRATCH = 36 << 10;

std::atomic<size_t> bytes_on_gpus, spilled_blocks;

/* A block of so many threads has so many workers, each of which takes tasks. */
#define DEFINE_KERNEL(function, Arguments, threads, workers)                                                        \
    __global__ __launch_bounds__(threads) void function##_kernel(const __grid_constant__ Arguments a,               \
                                                                 const Slice slice) {                               \
        extern __shared__ float4 shared_scratch[];                                                                  \
        const size_t own = workers > 1 ? threadIdx.x / BLOCK_ROWS : 0, worker = (size_t)blockIdx.x * workers + own; \
        char *scratch = slice.scratch ? slice.scratch + worker * slice.each                                         \
                                      : reinterpret_cast<char *>(shared_scratch) + own * slice.each;                \
        note_start(slice);                                                                                          \
        for (size_t task = slice.first + worker; task < slice.end; task += (size_t)gridDim.x * workers)             \
            function(&a, task, scratch);                                                                            \
        note_end(slice);                                                                                            \
    }
#define DEFINE_LOOP_KERNEL(constant, function, Arguments) DEFINE_KERNEL(function, Arguments, LOOP_THREADS, 1)
#define DEFINE_BLOCK_KERNEL(constant, function, Arguments) DEFINE_KERNEL(function, Arguments, TEAM_THREADS, 1)
#define DEFINE_ROW_KERNEL(constant, function, Arguments) DEFINE_KERNEL(function, Arguments, TEAM_THREADS, ROW_WARPS)
LOOP_STEPS(DEFINE_LOOP_KERNEL)
BLOCK_STEPS(DEFINE_BLOCK_KERNEL)
ROW_STEPS(DEFINE_ROW_KERNEL)

#define KERNEL_OF(constant, function, Arguments) reinterpret_cast<const void *>(function##_kernel),
const void *const KERNELS[] = {SHARED_STEPS(KERNEL_OF)};

bool use(const Device *device, Error *error) { return cuda_ok(cudaSetDevice(device->gpu), "changing threads", error); }

enum { MOST_TIMED = 1 << 20 };
std::mutex timing_lock;
KernelTimes *kernel_times; /* [MOST_TIMED], on the GPU */
std::vector<uint32_t> timed_steps;

/* Null if no times are wanted, or there is no room for them. */
KernelTimes *next_times(uint32_t step) {
    if (!step_times_are_wanted()) return nullptr;
    const std::lock_guard<std::mutex> guard(timing_lock);
    if (timed_steps.empty() &&
        (cudaMalloc(&kernel_times, MOST_TIMED * sizeof(KernelTimes)) ||
         cudaMemset(kernel_times, 0, MOST_TIMED * sizeof(KernelTimes)) || cudaDeviceSynchronize()))
        kernel_times = nullptr;
    timed_steps.push_back(step);
    return kernel_times && timed_steps.size() <= MOST_TIMED ? kernel_times + timed_steps.size() - 1 : nullptr;
}

/* Under a watchdog the tasks go in slices, each sized by the time that the one before took. */
bool launch_tasks(const Device *device, uint32_t step, const void *arguments, CudaLaunch launch, char *scratch,
                  Error *error) {
    const void *kernel = step == SCORE_SIGNALS ? signal_kernel_for(launch) : KERNELS[step];
    const uint32_t threads = step == SCORE_SIGNALS  ? (int)SIGNAL_THREADS
                             : step < HEDGE_SIGNALS ? LOOP_THREADS
                                                    : TEAM_THREADS;
    size_t slice = device->longest_launch ? 8 * (size_t)device->processors : launch.tasks;
    for (size_t first = 0, end; first < launch.tasks; first = end) {
        const double started = clock_seconds();
        Slice own = {first, end = MIN(first + slice, launch.tasks), scratch, launch.scratch_each, next_times(step)};
        void *parameters[] = {const_cast<void *>(arguments), &own};
        TRY(cuda_ok(cudaLaunchKernel(kernel, (uint32_t)MIN(end - first, (size_t)launch.blocks), threads, parameters,
                                     launch.shared_bytes, cudaStreamPerThread),
                    "starting a step", error));
        if (end == launch.tasks) break;
        TRY(cuda_ok(cudaStreamSynchronize(cudaStreamPerThread), "working", error));
        slice = (size_t)((double)slice * fmin(device->longest_launch / (clock_seconds() - started), 8)) + 1;
    }
    return true;
}

} // namespace

bool cuda_device_open(Device *device, Hardware hardware, char description[DESCRIPTION_SIZE], Error *error) {
    cudaMemPool_t pool;
    uint64_t keep_all = UINT64_MAX;
    size_t all_memory;
    return gpu_describe(hardware, &device->gpu, &device->processors, &device->shared_limit, description, error) &&
           gpu_longest_launch(hardware, device->gpu, &device->longest_launch, error) && use(device, error) &&
           cuda_ok(cudaMemGetInfo(&device->free_memory, &all_memory), "starting", error) &&
           cuda_ok(cudaDeviceGetDefaultMemPool(&pool, device->gpu), "starting", error) &&
           cuda_ok(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all), "starting", error);
}

bool cuda_allocate(const Device *device, DeviceBlock *block, Error *error) {
    TRY(use(device, error));
    if (block->is_on_host)
        return cuda_ok(cudaHostAlloc(&block->bytes, block->size, cudaHostAllocMapped), "pinning memory", error);
    size_t total = bytes_on_gpus += block->size;
    bool is_allowed = !device->memory_cap || total <= device->memory_cap || block->size <= SMALL_BLOCK;
    cudaError_t status =
        is_allowed ? cudaMallocAsync(&block->bytes, block->size, cudaStreamPerThread) : cudaErrorMemoryAllocation;
    if (status == cudaSuccess) return true;
    bytes_on_gpus -= block->size;
    block->bytes = nullptr;
    cudaGetLastError(); /* or the next launch would report it */
    if (status == cudaErrorMemoryAllocation) status = cudaHostAlloc(&block->bytes, block->size, cudaHostAllocMapped);
    if (status == cudaErrorMemoryAllocation)
        return FAIL(error,
                    "this job needs %.3g GB more, and neither the GPU nor the host has that free; use fewer `features` "
                    "or `symbols`",
                    (double)block->size / 1e9);
    TRY(cuda_ok(status, "allocating memory", error));
    spilled_blocks++;
    return block->is_on_host = block->is_spilled = true;
}

/* Nothing can be done about a failure here. */
void cuda_free(const Device *device, DeviceBlock *block) {
    if (!block->bytes || cudaSetDevice(device->gpu) != cudaSuccess) return;
    if (block->is_on_host) {
        cudaStreamSynchronize(cudaStreamPerThread);
        cudaFreeHost(block->bytes);
        spilled_blocks -= block->is_spilled;
    } else {
        cudaFreeAsync(block->bytes, cudaStreamPerThread);
        bytes_on_gpus -= block->size;
    }
}

void cuda_wait(const Device *device, Error *error) {
    if (use(device, error)) cuda_ok(cudaStreamSynchronize(cudaStreamPerThread), "working", error);
}

void cuda_clear(const Device *device, void *memory, size_t bytes, Error *error) {
    if (spilled_blocks) cuda_wait(device, error);
    if (use(device, error)) cuda_ok(cudaMemsetAsync(memory, 0, bytes, cudaStreamPerThread), "clearing memory", error);
}

/* A copy from pageable memory returns once the driver has taken the bytes. One from host to host keeps no order. */
void cuda_write(const Device *device, void *memory, const void *host, size_t bytes, Error *error) {
    if (spilled_blocks) cuda_wait(device, error);
    if (use(device, error))
        cuda_ok(cudaMemcpyAsync(memory, host, bytes, cudaMemcpyDefault, cudaStreamPerThread), "taking data", error);
}

void cuda_read(const Device *device, void *host, const void *memory, size_t bytes, size_t count, size_t pitch,
               Error *error) {
    if (spilled_blocks) cuda_wait(device, error);
    if (!use(device, error)) return;
    cudaError_t status = count == 1 ? cudaMemcpyAsync(host, memory, bytes, cudaMemcpyDefault, cudaStreamPerThread)
                                    : cudaMemcpy2DAsync(host, bytes, memory, pitch, bytes, count, cudaMemcpyDefault,
                                                        cudaStreamPerThread);
    if (cuda_ok(status, "working", error)) cuda_wait(device, error);
}

CudaLaunch cuda_plan(const Device *device, uint32_t step, const void *arguments, size_t tasks, size_t scratch_bytes) {
    if (step == SCORE_SIGNALS) return plan_signal_kernel(device, *static_cast<const SignalScoring *>(arguments), tasks);
    const size_t workers = step < FILL_PANEL ? 1 : ROW_WARPS,
                 resident = (size_t)device->processors * (step < HEDGE_SIGNALS ? 4 : 8);
    size_t blocks = MIN((tasks + workers - 1) / workers, (size_t)INT32_MAX);
    if (workers * scratch_bytes <= MOST_SHARED_SCRATCH)
        return {(uint32_t)blocks, (uint32_t)(workers * scratch_bytes), tasks, scratch_bytes, 0};
    blocks = MIN(MIN(blocks, resident), MOST_SCRATCH / (workers * scratch_bytes) + 1);
    return {(uint32_t)blocks, 0, tasks, scratch_bytes, blocks * workers * scratch_bytes};
}

void cuda_run(const Device *device, uint32_t step, const void *arguments, CudaLaunch launch, char *scratch,
              Error *error) {
    if (use(device, error)) launch_tasks(device, step, arguments, launch, scratch, error);
}

void cuda_collect_times() {
    const std::lock_guard<std::mutex> guard(timing_lock);
    if (timed_steps.empty()) return;
    std::vector<KernelTimes> times(timed_steps.size());
    const bool is_whole =
        kernel_times && times.size() <= MOST_TIMED &&
        !cudaMemcpy(times.data(), kernel_times, times.size() * sizeof(KernelTimes), cudaMemcpyDeviceToHost);
    for (size_t i = 0; i < times.size(); i++)
        step_times_add(timed_steps[i], (double)(int64_t)(times[i].start - times[0].start) / 1e9,
                       is_whole ? (double)(int64_t)(times[i].end - times[0].start) / 1e9 : NAN);
    cudaFree(kernel_times);
    timed_steps.clear();
}
