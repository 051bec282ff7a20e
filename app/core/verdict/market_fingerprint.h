/* A few of a market's closes, by which it is known again under another name, in a longer file, from another vendor or
 * adjusted anew. It is stored as it lies in memory. */
#pragma once

#include "data/bars.h"
#include "data/base/range.h"

enum { FINGERPRINT_POINTS = 128 };

/* The first and last points are the ends of the range. A short range repeats its bars. */
typedef struct {
    int64_t time[FINGERPRINT_POINTS];
    double close[FINGERPRINT_POINTS];
} MarketFingerprint;

/* For a range of one bar or more. */
MarketFingerprint market_fingerprint_of(const Bars *bars, Range range);

bool market_fingerprint_overlaps(const MarketFingerprint *sketch, const Bars *bars, Range range);

/* Whether the bars make all but the same moves, over the part of the sketch that they span. */
bool market_fingerprint_resembles(const MarketFingerprint *sketch, const Bars *bars);
