/* A committee's training bars as a device holds them. Every pointer is to the device's memory. */
#pragma once

#include <stddef.h>

#include "data/base/range.h"
#include "gpu/networks.h"

/* Time is cut into blocks of this many rows. A block has a slot for each market that is live in any of them. */
enum { BLOCK_ROWS = 32 };

/* An input takes a byte, in units of 1 / INPUT_STEPS. A quad is four slots of one block, whose bytes share a word. */
enum { INPUT_STEPS = 32, QUAD_SLOTS = 4 };
#define INPUT_LIMIT (127.0F / INPUT_STEPS)

/* A chunk is consecutive blocks. Each but the last has at least this many slots. */
enum { CHUNK_SLOTS = 192 };

typedef struct {
    uint32_t first_slot, first_quad;
} PanelBlock;

typedef struct {
    uint32_t input_count, block_count, chunk_count, slot_count, quad_count;
    const PanelBlock *blocks;    /* [block_count + 1] */
    const uint32_t *first_block; /* [chunk_count + 1] */
    uint32_t *inputs;            /* [input][quad][row]; the bytes of slots that a quad lacks are zero */
} Panel;

/* A network's profit in a row is the sum over the block's slots, in order, of signal times reward, as fused
 * multiply-adds. Each SPAN_ROWS rows are then added, the upper half into the lower until one is left. A chunk sums each
 * of a block's four spans, and its square, over the blocks; and then adds the four in the same way. Chunks are added in
 * order, as doubles. */
enum { SPAN_ROWS = 8, BLOCK_SPANS = BLOCK_ROWS / SPAN_ROWS };

typedef struct {
    float sum, squares;
} SignalScore;

/* A panel's factors are a multiple of this many, with some of no strength to fill them up. */
enum { FACTORS_AT_ONCE = 8 };

enum { PLAIN_REWARD, HEDGED_REWARD, REWARD_COUNT };

#define NO_SLOT UINT32_MAX
#define ENDS_GROUP 0x80000000U

/* What positions earn, risk and cost, in units of each market's deviation. Each array of floats is [slot][row] unless
 * it says otherwise. A book is such an array of positions, and then [block][factor][row] of what they add to the risk
 * through each factor. In a row where a market is not live, its position counts for nothing. */
typedef struct {
    const float *size;                     /* one over the deviation; zero where it is not live */
    const float *earned;                   /* from then on, fading over the horizon */
    const float *root_cost, *root_holding; /* of trading a unit and of holding one; the second may be NULL */
    const uint32_t *earlier, *later;       /* [slot]: the same market's in the next block either way, or NO_SLOT */
    float root_share;                      /* of the cost of trading that counts */
    uint32_t factor_count;
    uint32_t is_neutral; /* each group's targets sum to zero */
    const uint32_t
        *by_group; /* [slot]: each block's slots by group, with ENDS_GROUP on the last of each; NULL for no hedges */
    const float *betas;     /* [slot], which the targets have no exposure to; or NULL */
    const float *loadings;  /* [slot][factor] */
    const float *strengths; /* [block][factor]: the factor's variance over that of a market's own moves */
    float *aim;             /* the committee's book */
    float *rewards[REWARD_COUNT];
} Trading;

HOST_OR_DEVICE size_t book_floats(const Panel *panel, const Trading *trading) {
    return ((size_t)panel->slot_count + (size_t)panel->block_count * trading->factor_count) * BLOCK_ROWS;
}

/* A network runs as a few steps on planes of values: first its inputs, and then scratch. A step changes the one value
 * that is held in registers, which the first step sets. With A = weight_a * plane a, and B likewise: */
enum {
    FORM_GATE_1, /* gate(bias + A) */
    FORM_GATE_2, /* gate(bias + A + B) */
    FORM_UNIT_1, /* clamped(bias + A) */
    FORM_UNIT_2,
    FORM_TIMES,                  /* added to one of those four: held times it */
    FORM_START = 2 * FORM_TIMES, /* bias */
    FORM_SUM_1,                  /* bias + A */
    FORM_SUM_2,
    FORM_MORE,     /* held + A */
    FORM_TAKE_IN,  /* aggregation b of held and A */
    FORM_BIAS,     /* held + bias */
    FORM_ACTIVATE, /* activation b of held */
    FORM_STORE,    /* held, which plane a then keeps */
};

enum { FORM_BITS = 4, PLANE_BITS = 13, MOST_PLANES = 1 << PLANE_BITS, LAST_STEP = 1 << (FORM_BITS + 2 * PLANE_BITS) };
/* Marks the first step of a network that is only a product of factors, as nearly all are. It may start with FORM_SUM_1
 * of an input instead, and is then clamped at its end. */
#define ONLY_FACTORS 0x80000000U

typedef struct __attribute__((aligned(16))) {
    uint32_t code; /* from its low bits: the form, a, b, LAST_STEP and ONLY_FACTORS */
    float bias, weight_a, weight_b;
} SignalStep;
