/* Work that can fail, shared between OpenMP's threads. */
#pragma once

#include <stddef.h>

#include "data/base/error.h"

/* For fewer bars, waking the threads takes longer than the work. */
enum { BARS_WORTH_THREADS = 20000 };

typedef bool (*IndexedTask)(void *context, size_t index, Error *error);

/* Runs the task for each index below `count`, in the caller's locale. The error is that of the lowest index to fail,
 * whatever the threads. Little work, counted in bars, stays on the caller's thread. */
MUST_CHECK bool run_in_parallel(IndexedTask task, void *context, size_t count, double bars, Error *error);
