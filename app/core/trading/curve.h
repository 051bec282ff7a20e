/* Equity over time. A strong edge compounds past the range of a double, so it is a mantissa and an exponent. */
#pragma once

#include <stdint.h>

#include "data/base/error.h"

/* mantissa * 2^exponent, in units of the starting capital. The mantissa is in [0.5, 1), or 0 after ruin. */
typedef struct {
    double mantissa;
    int64_t exponent;
} Equity;

Equity equity_of(double value, int64_t exponent);
/* Infinity or zero where a double cannot hold it. */
double equity_value(Equity equity);
double equity_log(Equity equity);
/* For a `whole` above zero. */
double equity_ratio(Equity part, Equity whole);

/* Owns its arrays. */
typedef struct {
    uint32_t count;
    int64_t *time;    /* [count] */
    Equity *equity;   /* [count] at each close; the first is 1 */
    double *position; /* [count] held into each close */
} Curve;

MUST_CHECK bool curve_create(Curve *curve, uint32_t count, Error *error);
void curve_destroy(Curve *curve);

/* The return of the bar at `index`, from 1; zero after ruin. */
double curve_return(const Curve *curve, uint32_t index);

/* The portfolio: equal capital for each part, as cash before its first time and after its last.
 * It has a point at each time that any part has. A part may be empty. */
MUST_CHECK bool curve_combine(Curve *portfolio, const Curve *const *parts, uint32_t part_count, Error *error);
