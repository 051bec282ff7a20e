/* Computes features over whole histories, on a device, and fits and applies their scaling. */
#pragma once

#include "data/bars.h"
#include "data/features/features.h"
#include "gpu/device.h"
#include "gpu/steps/steps.h"

/* Some bars of one market. Before scaling, a value that is not known, as in the warm-up, is NaN. */
typedef struct {
    uint32_t feature_count;
    Range bars;
    float *values; /* [feature_count][bars.count] */
} FeatureTable;

/* The values lie on the device. */
typedef struct {
    uint32_t count;
    FeatureTable *tables; /* [count] */
    bool are_scaled;
    const MarketSeries *series; /* the same tables, for steps; a copy has none */
    float **deviations; /* [count][bar], on the host: each market's recent one, if it was asked for; a copy has none */
    DeviceWork memory;
} FeatureTables;

typedef struct {
    const FeatureSet *set;
    const Bars *markets; /* those that are only inputs come last, and get no table */
    uint32_t market_count;
    int64_t period; /* the longest bar, by which an absent market's values expire */
    bool with_deviation;
    Device device;
    const uint32_t *groups; /* [traded market], each below their count; or NULL */

    /* What is on the device already; or NULL. The second is from market_events_send, for markets with these times. */
    const Bars *sent;
    const AcrossSteps *events;
} FeatureRequest;

/* Computes unscaled values. The caller destroys `tables`, after a failure too. */
MUST_CHECK bool feature_tables_create(FeatureTables *tables, const FeatureRequest *request, Error *error);
void feature_tables_destroy(FeatureTables *tables);

/* Fits on those of the given bars of each market that are in the universe, pooled. */
MUST_CHECK bool scaling_fit(Scaling *scaling, const FeatureTables *unscaled, const Bars *markets, const Range *training,
                            Error *error);

/* These are for tables on the CPU. The caller destroys `part`, after a failure too. */
MUST_CHECK bool feature_tables_copy(FeatureTables *part, const FeatureTables *whole, const Range *bars, Error *error);
void scaling_apply(const Scaling *scaling, FeatureTables *tables);

/* Appends a Piece for each stretch of the range that is in the universe, cut to at most `longest` bars. */
void list_pieces(Buffer *pieces, const Bars *bars, uint32_t market, Range range, uint32_t longest);
