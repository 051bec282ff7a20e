/* Scores signal networks as portfolios, all jobs in one launch. A score depends on its own network and job alone. */
#pragma once

#include "gpu/device.h"
#include "gpu/steps/steps.h"

typedef struct {
    Range networks;
    const Panel *panel;
    const float *reward;        /* [slot][row], on the device */
    const uint8_t *takes_block; /* [block], likewise */
} SignalJob;

/* Starts as {.work.device = device}, and keeps its memory from one launch to the next. */
typedef struct {
    DeviceWork work;
    SignalGroup *groups;
    Range *networks; /* [group] */
    uint32_t *inputs, *first_step, *counters;
    SignalStep *steps;
    size_t group_capacity, range_capacity, input_capacity, first_step_capacity, counter_capacity, step_capacity;
} SignalLaunch;

/* Takes the device's memory for usual launches now, so that they need allocate none. */
MUST_CHECK bool signal_launch_reserve(SignalLaunch *launch, Error *error);

/* Fills a score for each network of each job, in turn. `scores` is memory of a work that lies on the host. */
MUST_CHECK bool signal_launch_score(SignalLaunch *launch, const Networks *networks, uint32_t window,
                                    const SignalJob *jobs, uint32_t job_count, SignalScore *scores, Error *error);
void signal_launch_destroy(SignalLaunch *launch);
