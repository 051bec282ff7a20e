/* Markets as networks read them. */
#pragma once

#include "data/features/features.h"
#include "gpu/batch.h"

typedef struct {
    uint32_t market_count;
    FeatureTable *tables; /* [market_count] */
    History *histories;   /* [market_count], pointing into the tables and the bars */
} Inputs;

/* Computes the features, unscaled. The bars outlive `inputs`, which the caller destroys, after a failure too. */
MUST_CHECK bool inputs_create(Inputs *inputs, const FeatureSet *features, const Bars *markets, uint32_t market_count,
                              Error *error);
void inputs_scale(Inputs *inputs, const Scaling *scaling);
void inputs_destroy(Inputs *inputs);
