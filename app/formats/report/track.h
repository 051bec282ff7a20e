/* An account's equity over one period, with the baselines beside it. */
#pragma once

#include "app/core/trading/baselines.h"
#include "app/formats/json/document.h"

/* Equity is its logarithm, and minus infinity after ruin. What is not known is NaN. */
typedef struct {
    int64_t time;
    double equity, baselines[BASELINE_COUNT];
    double net, gross; /* the sums of the targets held, and of their sizes */
} TrackPoint;

/* Owns its points. Starts as {0}. */
typedef struct {
    size_t count;
    TrackPoint *points;
} Track;

/* A baseline that is NULL does not apply. The caller destroys `track`, after a failure too. */
MUST_CHECK bool track_of_curves(Track *track, const Curve *own, const Curve *const baselines[BASELINE_COUNT],
                                Error *error);
MUST_CHECK bool track_of_comparison(Track *track, const Comparison *comparison, Error *error);
void track_destroy(Track *track);

/* Adds `bars`, `months` and `rows` to the open object, with about `most_rows` at most. The track has points. */
void track_put_members(Json *json, const Track *track, size_t most_rows);
