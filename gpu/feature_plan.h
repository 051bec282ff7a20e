/* How a feature program is run: in phases, each of which takes pieces of markets through its steps, and then reads
 * across the markets. Only what a table, a later phase or another market needs is stored. */
#pragma once

#include "data/features/program.h"
#include "gpu/feature_tables.h"

typedef struct {
    Range in_markets, across; /* of the plan's steps */
} FeaturePhase;

typedef struct {
    FeatureProgram program;
    uint32_t table_series, spare_series, scratch_rows, longest_lead;
    Buffer steps, phases; /* PlacedStep and FeaturePhase */
    Buffer columns;       /* the index in the program of each step that reads one, or longer bars */
} FeaturePlan;

/* Checks that the markets have what the features read. The caller destroys `plan`, after a failure too. */
MUST_CHECK bool feature_plan_create(FeaturePlan *plan, const FeatureRequest *request, Error *error);
void feature_plan_destroy(FeaturePlan *plan);
