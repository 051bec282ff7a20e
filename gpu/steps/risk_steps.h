/* The step that fits a risk model. */
#pragma once

#include <assert.h>

#include "gpu/steps/tasks.h"

#include "gpu/steps/factor_fit.h"

STEP_FUNCTION void fit_risk_model(const RiskFitting *a, size_t task, char *memory) {
    const RiskWindow window = a->windows[task];
    const size_t count = window.markets.count, rows = window.periods.count;
    static_assert((int)LONGEST_LINE == (int)MOST_LINE_FLOATS, "the scratch has room for the lines");
    float *directions = (float *)memory, *moves = directions + count * MOST_LINE_FLOATS,
          *returns = moves + rows * MOST_LINE_FLOATS;
    for (size_t m = 0; m < count; m++) {
        const float *own = a->returns + (size_t)a->markets[window.markets.first + m] * a->period_count;
        FOR_EACH_ALIKE(t, 0, rows) returns[m * rows + (size_t)t] = own[window.periods.first + (size_t)t];
    }
    wait_for_all();
    const FactorFit fit = {(uint32_t)count, (uint32_t)rows, returns, directions, moves};
    fit_factors(fit, a->factors, a->loadings + (size_t)window.markets.first * a->factors,
                a->strengths + task * a->factors);
    wait_for_all();
}
