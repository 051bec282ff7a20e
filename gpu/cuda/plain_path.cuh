/* The plain path: the scalar evaluator, a thread for each bar, with everything in global memory. It takes a network of
 * any size. */
#pragma once

#include "gpu/cuda/device.cuh"
#include "gpu/scalar_evaluator.h"

/* This thread's column of one warp's scratch. Its slots are WARP apart. */
LANE_FUNCTION float *plain_slots(PlainScratch scratch, uint32_t warp) {
    return scratch.values + (size_t)warp * scratch.slot_count * WARP + threadIdx.x % WARP;
}

LANE_FUNCTION uint32_t decide_plainly(const Networks &networks, uint32_t network, uint32_t output_count,
                                      const DeviceHistory &history, uint32_t bar, float *slots) {
    BarSources sources = table_sources(history.features, history.bar_count, bar, slots);
    sources.slot_step = WARP;
    return network_decision(network_at(&networks, network), output_count, sources);
}
