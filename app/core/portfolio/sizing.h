/* From signals to what a portfolio wants, one close at a time. Markets are in the order of their symbols.
 * Exported C holds this text, so it needs nothing but the rules, the risk model and the C library. */
#pragma once

#include <math.h>
#include <string.h>

#include "app/core/portfolio/risk_model.h"
#include "gpu/rules.h"

/* The weighted signals of the members that are not hedged, and of those that are. */
typedef struct {
    double plain, hedged;
    double deviation; /* the market's recent one */
} MarketSignal;

/* Means over the training period of plain * plain, plain * hedged and hedged * hedged. */
enum { SIGNAL_PRODUCTS = 3 };

typedef struct {
    Positions positions;
    uint32_t factors;   /* the most in the risk model; with none, a hedge takes off a share of the markets' mean */
    bool moves_to_edge; /* of the buffer, and not to its middle */
    double risk;        /* the portfolio's deviation in one bar */
    double max_leverage, buffer;
    double max_position;             /* zero for none */
    bool hedges_beta, hedges_groups; /* against the markets' mean, and in each group */
    bool follows_benchmark;          /* it holds equal weights, which the signals and the hedges only tilt */
    double crowding;                 /* how far a long-only portfolio's net exposure holds it back */
    double correlation;              /* between the markets' returns, were all pairs alike */
    double least_deviation;          /* a calmer market is sized as if it moved this much */
    double usual_signal;             /* the mean size of the signal in training */
    double common[SIGNAL_PRODUCTS], own[SIGNAL_PRODUCTS]; /* the part that the markets share, and the rest */
    double calibration; /* the portfolio's variance in training, over that which the figures above foretell */
} Sizing;

/* Those of the part of the targets that the signals decide. */
static inline Positions tilt_positions(const Sizing *sizing) {
    return sizing->follows_benchmark || sizing->hedges_groups ? POSITIONS_NEUTRAL : sizing->positions;
}

/* The share of the markets' mean signal that a hedge with no factors takes off. */
static inline double hedge_share(Positions positions, double correlation, double live) {
    return positions == POSITIONS_NEUTRAL ? 1 : correlation * live / (1 - correlation + correlation * live);
}

/* Zero for a market that has stopped moving, which is not traded. */
static inline double sizing_deviation(double deviation, double least) {
    return deviation > least ? deviation : deviation > 0 ? least : 0;
}

/* A portfolio's variance for each unit of the signals' products: of their means over the markets, and of the rest. */
typedef struct {
    double live, of_mean[SIGNAL_PRODUCTS], of_rest[SIGNAL_PRODUCTS];
} RiskShape;

/* With no factors: all pairs of markets are alike. */
static inline RiskShape even_risk_shape(Positions positions, double rho, double live) {
    double kept = 1 - hedge_share(positions, rho, live), mean = live * (1 - rho + rho * live),
           rest = (1 - rho) * (live - 1);
    RiskShape shape = {live, {mean, 2 * kept * mean, kept * kept * mean}, {rest, 2 * rest, rest}};
    return shape;
}

/* Over the live markets' loadings on one factor. */
typedef struct {
    double sum, squares;
} LoadingSums;

/* Plain signals meet the correlations, and hedged ones their inverse. A neutral portfolio has no mean. */
static inline RiskShape factor_risk_shape(Positions positions, double live, uint32_t factors, const LoadingSums *sums,
                                          const float *strengths) {
    double means[SIGNAL_PRODUCTS] = {live, 2 * live, live}, traces[SIGNAL_PRODUCTS] = {live, 2 * live, live};
    RiskShape shape = {live, {0}, {0}};
    for (uint32_t k = 0; k < factors; k++) {
        double excess[SIGNAL_PRODUCTS] = {(double)strengths[k] - 1, 0, 1 / (double)strengths[k] - 1};
        for (int i = 0; i < SIGNAL_PRODUCTS; i++) {
            means[i] += excess[i] * sums[k].sum * sums[k].sum;
            traces[i] += excess[i] * sums[k].squares;
        }
    }
    for (int i = 0; live > 0 && i < SIGNAL_PRODUCTS; i++) {
        shape.of_mean[i] = positions == POSITIONS_NEUTRAL ? 0 : means[i] * live / traces[0];
        shape.of_rest[i] = (traces[i] * live - means[i]) / traces[0];
    }
    return shape;
}

