#include "app/core/verdict/market_fingerprint.h"

#include <math.h>

#include "data/base/memory.h"

enum { FEWEST_POINTS = 9, GLANCE_STRIDE = 8 };

MarketFingerprint market_fingerprint_of(const Bars *bars, Range range) {
    MarketFingerprint fingerprint;
    for (uint64_t i = 0; i < FINGERPRINT_POINTS; i++) {
        uint64_t bar = range.first + i * (range.count - 1) / (FINGERPRINT_POINTS - 1);
        fingerprint.time[i] = bars->time[bar];
        fingerprint.close[i] = bars->close[bar];
    }
    return fingerprint;
}

bool market_fingerprint_overlaps(const MarketFingerprint *fingerprint, const Bars *bars, Range range) {
    return range.count > 0 && fingerprint->time[0] <= bars->time[range.first + range.count - 1] &&
           bars->time[range.first] <= fingerprint->time[FINGERPRINT_POINTS - 1];
}

/* Sums of squares and products of two series: the fingerprint's and the bars'. */
typedef struct {
    double own, other, products;
} Squares;

/* Of the logarithms of the prices. */
typedef struct {
    double points;
    Squares levels, moves; /* the levels are about their means */
} Paths;

static void add_pair(Squares *squares, double own, double other, double weight) {
    squares->own += weight * own * own;
    squares->other += weight * other * other;
    squares->products += weight * own * other;
}

static Paths compare_paths(const MarketFingerprint *fingerprint, const Bars *bars, int64_t lag, int stride) {
    Paths paths = {0};
    double own_sum = 0, other_sum = 0, last_own = 0, last_other = 0;
    for (int i = 0; i < FINGERPRINT_POINTS; i += stride) {
        int64_t time = fingerprint->time[i] + lag;
        if (time < bars->time[0] || time > bars->time[bars->count - 1]) continue;
        if (i > 0 && fingerprint->time[i] == fingerprint->time[i - stride]) continue;
        double own = log(fingerprint->close[i]), other = log(bars->close[bars_first_from(bars, time + 1) - 1]);
        if (paths.points++ > 0) add_pair(&paths.moves, own - last_own, other - last_other, 1);
        add_pair(&paths.levels, own, other, 1);
        own_sum += last_own = own;
        other_sum += last_other = other;
    }
    if (paths.points > 0) add_pair(&paths.levels, own_sum, other_sum, -1 / paths.points);
    return paths;
}

/* The squares of one series less the other, or of their sum if the market is inverted. */
static double difference_of(const Paths *paths, Squares squares) {
    return squares.own + squares.other - 2 * copysign(1, paths->levels.products) * squares.products;
}

/* Either the moves are all but the same, or the gap between the levels is small and keeps closing. Coarser bars and
 * missing hours leave such a gap, whereas the gap between two markets wanders. */
static bool are_one_market(const Paths *paths, bool has_same_name) {
    if (paths->points < FEWEST_POINTS) return false;
    double unexplained = 1 - pow(paths->moves.products, 2) / (paths->moves.own * paths->moves.other);
    double chance = pow(fmax(unexplained, 0), (paths->points - 2) / 2);
    if (unexplained < 0.08 && chance < (has_same_name ? 1e-4 : 1e-9)) return true;
    double gap = difference_of(paths, paths->levels);
    return gap < 0.2 * paths->levels.own &&
           paths->points * difference_of(paths, paths->moves) > (has_same_name ? 60 : 100) * gap;
}

static int64_t least_spacing(const MarketFingerprint *fingerprint) {
    int64_t least = 366 * MICROSECONDS_A_DAY;
    for (int i = 1; i < FINGERPRINT_POINTS; i++)
        if (fingerprint->time[i] > fingerprint->time[i - 1])
            least = MIN(least, fingerprint->time[i] - fingerprint->time[i - 1]);
    return least;
}

bool market_fingerprint_matches(const MarketFingerprint *fingerprint, const Bars *bars, bool has_same_name) {
    /* Over months, no lag hides the likeness, so a glance rules most markets out. */
    if (fingerprint->time[FINGERPRINT_POINTS - 1] - fingerprint->time[0] > 60 * MICROSECONDS_A_DAY) {
        Paths glance = compare_paths(fingerprint, bars, 0, GLANCE_STRIDE);
        double likeness = fabs(glance.moves.products) / sqrt(glance.moves.own * glance.moves.other);
        if (glance.points >= FEWEST_POINTS && likeness < 0.6) return false;
    }
    Paths paths = compare_paths(fingerprint, bars, 0, 1);
    if (paths.points < FEWEST_POINTS || !(paths.moves.own > 0)) return has_same_name;
    if (are_one_market(&paths, has_same_name)) return true;
    /* Clocks differ by up to a day, and a coarser bar closes up to its own length after its time. A lag must bring the
     * moves closer: a wrong one adds noise, which makes any small gap seem to keep closing. */
    double unlagged = difference_of(&paths, paths.moves) / paths.points;
    int64_t spacing = least_spacing(fingerprint), step = MAX(spacing / 4, MICROSECONDS_AN_HOUR / 4);
    for (int64_t lag = step; lag <= MAX(MICROSECONDS_A_DAY, spacing); lag += step) {
        for (int64_t side = -1; side <= 1; side += 2) {
            paths = compare_paths(fingerprint, bars, side * lag, 1);
            bool is_closer = difference_of(&paths, paths.moves) < unlagged * paths.points;
            if (is_closer && are_one_market(&paths, has_same_name)) return true;
        }
    }
    return false;
}
