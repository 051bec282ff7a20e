/* A committee's part of strategy_decide. Private to this folder. */
#pragma once

#include "app/core/strategy/decisions.h"

/* The targets have been created. */
MUST_CHECK bool decide_as_committee(Decisions *decisions, const Strategy *strategy, const Markets *markets,
                                    const FeatureTables *tables, uint32_t period_count, Vectors vectors, Error *error);
