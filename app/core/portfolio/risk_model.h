/* The markets' correlations, as a few factors over moves that are each market's own. gpu/steps/factor_fit.h finds them.
 * Exported C holds this text, so it needs nothing but across.h and formulas.h. */
#pragma once

#include "data/features/across.h"
#include "data/features/formulas.h"

/* A model is fitted on so many periods before its renewal. */
enum { RISK_WINDOW = 500, MOST_FACTORS = 20 };

/* The calendar says when: every 30 days, or with bars of under a day every 64 periods. */
static inline int64_t periods_a_renewal(int64_t period) {
    const int64_t day = INT64_C(86400000000);
    return period < day / 24 * 23 ? 64 : period < 30 * day ? (30 * day + period / 2) / period : 1;
}

static inline int64_t renewal_at(int64_t time, int64_t period) {
    return period_of_time(period_of_time(time, period), periods_a_renewal(period));
}

/* A bar's return over the deviation before it. One wild bar must not make a factor. */
static inline float risk_return(double close, double earlier_close, float earlier_deviation) {
    return earlier_deviation > 0 ? (float)between((close / earlier_close - 1) / earlier_deviation, -5, 5) : 0;
}
