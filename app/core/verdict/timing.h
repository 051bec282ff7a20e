/* Whether positions were timed better than chance. Chance is the same positions shifted round in time, which have the
 * same exposure and turnover. The statistic is sum(u) / sqrt(sum(u^2)), where u is a bar's position times its
 * open-to-open return, both less their means, summed over the markets. All markets shift together. */
#pragma once

#include "app/core/trading/replay.h"
#include "data/base/random.h"

typedef struct {
    double statistic;
    double p_value; /* the larger of its rank among the shifts, and its normal tail */
    uint32_t shifts;
} Timing;

/* `memory` is how many past bars a decision reads: shifts that would let it see the return that it trades are left
 * out. A long replay takes a random sample of the rest, large enough to reach `level`. */
MUST_CHECK bool timing_test(const Replay *replay, const Rules *rules, uint32_t memory, double level, Random random,
                            Timing *timing, Error *error);
