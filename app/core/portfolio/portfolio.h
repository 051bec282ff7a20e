/* Turns any signals into one portfolio's targets. */
#pragma once

#include "app/core/portfolio/risk_history.h"
#include "app/core/portfolio/sizing.h"
#include "app/core/trading/targets.h"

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
    const RiskHistory *risk;
    const Buffer *calm; /* the symbols that the cap on a position spares, as groups */
    int64_t period;     /* the longest bar */
} PortfolioSource;

/* All that the sizes need beside the signals. */
typedef struct {
    PortfolioSource source;
    Range *ranges; /* [market], those of the series */
    Timeline closes;
    int64_t *times;     /* [row], as member_times gives them */
    uint32_t *place_of; /* [market] */
    uint32_t *groups;   /* [place] */
    bool *is_calm;      /* likewise */
} Portfolio;

/* It reads neither the signals nor the risk history yet. The caller destroys `portfolio`, after a failure too. */
MUST_CHECK bool portfolio_create(Portfolio *portfolio, PortfolioSource source, Error *error);
void portfolio_destroy(Portfolio *portfolio);

/* Of the last period that begins. */
typedef struct {
    Leeway *leeways; /* [market], in the caller's memory */
    double found_at; /* by clock_seconds */
} LastSizes;

/* Fills the targets of periods that follow one another, each from its at_open[0]. */
MUST_CHECK bool portfolio_size(const Portfolio *portfolio, Targets *const *periods, uint32_t period_count,
                               LastSizes *last, Error *error);
