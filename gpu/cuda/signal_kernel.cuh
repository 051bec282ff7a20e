/* The kernel that scores signal networks. It takes the arguments of any step. */
#pragma once

#include <cuda_runtime.h>

extern "C" {
#include "gpu/cuda/cuda_device.h"
}

#include "gpu/cuda/slice.cuh"
#include "gpu/steps/steps.h"

enum { SIGNAL_THREADS = 256 };

cudaError_t load_signal_kernel();
CudaLaunch plan_signal_kernel(const Device *device, const SignalScoring &batch, size_t tasks);
const void *signal_kernel_for(CudaLaunch launch);
