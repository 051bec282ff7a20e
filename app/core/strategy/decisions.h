/* Runs a strategy over markets, and gives its targets. */
#pragma once

#include "app/core/strategy/strategy.h"
#include "app/core/trading/targets.h"

/* One period's. */
typedef struct {
    Targets targets;
    uint8_t **decisions; /* a champion's [market][bar of the range]; NULL for a committee */
    double
        *usual_sizes; /* a committee's [market] at the last bars, of which the buffer is a share; in the last period */
} Decisions;

/* The features that the strategy reads, unscaled. The caller destroys `tables`, after a failure too. */
MUST_CHECK bool strategy_features(FeatureTables *tables, const Strategy *strategy, const Markets *markets,
                                  Error *error);

/* Fills decisions[period_count], for periods that follow one another and each start flat. No period holds a bar before
 * strategy_first_bar, or outside the tables, which are scaled. The caller destroys each, after a failure too. */
MUST_CHECK bool strategy_decide(Decisions *decisions, const Strategy *strategy, const Markets *markets,
                                const FeatureTables *tables, const TradedBars *periods, uint32_t period_count,
                                Vectors vectors, Error *error);
void decisions_destroy(Decisions *decisions);
