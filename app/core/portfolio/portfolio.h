/* Turns any signals into one portfolio's targets. */
#pragma once

#include "app/core/portfolio/sizing.h"
#include "app/core/trading/targets.h"
#include "gpu/device.h"

/* A market's signals: one for every bar at which it can be sized, inside the periods or not, so that a period starts
 * knowing which markets are live. Those of bars outside the universe are not read. */
typedef struct {
    Range bars;
    double *plain, *hedged; /* [bars.count] */
} SignalSeries;

typedef struct {
    const Sizing *sizing;
    const Markets *markets;
    const SignalSeries *series; /* [market] */
    float *const *deviations;   /* [market][bar], from its first */
    const Buffer *calm;         /* the symbols that the cap on a position spares, as groups */
    int64_t period;             /* the longest bar */
    Device device;              /* for the risk model */
} PortfolioSource;

/* Fills the targets of periods that follow one another, each from its at_open[0]. `leeways` is [market]. */
MUST_CHECK bool portfolio_size(const PortfolioSource *source, Targets *const *periods, uint32_t period_count,
                               Leeway *leeways, Error *error);
