/* The processes that share a search. Every one makes the same calls in the same order. A failure to pass a message
 * ends them all. Rank 0 alone reads files and writes the database. */
#pragma once

#include <stdint.h>

#include "data/base/buffer.h"

/* {0} is one process. */
typedef struct {
    uint32_t rank, other_count;             /* of the processes */
    uint32_t local_rank, other_local_count; /* of those on this machine */
    void (*broadcast)(void *bytes, size_t size);
    void (*send)(const void *bytes, size_t size); /* to rank 0 */
    void (*receive)(uint32_t rank, void *bytes, size_t size);
    void (*end_for_lack_of_memory)(void);
} Cluster;

static inline uint32_t cluster_size(const Cluster *cluster) { return cluster->other_count + 1; }

/* Gives every process rank 0's message. */
void cluster_broadcast(const Cluster *cluster, Buffer *message);
/* Fills messages[1 .. size) on rank 0 with each other process's messages[0]. */
void cluster_gather(const Cluster *cluster, Buffer *messages);
