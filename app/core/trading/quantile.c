#include "app/core/trading/quantile.h"

#include <math.h>
#include <stdlib.h>

static int compare_values(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double quantile_of(double *values, size_t count, double share) {
    qsort(values, count, sizeof *values, compare_values);
    return values[(size_t)round(share * (double)(count - 1))];
}
