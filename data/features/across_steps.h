/* The steps that read across markets. Private to this folder. */
#pragma once

#include "data/features/program.h"
#include "data/timeline.h"

/* The markets in the order of their closes. */
typedef struct {
    const FeatureRequest *request;
    uint32_t traded_count;
    Timeline closes;
    uint32_t *seats; /* [market]: a traded one's place in the order of their symbols */
} MarketOrder;

/* The caller destroys `order`, after a failure too. */
MUST_CHECK bool market_order_create(MarketOrder *order, const FeatureRequest *request, uint32_t traded_count,
                                    Error *error);
void market_order_destroy(MarketOrder *order);

/* `read` and `written` are [market][bar]. */
MUST_CHECK bool compute_across(const MarketOrder *order, const FeatureStep *step, float *const *read,
                               float *const *written, Error *error);
