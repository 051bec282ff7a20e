/* Where a strategy stands at a market's last bar. */
#pragma once

#include "app/core/strategy/follower.h"
#include "app/core/strategy/strategy.h"
#include "gpu/evaluator.h"

#define FROM_THE_START INT64_MIN

typedef struct {
    Decision decision;
    Follower follower;
    Stance stance;
} Prediction;

/* How many of the bars had closed at a time, where each is stamped with its start. A lone bar has `usual_size`. */
uint32_t bars_closed_at(const Bars *bars, int64_t time, int64_t usual_size);

/* The account starts flat at the first bar from `since` at which the strategy can decide. */
MUST_CHECK bool strategy_predict(const Strategy *strategy, Hardware hardware, const Bars *bars, int64_t since,
                                 Prediction *prediction, Error *error);
