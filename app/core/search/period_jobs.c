#include "app/core/search/period_jobs.h"

#include "data/base/clock.h"
#include "data/base/memory.h"

bool period_jobs_create(PeriodJobs *period, const Trial *trials, uint32_t trial_count, bool validation, Error *error) {
    size_t markets = 0;
    for (uint32_t i = 0; i < trial_count; i++) markets += trials[i].market_count;
    *period = (PeriodJobs){.trial_count = trial_count};
    TRY(ALLOCATE(period->trials, trial_count, error) && ALLOCATE(period->jobs, markets, error) &&
        ALLOCATE(period->market_scales, markets, error));
    for (uint32_t i = 0, history = 0; i < trial_count; i++) {
        uint32_t first = period->job_count;
        for (uint32_t market = 0; market < trials[i].market_count; market++, history++) {
            const TrialMarket *from = &trials[i].markets[market];
            Range bars = validation ? from->validation : from->train;
            if (bars.count == 0) continue;
            period->market_scales[period->job_count] = market_scale_of(&from->history, bars);
            period->jobs[period->job_count++] = (Job){.history = history, .bars = bars};
        }
        period->trials[i].markets = (Range){first, period->job_count - first};
        if (!validation && period->job_count == first) return FAIL(error, "no market has any training bars");
    }
    return true;
}

void period_jobs_destroy(PeriodJobs *period) {
    memory_free(period->trials);
    memory_free(period->jobs);
    memory_free(period->market_scales);
    memory_free(period->scores);
}

bool period_jobs_score(PeriodJobs *period, Evaluator *evaluator, const Networks *networks, SearchWork *work,
                       Error *error) {
    uint32_t score_count = 0;
    for (const TrialJobs *trial = period->trials; trial < period->trials + period->trial_count; trial++) {
        const uint32_t *first_row = networks->first_row + trial->networks.first;
        double connections =
            networks->first_connection[first_row[trial->networks.count]] - networks->first_connection[first_row[0]];
        for (uint32_t i = 0; i < trial->markets.count; i++) {
            Job *job = &period->jobs[trial->markets.first + i];
            job->networks = trial->networks;
            job->first_score = score_count;
            score_count += trial->networks.count;
            work->connections_evaluated += connections * (job->bars.count - 1);
        }
    }
    TRY(RESERVE(period->scores, period->score_capacity, score_count, error));
    double start = clock_seconds();
    TRY(evaluator_score(evaluator, &(Batch){*networks, period->job_count, period->jobs}, period->scores, error));
    work->evaluate_seconds += evaluator_report(evaluator).kernel_seconds;
    work->transfer_seconds += clock_seconds() - start - evaluator_report(evaluator).kernel_seconds;
    return true;
}

Outcome period_jobs_outcome(const PeriodJobs *period, uint32_t trial, uint32_t network, uint32_t connections,
                            const FitnessSettings *settings) {
    Range markets = period->trials[trial].markets, networks = period->trials[trial].networks;
    const Score *scores = period->scores + period->jobs[markets.first].first_score + (network - networks.first);
    return outcome_of(settings, scores, networks.count, period->market_scales + markets.first, markets.count,
                      connections);
}
