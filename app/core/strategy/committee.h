/* A committee: the last leader of every island and two standing members, weighted, as one portfolio sized by risk. */
#pragma once

#include "app/core/search/packing.h"
#include "app/core/strategy/sizing.h"
#include "data/features/features.h"
#include "gpu/hardware.h"

typedef struct {
    double risk; /* yearly volatility */
    double max_leverage, buffer;
} CommitteeSettings;

typedef enum { MEMBER_NETWORK, MEMBER_HOLD, MEMBER_TREND, MEMBER_KIND_COUNT } MemberKind;
extern const char *const MEMBER_KIND_NAMES[MEMBER_KIND_COUNT];

typedef struct {
    MemberKind kind;
    uint32_t island, place; /* of a network: where it was in the last generation */
    bool hedged;
    double weight;         /* its share, each member being scaled to the same risk; they sum to 1, or all are 0 */
    double factor;         /* what its signal is multiplied by */
    double held_out_score; /* its profit over the root of its squares, on bars that it did not see */
    Genome genome;         /* owned */
} Member;

typedef struct {
    uint32_t count;
    Member *members;
    uint32_t trend_bars;
    double score; /* the root of the sum of weight times held-out score, before the weights are made to sum to 1 */
    Sizing sizing;
    double drivers[MAX_FEATURES]; /* the share of the risk that each feature drives */
    double holding;               /* the share that is only holding */
} Committee;

void committee_destroy(Committee *committee);

/* Packs every member as the network of its number. A standing member's is never run. The caller destroys `packer`. */
MUST_CHECK bool committee_pack(const Committee *committee, Packer *packer, Error *error);

/* Some bars of one market, which lie within its table of scaled features. */
typedef struct {
    const Bars *bars;
    const FeatureTable *table;
    Range range;
    Vectors vectors;
} SignalSource;

/* Fills signals[source.range.count]. */
MUST_CHECK bool member_signals(const Committee *committee, const Networks *packed, uint32_t member, SignalSource source,
                               float *signals, Error *error);
MUST_CHECK bool committee_signals(const Committee *committee, const Networks *packed, SignalSource source,
                                  MarketSignal *signals, Error *error);
