/* For benchmarks: how long a device is at work. Steps that run side by side count once. */
#pragma once

#include <stdbool.h>

#include "gpu/steps/steps.h"

/* In seconds; NaN if there was no room to keep the times. */
typedef struct {
    double in_step[STEP_COUNT], in_any;
} StepTimes;

/* For steps on one device. None may be under way at either call. */
void step_times_start(void);
StepTimes step_times_end(void);

bool step_times_are_wanted(void);
/* Does nothing unless they are. Any thread may call it. */
void step_times_add(uint32_t step, double start, double end);
