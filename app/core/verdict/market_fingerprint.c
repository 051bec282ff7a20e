#include "app/core/verdict/market_fingerprint.h"

#include <math.h>

enum { FEWEST_MOVES = 8 };
static const double LEAST_CORRELATION = 0.98;

MarketFingerprint market_fingerprint_of(const Bars *bars, Range range) {
    MarketFingerprint sketch;
    for (uint64_t i = 0; i < FINGERPRINT_POINTS; i++) {
        uint64_t bar = range.first + i * (range.count - 1) / (FINGERPRINT_POINTS - 1);
        sketch.time[i] = bars->time[bar];
        sketch.close[i] = bars->close[bar];
    }
    return sketch;
}

bool market_fingerprint_overlaps(const MarketFingerprint *sketch, const Bars *bars, Range range) {
    return range.count > 0 && sketch->time[0] <= bars->time[range.first + range.count - 1] &&
           bars->time[range.first] <= sketch->time[FINGERPRINT_POINTS - 1];
}

/* That of the last bar at or before a time that the bars span. */
static double close_at(const Bars *bars, int64_t time) {
    uint32_t bar = bars_first_from(bars, time);
    return bars->close[bars->time[bar] == time ? bar : bar - 1];
}

static bool spans(const Bars *bars, int64_t time) {
    return bars->time[0] <= time && time <= bars->time[bars->count - 1];
}

bool market_fingerprint_resembles(const MarketFingerprint *sketch, const Bars *bars) {
    double moves = 0, products = 0, own_squares = 0, other_squares = 0;
    for (int i = 1; i < FINGERPRINT_POINTS; i++) {
        int64_t from = sketch->time[i - 1], to = sketch->time[i];
        if (from == to || !spans(bars, from) || !spans(bars, to)) continue;
        double own = log(sketch->close[i] / sketch->close[i - 1]),
               other = log(close_at(bars, to) / close_at(bars, from));
        moves++;
        products += own * other;
        own_squares += own * own;
        other_squares += other * other;
    }
    return moves >= FEWEST_MOVES && products > LEAST_CORRELATION * sqrt(own_squares * other_squares);
}
