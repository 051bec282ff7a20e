/* The part of a genome that takes part in its decisions, in the order that it is evaluated. */
#pragma once

#include "app/core/search/packing.h"
#include "data/features/features.h"

/* A link's source is an input, numbered as in a genome, or this plus the index of an earlier node. */
enum { FIRST_NODE_SOURCE = FIRST_OUTPUT_ID };

typedef struct {
    uint32_t node_count, first_output; /* the outputs come last, in Decision's order */
    const Row *nodes;                  /* [node_count]; their slots mean nothing here */
    const uint32_t *first_link;        /* [node_count + 1] */
    const Connection *links;           /* a node's in the order they are summed */
    uint32_t input_count;
    uint32_t *inputs; /* [input_count] those that are read, rising */
    Packer packer;
} Wiring;

/* For a valid genome. The caller destroys `wiring`, after a failure too. */
MUST_CHECK bool wiring_create(Wiring *wiring, const Genome *genome, Error *error);
void wiring_destroy(Wiring *wiring);

/* Such as "rsi:14 [t-3]". */
typedef struct {
    char text[FEATURE_NAME_SIZE + 16];
} InputName;

InputName input_name(const FeatureSet *features, uint32_t input);
