/* The steps that a device runs, and what each is given. Every pointer is to the device's memory. */
#pragma once

#include "data/features/formulas.h"
#include "gpu/panel.h"

/* X(constant, function, arguments). The tasks of a step need nothing from each other.
 * A task of these is a loop, which a GPU shares among a block of threads. */
#define LOOP_STEPS(X)                                      \
    X(SHUFFLE_BARS, shuffle_bars, Shuffling)               \
    X(COMPUTE_IN_MARKETS, compute_in_markets, MarketSteps) \
    X(COMPUTE_ACROSS, compute_across, AcrossSteps)         \
    X(MEASURE_FEATURES, measure_features, Measuring)       \
    X(FIT_RISK_MODELS, fit_risk_model, RiskFitting)        \
    X(ADD_UP, add_up, Adding)                              \
    X(ADD_TO_AIM, add_to_aim, Joining)

/* A task of these is a block of the panel. A GPU shares its slots, or its factors, among a team of warps. */
#define BLOCK_STEPS(X)                       \
    X(HEDGE_SIGNALS, hedge_signals, Hedging) \
    X(FIND_REWARDS, find_rewards, Rewarding)

/* A task of these has BLOCK_ROWS rows: a warp's threads, or a few vectors. */
#define ROW_STEPS(X)                            \
    X(FILL_PANEL, fill_panel, Filling)          \
    X(SIGNAL_PANEL, signal_panel, PanelSignals) \
    X(SIGNAL_BARS, signal_bars, BarSignals)     \
    X(MULTIPLY_MEMBERS, multiply_members, Multiplying)

#define SHARED_STEPS(X) LOOP_STEPS(X) BLOCK_STEPS(X) ROW_STEPS(X)

#define STEP_CONSTANT(constant, function, arguments) constant,
/* Each back end has its own code for the last, which is where the time goes. */
enum { SHARED_STEPS(STEP_CONSTANT) SCORE_SIGNALS, STEP_COUNT };

typedef struct {
    uint32_t count;
    const uint32_t *sources;
    const double *scales; /* NULL unless it holds prices */
    const double *real;
    double *shuffled;
} ShuffledColumn;

/* A task is a column. */
typedef struct {
    const ShuffledColumn *columns;
} Shuffling;

/* Features. A series has a float for each bar of a market, and is a feature, the deviation or a spare one. */

typedef struct {
    FeatureInputs bars;
    const double *const *columns; /* by PlacedStep.source; NULL for one that the market lacks */
    uint32_t count;
    float *table, *deviation, *spare; /* [series][count] */
} MarketSeries;

/* A series, or else a row of a task's scratch. */
typedef struct {
    uint32_t is_stored, index;
} StepPlace;

typedef struct {
    uint32_t kind, formula, spans[MAX_FEATURE_SPANS], warm_up;
    uint32_t source; /* a column, or the market of STEP_OTHER */
    uint32_t lead;   /* the bars before a piece that later steps read */
    StepPlace a, b, out;
} PlacedStep;

typedef struct {
    uint32_t market;
    Range bars;
} Piece;

typedef struct {
    const MarketSeries *markets;
    uint32_t feature_count, table_series; /* the second with the deviation, if there is one */
    const PlacedStep *steps;
    uint32_t step_count;
} FeatureWork;

/* A task takes a piece through every step. */
typedef struct {
    FeatureWork work;
    const Piece *pieces;
    uint32_t longest_lead, row_floats;
} MarketSteps;

/* Its scratch has this many rows for running sums, and then the steps' own. */
enum { SUMMING_ROWS = 6 };

/* What a market gives from some time on: its value at a bar, unless that is forgotten. */
enum { IS_KNOWN = 1, IS_COUNTED = 2, HAS_CLOSED = 4 };
typedef struct {
    uint32_t market, bar, flags;
} MarketEvent;

/* By a market's place: its group, the next place in that, and the first in the group of this number. */
typedef struct {
    uint32_t group, next, first;
} GroupLink;

/* A row is a time at which bars close, and a run is some rows, the first of which has an event for each known market.
 */
typedef struct {
    uint32_t row_count;
    const uint32_t *first_event; /* [row_count + 1] */
    const MarketEvent *events;
} EventRun;

/* A task takes a run through one step. Its scratch is two floats for each market, and two more. */
typedef struct {
    FeatureWork work;
    uint32_t market_count, run_count;
    const uint32_t *order;  /* [market]: its place by symbol */
    const GroupLink *links; /* [place]; or NULL */
    const EventRun *runs;
} AcrossSteps;

/* Of some known values; the sums are of distances from the first. */
typedef struct {
    double count, first, sum, squares;
} Moments;

/* A task is a piece. */
typedef struct {
    const MarketSeries *markets;
    const Piece *pieces;
    uint32_t feature_count;
    Moments *moments; /* [piece][feature] */
} Measuring;

/* sums[i] is the sum over j of terms[i * step + j * term_step], in doubles. A task is SUMS_A_TASK of them. */
enum { SUMS_A_TASK = 256 };
typedef struct {
    const float *terms;
    size_t count, step, term_count, term_step;
    float *sums;
} Adding;

