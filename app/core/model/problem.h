/* What a search is given. A problem is the markets and the settings. A trial is one independent search of it: a run, a
 * fold of a walk forward or a shuffled history. */
#pragma once

#include "app/core/evolution/rates.h"
#include "app/core/model/strategy.h"
#include "app/core/trading/baselines.h"
#include "data/base/parallel.h"
#include "data/base/random.h"
#include "data/periods.h"

typedef struct {
    uint32_t measure, combine; /* of accounts, and over markets */
    uint32_t min_trades;       /* over all markets together */
    double size_penalty;       /* for each connection that reaches an output */
} FitnessSettings;

enum { HEDGE_BETA, HEDGE_GROUPS, HEDGE_COUNT };

typedef struct {
    double risk; /* yearly volatility */
    double max_leverage, buffer;
    double max_position; /* zero is the usual rule */
    uint32_t factors;
    uint32_t hedges; /* a bit for each */
} PortfolioSettings;

/* Whose networks are stored. */
typedef enum { RECORD_BEST, RECORD_LEADERS, RECORD_ALL, RECORD_COUNT } Record;

/* A plain value. */
typedef struct {
    uint32_t model; /* in MODELS */
    uint64_t seed;
    uint32_t islands, window;
    uint32_t generations; /* zero for rounds that go on while they earn */
    uint32_t round_length, patience;
    double time_budget, checkpoint_interval; /* seconds; a budget of zero is none */
    Record record;
    EvolutionSettings evolution;
    FitnessSettings fitness;
    PortfolioSettings portfolio;
    Hardware hardware;
    uint32_t threads; /* zero is all */
} SearchSettings;

uint32_t expected_generations(const SearchSettings *settings, double bars);

/* For so many searches, one after another, each on these training bars. */
WorkEstimate search_work_estimate(const SearchSettings *settings, double bars, double searches);

/* As `features`: those of the model's list that the bars can give. */
#define CHOSEN_FEATURES "auto"

typedef struct {
    const SearchSettings *settings;
    TradingTerms terms;
    BarSettings reading;
    const char *features, *more_features, *split; /* as their settings have them */
    const Bars *bars;                             /* the traded markets, and then the inputs */
    uint32_t bar_sets;                            /* how many there are of both */
    const Periods *periods;                       /* [traded markets]; NULL cuts them by the split */
} ProblemSource;

/* Owns all but the bars, which outlive it. */
typedef struct {
    SearchSettings settings;
    Strategy strategy; /* all but what is fitted */
    Markets markets;
    Periods *periods;   /* [markets.count] */
    bool has_one_trial; /* which may then scale the features in place; the caller sets this */
    Device device;      /* the CPU until problem_open_device */
    char device_description[DESCRIPTION_SIZE];
    FeatureTables features; /* on that device; none until problem_compute_features */
} Problem;

/* Takes little time and memory. The caller destroys `problem`, after a failure too. */
MUST_CHECK bool problem_create(Problem *problem, const ProblemSource *source, Error *error);
/* Each does nothing the second time. */
MUST_CHECK bool problem_open_device(Problem *problem, Hardware hardware, WorkEstimate work, Error *error);
MUST_CHECK bool problem_compute_features(Problem *problem, Error *error);
void problem_destroy(Problem *problem);

/* Those of a market's periods that a strategy trades: for separate accounts, those in which it is in the universe. */
Periods periods_to_trade(const Strategy *strategy, const Bars *bars, Periods periods);
/* Of a search in rounds, after the latest that has ended. */
typedef struct {
    uint32_t round, members; /* those that it added */
    uint32_t expected_rounds;
    bool has_earned_all; /* no further round is worth its price */
    double gain;
} RoundProgress;

/* It must not move, and its problem outlives it. */
typedef struct {
    Problem *problem;
    Random random;
    uint32_t shuffle;            /* the number of its shuffled history; zero for the real one */
    Periods *periods;            /* [markets] */
    Range *ranges[PERIOD_COUNT]; /* the same, [markets] each */
    Strategy strategy;
    uint32_t generations; /* done */
    RoundProgress progress;
    const double *carried; /* [markets], for a fold: the targets that its test period goes on from */

    /* These are there only in a process that searches it. */
    const Markets *markets;
    FeatureTables tables; /* they cover the periods, and are scaled unless the scorer uses a device */
    Markets shuffled;
    RiskHistory risk; /* if its scorer fitted one; it is kept for the targets */
} Trial;

/* The caller destroys `trial`, after a failure too. */
MUST_CHECK bool trial_create(Trial *trial, Problem *problem, const Periods *periods, Random random, uint32_t shuffle,
                             Error *error);
/* Gives trials of one problem their markets, features and scaling, on all threads. With `use`, each has the first two
 * only while that runs for it. */
MUST_CHECK bool trials_prepare(Trial *trials, uint32_t count, IndexedTask use, void *context, Error *error);
/* Frees what trials_prepare gave it. */
void trial_release(Trial *trial);
void trial_destroy(Trial *trial);

/* Whether it has stopped by its own rule. It rests while others of its search go on. */
static inline bool trial_is_done(const Trial *trial) {
    return trial->problem->settings.generations == 0 && trial->progress.has_earned_all;
}

double trial_training_bars(const Trial *trial);

/* A trial's strategy, traded through each period in double precision. It must not move, and the trial outlives it. */
typedef struct {
    TradedBars traded[PERIOD_COUNT];
    Decisions decisions[PERIOD_COUNT];
    Comparison periods[PERIOD_COUNT];
    double decided_at; /* by clock_seconds: when it had the last period's targets */
} TrialResults;

/* The only use of the test period, and for a fold of a portfolio the only period that it trades. The problem has its
 * features. The caller destroys `results`, after a failure too. */
MUST_CHECK bool trial_replay(const Trial *trial, TrialResults *results, Error *error);
void trial_results_destroy(TrialResults *results);
