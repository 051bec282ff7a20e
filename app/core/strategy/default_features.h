#pragma once

#include "data/features/features.h"

/* A committee's features: those of its list that these markets can give. Only the bars before `training_end` decide. */
MUST_CHECK bool choose_committee_features(FeatureSet *set, const Bars *markets, uint32_t market_count,
                                          int64_t training_end, Error *error);
