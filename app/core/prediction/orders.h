/* From what a strategy would hold to the units to buy or sell. */
#pragma once

#include "app/core/prediction/prediction.h"

typedef struct {
    double target; /* the share of its account's equity to hold from the next open */
    double units;  /* what that comes to at the last close, in whole lots */
    double held;
    double order; /* to buy, or if negative to sell; zero while the holding is near enough */
} Order;

/* Completes orders[markets->count], whose `held` the caller has set. A market with no prediction gets no order. */
void orders_compute(Order *orders, const Strategy *strategy, const Markets *markets, const Prediction *predictions,
                    double capital);
