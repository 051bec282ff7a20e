/* The processes that share a search. `evotrade` links alone.c, where there is one; `evotrade-mpi` links mpi.c.
 * Every process makes the same calls in the same order. A failure to pass a message ends them all. */
#pragma once

#include <stdint.h>

#include "data/base/buffer.h"

/* Also gives each process its share of the cores as OpenMP's default, unless OMP_NUM_THREADS sets that. */
MUST_CHECK bool cluster_start(Error *error);
void cluster_stop(void);

uint32_t cluster_size(void);
/* Rank 0 alone reads files, writes the database and prints. */
uint32_t cluster_rank(void);
/* Among the processes on this machine. */
uint32_t cluster_local_rank(void);
uint32_t cluster_local_size(void);

/* Gives every process rank 0's message. */
void cluster_broadcast(Buffer *message);

/* Fills messages[1 .. size) on rank 0 with each other process's messages[0]. */
void cluster_gather(Buffer *messages);
