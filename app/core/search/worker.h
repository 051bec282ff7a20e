/* One process's part in a search: its islands, and its answers to rank 0's requests. Rank 0 is a worker too, so the
 * same code runs with one process or many. Private to this folder. */
#pragma once

#include "app/core/search/local_islands.h"

typedef enum {
    REQUEST_QUIT,
    REQUEST_CREATE, /* the settings and trials */
    REQUEST_DESTROY,
    REQUEST_EMIGRANTS, /* answer: each island's best genomes */
    REQUEST_LEADERS,   /* answer: each island's best member and its genome */
    REQUEST_STEP,      /* every island's emigrants, or nothing; answer, except on rank 0: the work and results */
    REQUEST_SAVE,      /* a trial; answer: its islands, each after its size */
    REQUEST_RESTORE,   /* a trial, and its islands likewise */
    REQUEST_INHERIT,   /* a trial, a checkpoint's header, a feature map, and the islands likewise */
} Request;

typedef struct {
    SearchSettings settings;
    uint32_t trial_count;
    Range islands; /* none, where there are more processes than islands */
    LocalIslands *local;
    Arrivals *arrivals;    /* [islands.count], owned */
    IslandResult *results; /* [islands.count] */
    SearchWork work;
} Worker;

/* The islands of one rank. Rank 0 always has the first. */
Range islands_of_rank(const Cluster *cluster, uint32_t rank, uint32_t island_count);

/* The caller destroys the worker, after a failure too. */
MUST_CHECK bool worker_create(Worker *worker, const SearchSettings *settings, const Trial *trials, uint32_t trial_count,
                              Error *error);
void worker_destroy(Worker *worker);

/* Makes copies of these genomes, [islands.count * population], the next generation. */
MUST_CHECK bool worker_start_from(Worker *worker, const Genome *genomes, Error *error);

/* For the requests from REQUEST_EMIGRANTS on. */
MUST_CHECK bool worker_answer(Worker *worker, Request request, Cursor *details, Buffer *answer, Error *error);

/* How many genomes leave each island. One native always stays. */
static inline uint32_t migrant_count(const SearchSettings *settings) {
    uint32_t most = settings->islands > 1 ? settings->evolution.population - 1 : 0;
    return settings->evolution.migrants < most ? settings->evolution.migrants : most;
}
