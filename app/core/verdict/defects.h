/* The checks of one market's bars and columns. Where chance gives some of a pattern, it is counted beside a control
 * that chance gives as often and that no defect gives. */
#pragma once

#include "app/core/verdict/data_checks.h"
#include "data/base/text.h"

typedef struct {
    bool found;
    double figure;      /* the bars that show it, or a correlation */
    const char *column; /* of a leak; it is the bars' own text */
    uint32_t horizon;   /* of a leak, in bars */
} DefectSign;

typedef struct {
    DefectSign of[DEFECT_COUNT];
} MarketDefects;

/* Fills defects[market_count], on all threads. `features` is as for data_warnings_find. */
MUST_CHECK bool defects_find(MarketDefects *defects, const Bars *markets, uint32_t market_count,
                             const FeatureSet *features, Error *error);

/* Whether a defect that was found lies in this bar. Most lie in all. */
bool defect_is_at(Defect defect, const Bars *bars, uint32_t bar);

/* A clause on what is wrong with a market, and a sentence on the cure. */
void defect_describe(Defect defect, const DefectSign *sign, const Bars *bars, char *text, size_t size);
extern const char *const DEFECT_CURES[DEFECT_COUNT];

/* The start of a user's name, short enough for any sentence, and cut between characters. */
ShortText shortened(const char *name);