/* Some markets' returns in some periods. */
typedef struct {
    Range markets, periods; /* the first is of the fitting's list */
} RiskWindow;

/* A task is a window. Its scratch is its returns, and then a line of MOST_LINE_FLOATS for each market and each period.
 */
enum { MOST_LINE_FLOATS = 32 };
typedef struct {
    const RiskWindow *windows;
    const uint32_t *markets;
    const float *returns; /* [market][period_count] */
    uint32_t period_count, factors;
    float *loadings, *strengths; /* [place in the list][factor] and [window][factor] */
} RiskFitting;

/* A committee. */

/* An input of the networks. */
typedef struct {
    uint32_t feature, lag;
    double centre, spread;
} ScaledInput;

/* A task is a quad. */
typedef struct {
    Panel panel;
    const MarketSeries *markets;
    const ScaledInput *inputs;
    const uint32_t *block_of_quad, *market_of_slot;
    const uint32_t *bars; /* [slot][row] */
} Filling;

/* Networks as gpu/signal_program.h compiles them, whose signals are weighted and summed into a few outputs. */
typedef struct {
    uint32_t first_step, output;
    double factor;
} WeightedNetwork;

typedef struct {
    uint32_t network_count, input_count;
    const WeightedNetwork *networks; /* by output */
    const SignalStep *steps;
    const uint32_t *inputs; /* those that the planes hold */
} Signalling;

/* A task is a slot of a quad. Its scratch is the programs' planes. */
typedef struct {
    Panel panel;
    Signalling signalling;
    const uint32_t *block_of_quad;
    uint32_t output_count;
    size_t book_floats;
    float *outputs; /* a book for each */
} PanelSignals;

/* A task is a piece of up to BLOCK_ROWS bars, with scratch likewise. */
typedef struct {
    Signalling signalling;
    const MarketSeries *markets;
    const ScaledInput *inputs;
    const Piece *pieces;
    float limit, lowest;
    double *outputs; /* [piece][2][row] */
} BarSignals;

/* Turns each book of signals into one of positions, and finds its profits. A task is a book in a block. */
typedef struct {
    Panel panel;
    Trading trading;
    uint32_t count;
    const uint8_t *is_hedged; /* [count] */
    float *books;
    float *profits; /* [book][block][row], on the plain reward */
} Hedging;

/* Sums of products of each two books, the first of which is the aim. A task is a chunk's tile of pairs of one kind. */
enum { PRODUCT_OF_RISK, PRODUCT_OF_TRADES, PRODUCT_KINDS };
enum { CPU_TILE = 3, GPU_TILE = 6 }; /* the books on a side; their sums lie in registers */
typedef struct {
    Panel panel;
    Trading trading;
    uint32_t count; /* with the aim */
    const float *books;
    float *products; /* [chunk][product_count][row] */
} Multiplying;

/* The products of book a and each b up to a, for each kind; and then each book's costs. */
HOST_OR_DEVICE size_t pair_count(size_t books) { return books * (books + 1) / 2; }
HOST_OR_DEVICE size_t product_index(size_t books, size_t kind, size_t a, size_t b) {
    return kind * pair_count(books) + pair_count(a) + b;
}
HOST_OR_DEVICE size_t cost_index(size_t books, size_t a) { return PRODUCT_KINDS * pair_count(books) + a; }
HOST_OR_DEVICE size_t product_count(size_t books) { return cost_index(books, books); }

/* sum = aim + two books. A task is SUMS_A_TASK floats. */
typedef struct {
    size_t floats;
    const float *aim, *books;
    float *sum;
} Joining;

/* A task is a block. */
typedef struct {
    Panel panel;
    Trading trading;
    const float *products; /* of the aim alone, added up */
} Rewarding;

/* Up to GROUP_NETWORKS networks of one job. */
enum { GROUP_NETWORKS = 64, MOST_STAGE_CELLS = 256 };
typedef struct {
    Panel panel;
    const float *reward;
    const uint8_t *takes_block;
    uint32_t first_score, network_count;
    uint32_t first_input, input_count, plane_count;
    uint32_t step_count;
} SignalGroup;

/* The bytes that a GPU's launch keeps to, unless its networks are deep or read a hundred inputs. */
enum { USUAL_SIGNAL_SCRATCH = 12 << 20 };

/* A task is a group in a chunk, and those of one chunk come together. A chunk that a panel lacks gives zeros. */
typedef struct {
    uint32_t group_count, chunk_count, score_count;
    uint32_t most_inputs, most_scratch; /* planes */
    uint32_t most_steps;
    const SignalGroup *groups;
    const uint32_t *inputs;
    const uint32_t *first_step; /* [score] */
    const SignalStep *steps;
    SignalScore *sums;   /* [chunk][score] */
    SignalScore *scores; /* a group's last task to end adds up its chunks */
    uint32_t *counters;  /* zeros: for each group's tasks that have ended, and one by which a GPU deals them out */
} SignalScoring;
