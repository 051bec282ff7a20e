/* What the timings of both kernels share. */
#pragma once

#include "app/cli/bench/timing.h"

enum { TIMED_LAUNCHES = 5, CHECKED_NETWORKS = 3 };

/* Starts as {.start = clock_seconds()}. */
typedef struct {
    double start;
    uint32_t count;
    double sorted[TIMED_LAUNCHES];
} LaunchTimes;

/* Updates the timing's median, and says whether to launch again. */
bool timing_add_launch(KernelTiming *timing, LaunchTimes *times, LaunchReport report);

void timing_count_connections(KernelTiming *timing, const Networks *networks, uint32_t bars);

/* `size` is a multiple of eight. */
uint64_t digest_of(const void *bytes, size_t size);

/* The first, the last, and evenly between. */
static inline uint32_t checked_network(uint32_t which, uint32_t network_count) {
    return (network_count - 1) * which / (CHECKED_NETWORKS - 1);
}
