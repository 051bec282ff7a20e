#include "app/core/search/signal_jobs.h"

#include <math.h>

#include "data/base/clock.h"
#include "data/base/memory.h"

bool signal_jobs_create(SignalJobs *signals, const SearchSettings *settings, const Trial *trials, Range islands,
                        Error *error) {
    uint32_t trial_count = (islands.first + islands.count - 1) / settings->islands + 1;
    SignalSetup setup = {settings->hardware, settings->panel_shape, trial_count, settings->work};
    *signals = (SignalJobs){.job_count = islands.count};
    TRY(signal_evaluator_create(&setup, &signals->evaluator, error));
    TRY(ALLOCATE(signals->jobs, islands.count, error) && ALLOCATE(signals->least_squares, islands.count, error));
    for (uint32_t trial = 0; trial < trial_count; trial++)
        TRY(signal_evaluator_load(signals->evaluator, trial, &trials[trial].panel, error));
    for (uint32_t i = 0; i < islands.count; i++) {
        uint32_t trial = (islands.first + i) / settings->islands;
        const IslandTask *task = &trials[trial].tasks[(islands.first + i) % settings->islands];
        signals->jobs[i] = (SignalJob){.panel = trial,
                                       .block_count = task->block_count,
                                       .blocks = task->blocks,
                                       .reward = task->reward,
                                       .cost = task->cost,
                                       .floor = lowest_signal(settings->rules.positions)};
        signals->least_squares[i] = task->least_squares;
    }
    return true;
}

void signal_jobs_destroy(SignalJobs *signals) {
    signal_evaluator_destroy(signals->evaluator);
    memory_free(signals->jobs);
    memory_free(signals->least_squares);
    memory_free(signals->scores);
}

bool signal_jobs_score(SignalJobs *signals, const Networks *networks, const uint32_t *first_network, SearchWork *work,
                       Error *error) {
    for (uint32_t i = 0; i < signals->job_count; i++)
        signals->jobs[i].networks = (Range){first_network[i], first_network[i + 1] - first_network[i]};
    TRY(RESERVE(signals->scores, signals->score_capacity, networks->count, error));
    double start = clock_seconds();
    SignalBatch batch = {*networks, signals->job_count, signals->jobs};
    TRY(signal_evaluator_score(signals->evaluator, &batch, signals->scores, error));
    double kernel_seconds = signal_evaluator_report(signals->evaluator).kernel_seconds;
    work->evaluate_seconds += kernel_seconds;
    work->transfer_seconds += clock_seconds() - start - kernel_seconds;
    return true;
}

Outcome signal_jobs_outcome(const SignalJobs *signals, uint32_t island, uint32_t network, uint32_t connections,
                            const FitnessSettings *settings) {
    SignalScore score = signals->scores[network];
    double squares = MAX(score.squares, signals->least_squares[island]);
    double value = (squares > 0 ? score.sum / sqrt(squares) : 0) - settings->size_penalty * connections;
    return (Outcome){.value = (float)MAX(MIN(value, FITNESS_LIMIT), -FITNESS_LIMIT)};
}
