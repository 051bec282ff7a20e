/* A strategy: all that it takes to turn bars into trades. */
#pragma once

#include "app/cli/output/json.h"
#include "app/core/evolution/genome.h"
#include "data/features/features.h"
#include "gpu/rules.h"
#include "storage/runs.h"

/* Owns its genome, which is empty until a run has a champion. */
typedef struct {
    FeatureSet features;
    Scaling scaling;
    uint32_t window;
    Rules rules;
    int64_t bar_size; /* microseconds */
    /* The first and last time that the genome, or a population that it descends from, was trained or chosen on. */
    int64_t seen_from, seen_until;
    Genome genome;
} Strategy;

void strategy_destroy(Strategy *strategy);

/* The first bar of a history at which it can decide. */
uint32_t strategy_first_bar(const Strategy *strategy);

/* An empty genome is left out. */
void strategy_put_json(Json *json, const char *key, const Strategy *strategy);
void strategy_put_members(Json *json, const Strategy *strategy);

/* Each validates all that it reads, and fails if there is no genome. The caller destroys `strategy`, after a
 * failure too. */
MUST_CHECK bool strategy_parse(const char *text, Strategy *strategy, Error *error);
MUST_CHECK bool strategy_of_run(const StoredRun *run, Strategy *strategy, Error *error);

/* All of a run's strategy but the genome. */
MUST_CHECK bool strategy_of_origin(const RunOrigin *origin, Strategy *strategy, Error *error);
