/* Equity over time. */
#pragma once

#include <stdint.h>

#include "data/base/error.h"

/* value * 2^exponent, in units of the starting capital; zero after ruin. */
typedef struct {
    double value;
    int64_t exponent;
} Equity;

/* Infinity or zero where a double cannot hold it. */
double equity_value(Equity equity);
double equity_log(Equity equity);
/* For a `whole` above zero. */
double equity_ratio(Equity part, Equity whole);

/* Owns all but its times. */
typedef struct {
    uint32_t count;
    const int64_t *time; /* [count] */
    Equity *equity;      /* [count] at each close */
    double *position;    /* [count] the sum of the targets held into each close */
    float *gross;        /* [count] the sum of their sizes */
} Curve;

MUST_CHECK bool curve_create(Curve *curve, const int64_t *time, uint32_t count, Error *error);
void curve_destroy(Curve *curve);

/* The return of the bar at `index`, from 1; zero after ruin. */
static inline double curve_return(const Curve *curve, uint32_t index) {
    Equity before = curve->equity[index - 1], now = curve->equity[index];
    if (!(before.value > 0)) return 0;
    return (before.exponent == now.exponent ? now.value / before.value : equity_ratio(now, before)) - 1;
}

/* Each is for a curve of two points or more. The annualiser is the root of the bars in a year. */
double curve_years(const Curve *curve);
double curve_annualiser(const Curve *curve);
double curve_log_return(const Curve *curve);
