/* Independent pieces of work, shared between OpenMP's threads. */
#pragma once

#include <stddef.h>

#include "data/base/error.h"

typedef bool Job(void *context, size_t index, Error *error);

/* Starts jobs 0 to count - 1 in that order, each under the C locale. A job may run jobs of its own.
 * The error is that of the first job by number that fails, whatever the threads; later jobs may not run. */
MUST_CHECK bool run_jobs(size_t count, Job *job, void *context, Error *error);
