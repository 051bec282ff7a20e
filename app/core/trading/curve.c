#include "app/core/trading/curve.h"

#include <math.h>

#include "data/base/exact.h"
#include "data/base/memory.h"
#include "gpu/rules.h"

double equity_value(Equity equity) {
    return equity.exponent ? ldexp(equity.value, (int)MAX(MIN(equity.exponent, 4096), -4096)) : equity.value;
}

double equity_log(Equity equity) {
    int shift;
    double mantissa = frexp(equity.value, &shift);
    if (!(mantissa > 0 && mantissa < 1)) return -INFINITY;
    return exact_log(2 * mantissa) + M_LN2 * (double)(equity.exponent + shift - 1);
}

double equity_ratio(Equity part, Equity whole) {
    return equity_value((Equity){part.value / whole.value, part.exponent - whole.exponent});
}

bool curve_create(Curve *curve, const int64_t *time, uint32_t count, Error *error) {
    *curve = (Curve){.count = count, .time = time};
    return ALLOCATE(curve->equity, count, error) && ALLOCATE(curve->position, count, error) &&
           ALLOCATE(curve->gross, count, error);
}

void curve_destroy(Curve *curve) {
    memory_free(curve->equity);
    memory_free(curve->position);
    memory_free(curve->gross);
    *curve = (Curve){0};
}

double curve_years(const Curve *curve) { return years_between(curve->time[0], curve->time[curve->count - 1]); }
double curve_annualiser(const Curve *curve) { return sqrt((curve->count - 1) / curve_years(curve)); }
double curve_log_return(const Curve *curve) { return equity_log(curve->equity[curve->count - 1]); }
