/* All that `predict` found. It owns nothing. */
#pragma once

#include "app/core/prediction/orders.h"

typedef struct {
    const RunStrategy *source;
    const Markets *markets;
    const Prediction *predictions; /* [markets->count] */
    const Order *orders;           /* [markets->count], or NULL */
    double capital;
    bool stale;
} Forecast;
