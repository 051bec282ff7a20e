/* One process's answers to rank 0's requests. Rank 0 is a worker too, so the same code runs with one process or many.
 */
#pragma once

#include "app/core/search/cluster.h"
#include "app/core/search/population.h"

typedef enum {
    REQUEST_QUIT,
    REQUEST_CREATE, /* the problem and the trials; answer: what was fitted of each trial that it is the first to hold */
    REQUEST_DESTROY,
    REQUEST_EMIGRANTS, /* answer: each island's best genomes */
    REQUEST_STEP,      /* the generations, and all emigrants or none; answer, except on rank 0: the work, the trials'
                          progress and the reports */
    REQUEST_ASSEMBLE,  /* the generation, and whether for trading; answer: as for REQUEST_CREATE */
    REQUEST_SAVE,      /* a trial; answer: its islands, each after its size, and the scorer's state */
    REQUEST_RESTORE,   /* a trial, and those bytes; answer: as for REQUEST_CREATE */
    REQUEST_INHERIT,   /* a trial, a checkpoint's header, a feature map, and the islands likewise */
    REQUEST_INHERIT_MEMBERS, /* a trial, and the members */
} Request;

/* A checkpoint is this, the best leader, each island after its size in bytes, and the scorer's state. */
typedef struct {
    uint32_t version;
    Shape shape;
    uint32_t islands, population, generation;
} CheckpointHeader;

typedef struct {
    Cluster cluster;
    const SearchSettings *settings;
    uint32_t trial_count;
    Trial *trials;
    Range islands;         /* none, where there are more processes than islands */
    Population population; /* of those */
} Worker;

/* The islands of one rank, in whole trials if the model assembles them. Rank 0 always has the first. */
Range islands_of_rank(const Cluster *cluster, uint32_t rank, const SearchSettings *settings, uint32_t trial_count);
/* The trials whose first island is among them. */
Range trials_led(Range islands, uint32_t islands_a_trial);

/* `worker` must not move, and the caller destroys its population, after a failure too. */
MUST_CHECK bool worker_create(Worker *worker, const Cluster *cluster, Trial *trials, uint32_t trial_count,
                              WorkEstimate work, Error *error);

/* For the requests from REQUEST_EMIGRANTS on. */
MUST_CHECK bool worker_answer(Worker *worker, Request request, Cursor *details, Buffer *answer, Error *error);

/* How many genomes leave each island. One native always stays. */
static inline uint32_t migrant_count(const SearchSettings *settings) {
    uint32_t most = settings->islands > 1 ? settings->evolution.population - 1 : 0;
    return settings->evolution.migrants < most ? settings->evolution.migrants : most;
}

/* In a cluster, rank 0 runs the searches and ends with search_dismiss. Until then the others serve it. */
void search_serve(const Cluster *cluster);
void search_dismiss(const Cluster *cluster);
