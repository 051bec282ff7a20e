/* A strategy: all that it takes to turn bars into targets, and to trade them. */
#pragma once

#include "app/core/network/formula.h"
#include "app/core/portfolio/risk_history.h"
#include "app/core/portfolio/sizing.h"
#include "app/core/trading/test_record.h"
#include "data/base/text.h"
#include "gpu/feature_tables.h"

typedef struct Model Model;

/* The settings for reading files that change what a strategy sees or pays. Text that was not given is empty. */
typedef struct {
    char time_zone[TERM_TEXT_SIZE], resample[TERM_TEXT_SIZE];
    char spread[TERM_TEXT_SIZE], funding[TERM_TEXT_SIZE], universe[TERM_TEXT_SIZE]; /* columns */
} BarSettings;

/* Those after the first are standing members, which no search found. */
typedef enum { MEMBER_NETWORK, MEMBER_HOLD, MEMBER_TREND, MEMBER_CARRY, MEMBER_KIND_COUNT } MemberKind;

typedef struct {
    MemberKind kind;
    uint32_t round;
    uint32_t generation, island, place; /* where the search had it; a generation of zero is nowhere */
    bool hedged;
    double weight;         /* its share, each member being scaled to the same risk; they sum to 1, or all are 0 */
    double factor;         /* what its signal is multiplied by, which may turn it round */
    double held_out_score; /* its profit over the root of its squares, on bars that it did not see */
    Genome genome;         /* owned */
} Member;

/* What a search finds: one network, or many with their weights and sizes. */
typedef struct {
    uint32_t count, round_count;
    Member *members;
    double *gains; /* [round_count], from round 0 */
    size_t capacity, round_capacity;
    float lowest_signal; /* of a member: -1 or 0 */
    double score;
    Sizing sizing;
    double drivers[MAX_FEATURES];          /* the share of the risk that each feature drives */
    double holding;                        /* the share that is only holding */
    double trust_in_gain, trust_in_latest; /* shares of the risk that it takes; known only just after training */
    Buffer calm;                           /* the symbols that the cap on a position spares, as groups */
    char *old_json;                        /* as version 2 wrote it, by which stored looks know it; or NULL */
} Ensemble;

/* Each appends copies. */
MUST_CHECK bool ensemble_append(Ensemble *ensemble, const Member *members, uint32_t count, Error *error);
MUST_CHECK bool ensemble_append_gains(Ensemble *ensemble, const double *gains, uint32_t count, Error *error);

/* The members and the gains. Reading validates them, and replaces the ensemble. */
void members_write(const Ensemble *ensemble, Buffer *bytes);
MUST_CHECK bool members_read(Ensemble *ensemble, Shape shape, Cursor *bytes, Error *error);
extern const char *const MEMBER_KIND_NAMES[MEMBER_KIND_COUNT];

void ensemble_destroy(Ensemble *ensemble);
/* Replaces the members with a copy of one network. */
MUST_CHECK bool ensemble_of_one(Ensemble *ensemble, const Genome *genome, Error *error);

double weight_of_kind(const Ensemble *ensemble, MemberKind kind);

/* The run that a strategy came from. */
typedef struct {
    int64_t run_id; /* zero where a file does not say */
    char run_name[TERM_TEXT_SIZE];
    char verdict[16]; /* small letters and hyphens; empty where a file does not say */
    uint32_t caveat_count;
    char caveats[10][400];
    TestRecord record;
} Provenance;

/* Owns all that it points to but its model. Until a search has a result, its ensemble is empty. */
typedef struct {
    const Model *model;
    FeatureSet features;
    Scaling scaling;
    uint32_t window;
    TradingTerms terms;
    BarSettings reading;
    int64_t bar_size, period; /* microseconds: the shortest bar that it trades, and the longest that it reads */

    /* The symbols that it was trained on: those that it traded, and then those that were only inputs. */
    uint32_t symbol_count, input_count;
    char **symbols;

    /* The first and last time that it, or a population that it descends from, was trained or chosen on. */
    int64_t seen_from, seen_until;

    Ensemble ensemble;
    Provenance source;
} Strategy;

/* Copies all but the ensemble. The caller destroys `copy`, after a failure too. */
MUST_CHECK bool strategy_copy_origin(Strategy *copy, const Strategy *strategy, Error *error);
void strategy_destroy(Strategy *strategy);

static inline bool strategy_is_complete(const Strategy *strategy) { return strategy->ensemble.count > 0; }
/* Whether it is one of the networks that the search scored, and not a weighted set of them. */
bool strategy_is_one_network(const Strategy *strategy);
/* What its networks read and give. */
Shape strategy_shape(const Strategy *strategy);
/* The first bar of a history at which it can decide. */
uint32_t strategy_first_bar(const Strategy *strategy);
/* The bars that its last target depends on, which its risk model or its trend rule can make many more. */
uint32_t strategy_bars_read(const Strategy *strategy);
/* Whether a market's target depends on the other markets. */
bool strategy_reads_across(const Strategy *strategy);
/* Whether holding is the only member with a weight. */
bool strategy_only_holds(const Strategy *strategy);

/* The caller destroys `formula`, after a failure too. */
MUST_CHECK bool strategy_formula(Formula *formula, const Strategy *strategy, const Genome *genome, Error *error);

/* "run 3", or "strategy" for a file that names no run. */
ShortText strategy_label(const Strategy *strategy);
static inline const char *strategy_verdict(const Strategy *strategy) {
    return *strategy->source.verdict ? strategy->source.verdict : "unknown";
}

/* What a strategy does in one period. */
typedef struct {
    Targets targets;
    uint8_t **decisions; /* [market][bar of the range]; NULL where the targets do not come from a Decision */
    Leeway *leeways;     /* [market], after the last period; or NULL */
    double decided_at;   /* by clock_seconds, if the last period's targets were ready before the others'; or zero */
} Decisions;

/* For the features that the strategy reads. */
FeatureRequest strategy_feature_request(const Strategy *strategy, const Markets *markets, Device device);
/* Those features, unscaled. The caller destroys `tables`, after a failure too. */
MUST_CHECK bool strategy_features(FeatureTables *tables, const Strategy *strategy, const Markets *markets,
                                  Device device, Error *error);

/* Fills decisions[period_count], for periods that follow one another and each start flat. No period holds a bar before
 * strategy_first_bar. With carried[markets], the last period's targets go on from those, as `hold` and the buffer keep
 * them. `risk` is the markets' history, if that has been fitted already; or NULL. The caller destroys each, after a
 * failure too. */
MUST_CHECK bool strategy_decide(Decisions *decisions, const Strategy *strategy, const Markets *markets,
                                const FeatureTables *tables, const RiskHistory *risk, const TradedBars *periods,
                                uint32_t period_count, const double *carried, Hardware hardware, Error *error);
void decisions_destroy(Decisions *decisions);
