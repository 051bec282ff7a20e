/* Scores signal networks as portfolios, on a GPU or on the CPU, with the same bits. A score depends on its own
 * network, job and panel alone. An evaluator serves one thread at a time, and its memory grows with the batches. */
#pragma once

#include "gpu/hardware.h"
#include "gpu/panel.h"

typedef struct {
    Hardware hardware;
    PanelShape shape; /* of every panel */
    uint32_t panel_count;
    WorkEstimate work;
} SignalSetup;

typedef struct SignalEvaluator SignalEvaluator;

MUST_CHECK bool signal_evaluator_create(const SignalSetup *setup, SignalEvaluator **evaluator, Error *error);
void signal_evaluator_destroy(SignalEvaluator *evaluator);

/* BACKEND_CUDA or BACKEND_CPU. */
Backend signal_evaluator_backend(const SignalEvaluator *evaluator);
/* What was chosen and why. */
const char *signal_evaluator_description(const SignalEvaluator *evaluator);

/* Gives a panel its values, or replaces them with others of any size, between launches. The CPU reads the panel's
 * arrays in place, so they must last until it is replaced. A GPU has its own copy of both once this returns. */
MUST_CHECK bool signal_evaluator_load(SignalEvaluator *evaluator, uint32_t index, const Panel *panel, Error *error);

/* Starts every job, in one launch on a GPU. The batch may be changed as soon as this returns, and `scores` is filled
 * by the time that signal_evaluator_finish does. One launch runs at a time. The CPU does all its work here. */
MUST_CHECK bool signal_evaluator_start(SignalEvaluator *evaluator, const SignalBatch *batch, SignalScore *scores,
                                       Error *error);
MUST_CHECK bool signal_evaluator_finish(SignalEvaluator *evaluator, Error *error);

/* Both. */
MUST_CHECK bool signal_evaluator_score(SignalEvaluator *evaluator, const SignalBatch *batch, SignalScore *scores,
                                       Error *error);

/* Of the last launch that was finished. */
LaunchReport signal_evaluator_report(const SignalEvaluator *evaluator);
