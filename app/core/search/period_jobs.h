/* One period of every trial in a local: turns networks into jobs, and their scores into outcomes. */
#pragma once

#include "app/core/search/search.h"

/* The markets of one trial that have this period. */
typedef struct {
    Range markets;  /* in the period's jobs and market_scales */
    Range networks; /* set by the caller before each scoring */
} TrialJobs;

typedef struct {
    uint32_t trial_count, job_count;
    TrialJobs *trials;
    Job *jobs;
    MarketScale *market_scales; /* [job_count] */
    Score *scores;
    size_t score_capacity;
} PeriodJobs;

/* The evaluator's histories are the trials' markets, in order. The caller destroys the period, after a failure too. */
MUST_CHECK bool period_jobs_create(PeriodJobs *period, const Trial *trials, uint32_t trial_count, bool validation,
                                   Error *error);
void period_jobs_destroy(PeriodJobs *period);

/* One launch for all trials and markets. Adds to `work`. */
MUST_CHECK bool period_jobs_score(PeriodJobs *period, Evaluator *evaluator, const Networks *networks, SearchWork *work,
                                  Error *error);

/* Of a network in a trial that has this period. */
Outcome period_jobs_outcome(const PeriodJobs *period, uint32_t trial, uint32_t network, uint32_t connections,
                            const FitnessSettings *settings);
