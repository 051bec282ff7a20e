/* Scores a champion's batches, on a GPU or on the CPU, with the same bits. An evaluator serves one thread at a time. */
#pragma once

#include <stddef.h>

#include "gpu/batch.h"
#include "gpu/hardware.h"

/* The most that any one batch will hold. All device memory is allocated from these at set-up. */
typedef struct {
    uint32_t networks, scores;
    uint32_t rows_each, connections_each;
} Capacity;

typedef struct {
    Hardware hardware;
    Rules rules;
    uint32_t tallies; /* the TALLY_ flags that are wanted */
    uint32_t feature_count, window;
    uint32_t history_count;
    const History *histories; /* only their features need outlive evaluator_create */
    Capacity capacity;
    WorkEstimate work;
} EvaluatorSetup;

typedef struct Evaluator Evaluator;

MUST_CHECK bool evaluator_create(const EvaluatorSetup *setup, Evaluator **evaluator, Error *error);
void evaluator_destroy(Evaluator *evaluator);

/* BACKEND_CUDA or BACKEND_CPU. */
Backend evaluator_backend(const Evaluator *evaluator);
/* What was chosen and why, such as "cpu, avx2, 2 threads (no CUDA driver was found)". */
const char *evaluator_description(const Evaluator *evaluator);

/* Starts every job, in one launch on a GPU. The batch may be changed as soon as this returns, and `scores` is filled
 * by the time that evaluator_finish does. One launch runs at a time. The CPU does all its work here. */
MUST_CHECK bool evaluator_start(Evaluator *evaluator, const Batch *batch, Score *scores, Error *error);
MUST_CHECK bool evaluator_finish(Evaluator *evaluator, Error *error);

/* Both. */
MUST_CHECK bool evaluator_score(Evaluator *evaluator, const Batch *batch, Score *scores, Error *error);

/* Of the last launch that was finished. */
LaunchReport evaluator_report(const Evaluator *evaluator);

/* A job's first bar, or one where a network's decision differs from the bar before. */
typedef struct {
    uint32_t network, bar;
    Decision decision;
} DecisionChange;

typedef bool (*DecisionSink)(void *context, const DecisionChange *changes, size_t count, Error *error);

/* Passes the job's changes to `sink` by network, then bar, draining a buffer of fixed size. */
MUST_CHECK bool evaluator_record(Evaluator *evaluator, const Networks *networks, const Job *job, DecisionSink sink,
                                 void *context, Error *error);