/* Of a portfolio of the usual signals, each over its market's deviation. */
static inline double foretold_variance(const Sizing *sizing, const RiskShape *shape) {
    double of_mean = 0, of_rest = 0;
    for (int i = 0; shape->live > 0 && i < SIGNAL_PRODUCTS; i++) {
        of_mean += shape->of_mean[i] * (sizing->common[i] + sizing->own[i] / shape->live);
        of_rest += shape->of_rest[i] * sizing->own[i];
    }
    return fmax(of_rest, 0) + fmax(of_mean, 0);
}

/* The shares of equity between which a holding needs no order. */
typedef struct {
    double lowest, highest;
} Leeway;

/* Each starts as {0}. */
typedef struct {
    int64_t seen;
    bool had_company, has_moved; /* at its last close */
    double plain, hedged, size;  /* its latest signals, and one over its deviation or zero */
    double aim;                  /* in units of risk */
    double asked;                /* the size of what it wanted before the cap */
    double target, wanted, band; /* the last is its usual size, of which the buffer is a share */
    Leeway leeway;
    double base, beta; /* its share of the benchmark, and how far it moves with the markets' mean */

    /* What a Settling works on, and gives. */
    double middle, slack, held, lowest, highest, shift, settled;
    uint32_t next, first; /* in its group, and in the group of this number */
} SizedMarket;

/* A view of memory that starts as zeros. */
typedef struct {
    uint32_t count;
    SizedMarket *markets; /* [count] */
    PeriodCounter *periods;
    const float *loadings, *strengths; /* [count][factors] and [factors], of the risk model in force; or NULL */
    const uint32_t *groups;            /* [count], each below the count; or NULL */
    const bool *is_calm;               /* [count], those that `max_position` spares; or NULL */
    uint32_t *seen, seen_count;        /* room for [count], in which size_targets lists the markets that have a state */
} SizingState;

/* The others add only zeros to any sum, and in an index they are most. */
#define FOR_SEEN(m, state) \
    for (uint32_t listed = 0, m; listed < (state).seen_count && ((m) = (state).seen[listed], 1); listed++)

/* The markets of the universe whose bars have just closed. Only those that may trade get a new target. */
typedef struct {
    uint32_t count;
    const uint32_t *places;
    const MarketSignal *signals;
    const bool *may_trade;
    int64_t time, period;
} Closes;

static inline void sizing_start_flat(SizingState state) {
    for (uint32_t m = 0; m < state.count; m++) state.markets[m].target = 0;
}

/* For a market whose latest bar is outside the universe. */
static inline void sizing_drop(SizedMarket *market) { memset(market, 0, sizeof *market); }

static inline bool is_live(SizingState state, const SizedMarket *market) {
    return market->size > 0 && !is_forgotten(state.periods, market->seen);
}

/* An absent market is still held, so it keeps its share of the cap until it has surely ended. */
enum { LONGEST_SUSPENSION = 63 };

static inline bool is_held(SizingState state, const SizedMarket *market) {
    return state.periods->count - market->seen <= LONGEST_SUSPENSION;
}

