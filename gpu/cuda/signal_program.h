/* A signal network as the GPU runs it: a few steps, each of which the kernel has straight-line code for.
 *
 * A step leaves its value in registers, where it is "held" for the next. Most hidden values are read only by the last
 * connection of the next row, so they never reach shared memory. */
#pragma once

#include <stdbool.h>

#include "gpu/panel.h"

/* The most values that a step reads from shared memory. */
enum { STEP_SOURCES = 4 };
/* A network that needs more is not compiled. */
enum { MOST_STEPS = 128, MOST_SCRATCH = 32 };

/* What a step computes, where t(i) is weights[i] * source i. A sum's form has its number of sources added. */
enum {
    FORM_SUM = 0,                                        /* bias + t(0) + t(1) + ... */
    FORM_SUM_AND_HELD = FORM_SUM + STEP_SOURCES + 1,     /* the same, then + held_weight * held */
    FORM_PRODUCT = FORM_SUM_AND_HELD + STEP_SOURCES + 1, /* t(0) * t(1) + bias */
    FORM_PRODUCT_WITH_HELD,                              /* t(0) * (held_weight * held) + bias */
    FORM_MORE_OF_SUM,                                    /* held + t(0) + t(1) */
    FORM_FIRST_TERM,                                     /* t(0) + bias */
    FORM_NEXT_TERM,                                      /* plus an aggregation: that of held and t(0), + bias */
};

enum {
    STEP_LIMITS_PRODUCT = 1, /* the activation does not hide the clamp at NODE_LIMIT */
    STEP_IS_RELU = 2,        /* these two skip the search through the other activations */
    STEP_IS_STEP = 4,
    STEP_ACTIVATES = 8, /* in any other way */
    STEP_STORES = 16,
    STEP_IS_LAST = 32,
};

/* Sources and `store` count the planes of the block's shared memory. */
typedef struct __attribute__((aligned(16))) {
    uint8_t form, flags, activation, store;
    uint8_t sources[STEP_SOURCES];
    float bias, held_weight;
    float weights[STEP_SOURCES];
} SignalStep;

/* Where a program's values lie in shared memory. */
typedef struct {
    PanelShape shape;
    const uint8_t *input_places; /* [input planes] */
    uint32_t first_scratch;
} ProgramPlaces;

typedef struct {
    uint16_t steps;   /* zero if the network is too large */
    uint16_t scratch; /* the planes that it needs for hidden values */
    uint16_t cost;    /* about its time, in loads of a plane */
} ProgramSize;

/* Writes up to MOST_STEPS steps. */
ProgramSize signal_program_compile(PackedNetwork network, const ProgramPlaces *places, SignalStep *steps);
