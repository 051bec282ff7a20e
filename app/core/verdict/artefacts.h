/* What it takes to tell a profit from an artefact of simulating on bars. */
#pragma once

#include "app/core/verdict/verdict.h"

/* The step that the prices of a range move in, as far as they show it. */
double price_tick(const Bars *bars, Range range);

/* If the simulation cannot be believed, adds a sentence on why to the verdict, and returns true. `break_even` is the
 * fee at which the replay's profit is gone. */
bool describe_artefact(const Replay *replay, double break_even, Verdict *verdict);
