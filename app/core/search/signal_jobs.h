/* A committee's scoring in one process: a job for each island, and from its scores the fitness. */
#pragma once

#include "app/core/search/search.h"

typedef struct {
    SignalEvaluator *evaluator;
    uint32_t job_count;
    SignalJob *jobs;       /* [job_count] */
    double *least_squares; /* [job_count] */
    SignalScore *scores;
    size_t score_capacity;
} SignalJobs;

/* `islands` is counted from the first trial's first. The caller destroys `signals`, after a failure too. */
MUST_CHECK bool signal_jobs_create(SignalJobs *signals, const SearchSettings *settings, const Trial *trials,
                                   Range islands, Error *error);
void signal_jobs_destroy(SignalJobs *signals);

/* One launch. Island i has the networks from first_network[i] to first_network[i + 1]. Adds to `work`. */
MUST_CHECK bool signal_jobs_score(SignalJobs *signals, const Networks *networks, const uint32_t *first_network,
                                  SearchWork *work, Error *error);

Outcome signal_jobs_outcome(const SignalJobs *signals, uint32_t island, uint32_t network, uint32_t connections,
                            const FitnessSettings *settings);
