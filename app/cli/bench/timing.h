/* Times a workload. Every rate counts executed work alone. */
#pragma once

#include "app/cli/bench/workloads.h"
#include "app/workflow/commands/task.h"
#include "gpu/step_times.h"

typedef struct {
    double seconds;     /* the median launch */
    double connections; /* times bars */
    double slow_share;
    uint32_t fewest_connections, most_connections;
    uint64_t digest; /* of every score: the same on every back end */
} KernelTiming;

/* Scores every network, and fails unless a sample of the scores equals the portable CPU code's, bit for bit, and agrees
 * with the double-precision ledger. */
MUST_CHECK bool time_kernel(const PreparedWorkload *prepared, KernelTiming *timing, Error *error);

/* The same for a workload with markets, with no ledger. Rounds its bars up to whole blocks. */
MUST_CHECK bool time_signal_kernel(Workload *workload, Hardware hardware, KernelTiming *timing, Error *error);

/* The mean generation. */
typedef struct {
    SearchWork work;
    double store_seconds, seconds;
} GenerationTiming;

/* Evolves the workload's population on, into a database in the temporary folder. */
MUST_CHECK bool time_generation(const PreparedWorkload *prepared, GenerationTiming *timing, Error *error);

typedef struct {
    uint32_t markets, bars; /* of a made-up file; the caller's choice */
    double stage_seconds[STAGE_COUNT], seconds;
    StepTimes steps;
    SearchWork work;
} JobTiming;

/* Trains a committee in the temporary folder: on the task's files with its config, or else on a made-up file. */
MUST_CHECK bool time_job(const Task *bench, JobTiming *timing, Error *error);
