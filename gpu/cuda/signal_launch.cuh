/* What the signal kernel is given, and how it is launched. Every pointer here is to device memory. */
#pragma once

#include "gpu/cuda/thread_bars.cuh"

extern "C" {
#include "gpu/cuda/signal_plan.h"
}

struct SignalArguments {
    PanelShape shape;
    const Panel *panels;
    const uint32_t *listed_blocks;
    SignalGroup *groups;
    const char *images;
    uint32_t group_count;
    uint32_t task_count;   /* task t is tile t / group_count of group t % group_count, if it has so many */
    uint32_t *tasks_taken; /* starts at zero */
    float2 *sums;          /* of each tile: the profit's, and its square's */
    SignalScore *scores;
    Networks networks;  /* only if a group takes the plain path */
    PlainScratch plain; /* SIGNAL_WARPS warps for each block */
};

cudaError_t load_signal_kernel();
cudaError_t launch_signal_kernel(const SignalArguments &arguments, uint32_t blocks, uint32_t shared_bytes,
                                 cudaStream_t stream);
