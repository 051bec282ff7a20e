/* Edge or luck: a finding, the sentences that give its reason, and the figures behind it. */
#pragma once

#include "app/core/trading/replay.h"

/* The chance of a false edge, over all the looks at one test period. */
#define FALSE_EDGE_RATE 0.05

typedef enum { FINDING_UNTESTED, FINDING_INCONCLUSIVE, FINDING_NO_EDGE, FINDING_EDGE, FINDING_COUNT } Finding;

extern const char *const FINDING_NAMES[FINDING_COUNT];

/* Sharpe ratios are yearly. */
typedef enum {
    EVIDENCE_P_VALUE,
    EVIDENCE_LEVEL,     /* the largest p-value that counts as an edge */
    EVIDENCE_LOOK,      /* from 1 */
    EVIDENCE_STATISTIC, /* what was ranked */
    EVIDENCE_DRAWS,     /* the shifts or permutations that it was ranked among */
    EVIDENCE_SHARPE_LOW,
    EVIDENCE_SHARPE_HIGH,
    EVIDENCE_PROBABILISTIC_SHARPE,
    EVIDENCE_DETECTABLE_SHARPE,
    EVIDENCE_BREAK_EVEN_FEE,
    EVIDENCE_NETWORKS_TRIED,
    EVIDENCE_LUCKIEST_SHARPE, /* what the best of those would show in training with no skill */
    EVIDENCE_DEFLATED_SHARPE, /* the confidence that the training ratio is above that */
    EVIDENCE_COUNT
} Evidence;

/* The JSON keys and the SQL columns. */
extern const char *const EVIDENCE_NAMES[EVIDENCE_COUNT];

enum { REASON_SIZE = 1024 };

typedef struct {
    Finding finding;
    char reason[REASON_SIZE];        /* two or three sentences; holds none of the user's text */
    double evidence[EVIDENCE_COUNT]; /* NaN where there is none */
} Verdict;

/* With no evidence. */
Verdict verdict_untested(const char *reason);
void verdict_add_sentence(Verdict *verdict, const char *format, ...) PRINTF_LIKE(2, 3);

/* These sum to FALSE_EDGE_RATE over all looks. */
static inline double level_of_look(double look) { return FALSE_EDGE_RATE / (look * (look + 1)); }

/* A replay of bars that chose nothing. */
typedef struct {
    const Replay *replay;
    const Rules *rules;
    uint32_t memory; /* the past bars that a decision reads */
    uint32_t look;
    uint64_t seed;
} Test;

MUST_CHECK bool verdict_judge(const Test *test, Verdict *verdict, Error *error);

/* Adds the evidence on the training period, which decides nothing. */
void verdict_deflate(Verdict *verdict, const Curve *training, double networks_tried);
