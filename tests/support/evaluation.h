/* The tests that every back end must pass, which hold it to the bits of gpu/scalar_evaluator.h. */
#pragma once

#include "gpu/evaluator.h"

/* Returns a test program's exit status: skipped, where this machine lacks the hardware. */
int test_evaluation_on(Hardware hardware);

/* The part of those that scores signal networks. Returns the number that failed. */
int test_signals_on(Hardware hardware);
