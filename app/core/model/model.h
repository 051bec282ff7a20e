/* A model is one table of functions: how its networks are scored, what becomes of them, and how they give targets.
 * Nothing else asks which model it has. Where a function may be NULL, its comment says what that means. */
#pragma once

#include "app/core/evolution/islands.h"
#include "app/core/model/problem.h"
#include "gpu/evaluator.h"

/* No fitness lies outside +-FITNESS_LIMIT. */
#define FITNESS_LIMIT 1e9

/* A network's result. One with no fitness has NaN there, and a rank below all that have one. */
typedef struct {
    float fitness, rank;
    uint32_t trades;
} Outcome;

/* The best network of an island in one generation. Generations count from 1, and the others from 0. */
typedef struct {
    uint32_t generation, island, member;
    double fitness, validation_fitness;
    Genome genome;
} Leader;

/* Totals since a search began. Networks that were skipped as already scored are not counted as work. */
typedef struct {
    double breed_seconds, pack_seconds, transfer_seconds, evaluate_seconds, select_seconds, validate_seconds;
    uint64_t networks_skipped;
    double connections_evaluated; /* connections times training bars */
} SearchWork;

/* What one process searches. Its islands are counted from the first of its first trial, and on through the others. */
typedef struct {
    const SearchSettings *settings;
    Hardware hardware;
    WorkEstimate work; /* of the whole job that this search is part of */
    uint32_t trial_count;
    Trial *trials; /* prepared */
    Range islands;

    /* The scorer fills these in. */
    Backend backend;
    const char *description; /* of the hardware, and why it was chosen */
} ScorerSetup;

/* Takes a network's decisions in one market and period, as its first and each change. */
typedef struct {
    bool (*take)(void *context, uint32_t market, Period period, const int64_t *time, uint32_t first_bar,
                 const DecisionChange *changes, size_t count, Error *error);
    void *context;
} DecisionRecorder;

typedef struct {
    Kernel kernel;
    double share_of_bars; /* that a network is scored on */
    bool counts_trades;
    /* It opens the problem's device and calls trials_prepare itself, and it and `decide` take unscaled tables there. */
    bool uses_device;
    /* Of a process with so many of a trial's islands, beyond the features. `rows` are the training bars', by period.
     * NULL is too few to count. */
    double (*bytes_needed)(const Problem *problem, const Timeline *rows, uint32_t islands);

    /* The set-up outlives the scorer, which the caller destroys, after a failure too. `destroy` may be NULL. */
    bool (*create)(void **scorer, ScorerSetup *setup, Error *error);
    void (*destroy)(void *scorer);

    /* Before each generation: says what some islands of one trial do, in memory that the scorer keeps, and may replace
     * their arrivals. With this, islands go apart until a round ends, so several threads may be here and in `score` at
     * once, each with its own. NULL keeps them all together. */
    bool (*plan)(void *scorer, Range islands, uint32_t generation, IslandPlan *plans, Arrivals *arrivals,
                 SearchWork *work, Error *error);

    /* Fills an outcome for each network. The range's island i has those from first_network[i] to the next's first. */
    bool (*score)(void *scorer, Range islands, const Networks *networks, const uint32_t *first_network,
                  Outcome *outcomes, SearchWork *work, Error *error);

    /* Scores each island's leader on the validation period, or leaves its outcome alone if it has none. May be NULL. */
    bool (*validate)(void *scorer, const Networks *leaders, Outcome *outcomes, Error *error);

    /* After each round, with each island's leader. It keeps its trials' progress. May be NULL. */
    bool (*follow)(void *scorer, const Leader *leaders, Error *error);

    /* Gives a trial's strategy its ensemble, with its islands' last leaders. Unless it is `for_trading`, the score is
     * enough. A process then holds whole trials. NULL makes the best leader the strategy. */
    bool (*assemble)(void *scorer, uint32_t trial, const Leader *leaders, bool for_trading, Error *error);

    /* With `assemble`, all three or none: what it has of a trial beside the islands, and a start from other members. */
    void (*save)(const void *scorer, uint32_t trial, Buffer *bytes);
    bool (*restore)(void *scorer, uint32_t trial, Cursor *bytes, Error *error);
    bool (*inherit)(void *scorer, uint32_t trial, const Ensemble *members, Error *error);

    /* Both are for the first trial, and may be NULL. One gives networks' decisions before the test period. The other
     * fills ratios[period][market] with the Sharpe ratios that the scorer finds, or -INFINITY for ruin. */
    bool (*record)(void *scorer, const Networks *networks, DecisionRecorder recorder, Error *error);
    bool (*sharpe_ratios)(void *scorer, const Networks *network, double *ratios, Error *error);
} Scorer;

/* Where a model differs from the table of settings. */
typedef struct {
    const char *name;
    const char *initial; /* its own default */
    const char *refusal; /* why the setting means nothing to it */
} ModelSetting;

struct Model {
    const char *name;
    const ModelSetting *settings; /* ended by one with no name */
    const char *refused_positions[POSITIONS_COUNT];

    /* Its outputs are the Decisions, of which the largest wins, so a position is whole or none. Otherwise a network has
     * one output, a signal from -1 to 1. */
    bool gives_decisions;
    const char *const *output_names;
    uint32_t (*output_count)(Positions positions);
    /* Its markets share one account, and are sized by their risk, with no exits. Otherwise each has an equal part of
     * the capital. */
    bool is_portfolio;

    /* For CHOSEN_FEATURES, from the bars before a time. NULL has no such list. */
    bool (*choose_features)(FeatureSet *set, const Markets *markets, int64_t training_end, Error *error);

    /* Adds the standing features, which it reads whatever the list is. May be NULL. */
    bool (*complete_features)(FeatureSet *set, const Markets *markets, int64_t training_end, Error *error);

    const Scorer *scorer;

    /* Fills the targets of decisions[period_count], which are there and zero. A period goes on from its at_open[0]. */
    bool (*decide)(Decisions *decisions, uint32_t period_count, const Strategy *strategy, const Markets *markets,
                   const FeatureTables *tables, const RiskHistory *risk, Hardware hardware, Error *error);
    /* The same in exported C, as app/formats/export/c/step.h calls it. NULL cannot be exported so. */
    const char *exported_step;

    /* Appends a line on a run, or nothing. `best` is NULL while the run has no strategy. May be NULL. */
    void (*describe)(Buffer *line, const SearchSettings *settings, const Strategy *strategy, const Leader *best);
    /* Appends what a user should hear of a finished trial, each text ended by a zero byte. May be NULL. */
    void (*review)(Buffer *warnings, const Trial *trial, const TrialResults *results);
    const char *advice; /* for a run of several markets, or NULL */
};

/* The first is the default, and NULL follows the last. */
extern const Model *const MODELS[];

static inline const char *model_name(size_t index) { return MODELS[index] ? MODELS[index]->name : NULL; }
