/* What it takes to tell a profit from an artefact of simulating on bars. */
#pragma once

#include "app/core/trading/replay.h"

/* The fee for each fill at which the replay would end where it began, with its slippage and carry as they are.
 * Zero if it makes nothing even for free. */
double break_even_fee(const Replay *replay, const Rules *rules);

/* The step that the prices of a range move in, as far as they show it. */
double price_tick(const Bars *bars, Range range);

/* Writes a sentence on why the simulation cannot be believed, or nothing if it can. */
void describe_artefact(const Replay *replay, const Rules *rules, char *sentence, size_t size);