/* Sets each live market's aim, with the hedged signals times the inverse of the correlations. */
static inline RiskShape find_aims(const Sizing *sizing, SizingState state) {
    const uint32_t factors = state.loadings ? sizing->factors : 0;
    double live = 0, hedged = 0, exposures[MOST_FACTORS] = {0};
    LoadingSums sums[MOST_FACTORS] = {{0, 0}};
    FOR_SEEN(m, state) {
        if (!is_live(state, &state.markets[m])) continue;
        live++;
        hedged += state.markets[m].hedged;
        for (uint32_t k = 0; k < factors; k++) {
            double loading = state.loadings[(size_t)m * factors + k];
            exposures[k] += loading * state.markets[m].hedged;
            sums[k].sum += loading;
            sums[k].squares += loading * loading;
        }
    }
    for (uint32_t k = 0; k < factors; k++) exposures[k] *= 1 - 1 / (double)state.strengths[k];
    double of_mean =
        sizing->factors || live == 0 ? 0 : hedge_share(sizing->positions, sizing->correlation, live) * hedged / live;
    FOR_SEEN(m, state) {
        SizedMarket *market = &state.markets[m];
        if (!is_live(state, market)) continue;
        double aim = market->plain + market->hedged - of_mean;
        for (uint32_t k = 0; k < factors; k++) aim -= state.loadings[(size_t)m * factors + k] * exposures[k];
        market->aim = aim;
    }
    return sizing->factors ? factor_risk_shape(tilt_positions(sizing), live, factors, sums, state.strengths)
                           : even_risk_shape(tilt_positions(sizing), sizing->correlation, live);
}

/* A portfolio that cannot hedge bears the common risk of all that it holds, so it keeps only its best aims: those above
 * a hurdle h = crowding * (the sum of the aims' excess over h, less the sum of the aims). This is a step of Newton's
 * method, from the count and sum of the aims above the last h. */
static inline double next_hurdle(double crowding, double count, double above, double all) {
    return crowding * (above - all) / (1 + crowding * count);
}
enum { HURDLE_STEPS = 8 };

static inline void take_off_hurdle(const Sizing *sizing, SizingState state) {
    double hurdle = 0;
    for (int step = 0; step < HURDLE_STEPS; step++) {
        double count = 0, above = 0, all = 0;
        FOR_SEEN(m, state) {
            const SizedMarket *market = &state.markets[m];
            double aim = is_live(state, market) ? market->aim : 0;
            count += aim > hurdle;
            above += aim > hurdle ? aim : 0;
            all += aim;
        }
        hurdle = next_hurdle(sizing->crowding, count, above, all);
    }
    FOR_SEEN(m, state) state.markets[m].aim -= hurdle;
}

/* A market's deviation over that which the factors give it, which puts their correlations in units of return. */
static inline double own_deviation(double size, const float *loadings, const float *strengths, uint32_t factors) {
    double variance = 1;
    for (uint32_t k = 0; k < factors; k++) variance += ((double)strengths[k] - 1) * loadings[k] * loadings[k];
    return 1 / size / sqrt(variance);
}

/* Its covariance with the markets' sum. `exposures` are the sums of their own deviations times their loadings. */
static inline double covariance_with_all(double own, const float *loadings, const float *strengths, uint32_t factors,
                                         const double *exposures) {
    double sum = own;
    for (uint32_t k = 0; k < factors; k++) sum += ((double)strengths[k] - 1) * loadings[k] * exposures[k];
    return own * sum;
}

/* With no factors, all pairs are alike. A market that is no longer live keeps the beta that it had. */
static inline void find_betas(const Sizing *sizing, SizingState state, double live) {
    const uint32_t factors = state.loadings ? sizing->factors : 0;
    const double rho = sizing->factors ? 0 : sizing->correlation;
    double exposures[MOST_FACTORS] = {0}, deviations = 0, total = 0;
    for (int pass = 0; pass < 3; pass++)
        FOR_SEEN(m, state) {
            SizedMarket *market = &state.markets[m];
            const float *loadings = factors ? state.loadings + (size_t)m * factors : NULL;
            if (!is_live(state, market)) continue;
            if (pass == 0) {
                deviations += market->beta = own_deviation(market->size, loadings, state.strengths, factors);
                for (uint32_t k = 0; k < factors; k++) exposures[k] += market->beta * loadings[k];
            } else if (pass == 1) {
                total += market->beta =
                    covariance_with_all(market->beta, loadings, state.strengths, factors, exposures) +
                    rho / (1 - rho) * market->beta * deviations;
            } else {
                market->beta = ratio_or_zero(market->beta * live, total);
            }
        }
}
