/* How both evaluators come by a back end. */
#pragma once

#include "gpu/hardware.h"

/* Starts the GPU if backend_foresee names it. Where there is none, `auto` takes the CPU and `cuda` fails. */
MUST_CHECK bool backend_choose(Hardware hardware, Kernel kernel, WorkEstimate work, BackendChoice *choice,
                               Error *error);

/* Adds the reason for the choice to a back end's own description. */
void backend_explain(const BackendChoice *choice, char description[DESCRIPTION_SIZE]);

/* Why this build has no CUDA back end, or NULL if it has one. */
const char *gpu_missing_from_build(void);

/* Whether gpu_start has been called in this process, so that its time is already spent. */
bool gpu_was_started(void);
