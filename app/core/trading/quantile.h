#pragma once

#include <stddef.h>

/* Sorts one value or more, none of them NaN, and gives the one nearest to that share of the way up. */
double quantile_of(double *values, size_t count, double share);
