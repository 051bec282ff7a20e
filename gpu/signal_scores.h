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

/* Keeps its memory from one launch to the next. */
typedef struct {
    DeviceWork work, results;
    SignalGroup *groups;
    Range *networks; /* [group] */
    uint32_t *inputs, *first_step, *counters;
    SignalStep *steps;
    size_t group_capacity, range_capacity, input_capacity, first_step_capacity, counter_capacity, step_capacity;
} SignalLaunch;

static inline SignalLaunch signal_launch_on(Device device) {
    return (SignalLaunch){.work.device = device, .results = {device, .lies_on_host = true}};
}

/* Gives a score for each network of each job, in turn. They hold until the next launch. */
MUST_CHECK bool signal_launch_score(SignalLaunch *launch, const Networks *networks, uint32_t window,
                                    const SignalJob *jobs, uint32_t job_count, const SignalScore **scores,
                                    Error *error);
void signal_launch_destroy(SignalLaunch *launch);
