/* The shapes of the strategy's own tables, which follow. */
#pragma once

#include "data/features/formulas.h"
#include "gpu/nodes.h"

typedef struct {
    const char *name;
    FeatureFormula *formula;
    uint32_t spans[3];
    uint32_t column; /* its place in EvotradeBar.columns, for formula_column */
    double centre, spread;
} StrategyFeature;

/* In the order of evaluation, with the outputs last. Each takes the next `link_count` links. */
typedef struct {
    Activation activation;
    Aggregation aggregation;
    float bias;
    uint32_t link_count;
} StrategyNode;

typedef struct {
    uint32_t source; /* INPUT(feature, lag) or NODE(index) */
    float weight;
} StrategyLink;

#define INPUT(feature, lag) (WINDOW * (feature) + (lag))
#define NODE(index) (WINDOW * FEATURE_COUNT + (index))
