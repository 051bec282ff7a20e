/* A champion's batch: packed networks, and the jobs that say which of them trade which bars. */
#pragma once

#include <stdint.h>

#include "data/base/range.h"
#include "gpu/networks.h"

/* One market as the evaluator reads it. */
typedef struct {
    uint32_t bar_count;
    const int64_t *time;                     /* [bar_count] microseconds */
    const double *open, *high, *low, *close; /* [bar_count] */
    const float *features;                   /* [feature_count][bar_count], scaled */
} History;

/* Each network of a job runs an account of its own over the bars, starting flat. */
typedef struct {
    Range networks;
    uint32_t history;
    Range bars;           /* starts at `window - 1` or later; at least two for a score */
    uint32_t first_score; /* the job fills `networks.count` scores from here, right after the job before's */
} Job;

/* What an account leaves behind; r is a bar's return after costs. A ruined one has only its trades. */
typedef struct {
    double sum, squares, loss_squares; /* of r, of r^2 and of min(r, 0)^2 */
    float growth_mantissa;             /* final equity is growth_mantissa * 2^growth_exponent */
    int32_t growth_exponent;
    float drawdown;
    uint32_t trades : 31, ruined : 1;
} Score;

typedef struct {
    Networks networks;
    uint32_t job_count;
    const Job *jobs;
} Batch;
