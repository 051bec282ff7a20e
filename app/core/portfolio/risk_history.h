/* The risk model at each of its renewals, through a history. */
#pragma once

#include "app/core/portfolio/risk_model.h"
#include "app/core/trading/markets.h"
#include "gpu/device.h"

typedef struct {
    int64_t renewal;
    uint32_t count;                    /* the markets that were live */
    const uint32_t *markets;           /* [count], by symbol */
    const float *loadings, *strengths; /* [count][factors] and [factors] */
} RiskModel;

typedef struct {
    uint32_t factors, count;
    int64_t period;
    RiskModel *models;
    size_t capacity;

    /* What the models point to. */
    uint32_t *markets;
    float *loadings, *strengths;
} RiskHistory;

typedef struct {
    const Markets *markets;
    float *const *deviations; /* [market][bar], from its first */
    int64_t period;           /* the longest bar */
    uint32_t factors;
    Device device;
} RiskSource;

/* From all the bars; each model reads only those before it. With no factors, or one market, it has no models. The
 * caller destroys `history`, after a failure too. */
MUST_CHECK bool risk_history_create(RiskHistory *history, const RiskSource *source, Error *error);
void risk_history_destroy(RiskHistory *history);

/* That for bars of this time; NULL if there is none. */
const RiskModel *risk_model_at(const RiskHistory *history, int64_t time);
