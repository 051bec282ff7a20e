/* Work that is shared between OpenMP's threads. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "data/base/error.h"

/* For fewer bars, waking the threads takes longer than the work. MANY_BARS stands for an unknown number. */
enum { BARS_WORTH_THREADS = 20000, MANY_BARS = BARS_WORTH_THREADS };

typedef bool (*IndexedTask)(void *context, size_t index, Error *error);

/* Starts the task for each index below `count`, in that order and in the caller's locale. The first is on the caller's
 * thread. A task may call this too. The error is that of the lowest index to fail, whatever the threads; later ones may
 * not run. Little work, counted in bars, stays on the caller's thread. */
MUST_CHECK bool run_in_parallel(IndexedTask task, void *context, size_t count, double bars, Error *error);

/* How many threads a search takes. One that shares its core with the database's writer holds up all the others. */
int threads_beside_writer(void);

/* In a loop over a population, a thread takes this many networks at a time. */
enum { THREAD_CHUNK = 32 };

/* For fewer networks, waking the threads takes longer than the work. */
static inline bool worth_threads(size_t networks) { return networks >= 512; }
