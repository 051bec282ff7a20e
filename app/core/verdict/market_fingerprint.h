/* A few of a market's closes, by which it is known again: under another name, in a longer file, from another vendor,
 * adjusted anew, inverted, resampled, cut to a session or on another clock. It is stored as it lies in memory. */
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

bool market_fingerprint_overlaps(const MarketFingerprint *fingerprint, const Bars *bars, Range range);

/* Whether the bars follow the same path, over the part of the fingerprint that they span. With the same name it takes
 * less, and where they span too little to tell, the name decides. */
bool market_fingerprint_matches(const MarketFingerprint *fingerprint, const Bars *bars, bool has_same_name);
