/* From what a portfolio wants to its targets, under the buffer and all its limits together.
 * Exported C holds this text, so it needs nothing but sizing.h. */
#pragma once

#include "app/core/portfolio/sizing.h"

/* A market settles where it is held, but within its slack of its middle, and then from its lowest to its highest. The
 * hedges shift the middles, by one amount for each group and one times the beta, until the exposures are those of the
 * bases. That gives the nearest portfolio within the limits, at a cost in proportion to each trade. */
typedef struct {
    const Sizing *sizing;
    SizingState state;
    uint32_t group;
    double of_beta;
} Settling;

#define NO_NEXT UINT32_MAX

static inline void settle_market(SizedMarket *market, double shift) {
    double middle = market->middle - (market->shift = shift * market->band);
    double buffered = between(market->held, middle - market->slack, middle + market->slack);
    market->settled = between(buffered, market->lowest, market->highest) + 0.0;
}

/* Finds where a falling function is zero, by the Illinois method, and calls it there last. Fails beyond `reach`. */
static inline bool find_zero(double (*function)(Settling *, double), Settling *work, double reach, double tolerance) {
    double a = 0, at_a = function(work, a), b = at_a > 0 ? 0.125 : -0.125, at_b;
    if (fabs(at_a) <= tolerance) return true;
    while ((at_b = function(work, b)) * at_a > 0 && fabs(at_b) > tolerance) {
        if (fabs(b) >= reach) return false;
        a = b, at_a = at_b, b *= 4;
    }
    for (int step = 0; step < 200 && fabs(at_b) > tolerance; step++) {
        double c = b - at_b * (b - a) / (at_b - at_a), at_c = function(work, c);
        if (at_c * at_b < 0)
            a = b, at_a = at_b;
        else
            at_a /= 2;
        b = c, at_b = at_c;
    }
    return true;
}

static inline double group_excess(Settling *work, double shift) {
    double excess = 0;
    for (uint32_t m = work->state.markets[work->group].first; m != NO_NEXT; m = work->state.markets[m].next) {
        SizedMarket *market = &work->state.markets[m];
        settle_market(market, shift + work->of_beta * market->beta);
        excess += market->settled - market->base;
    }
    return excess;
}

static inline double beta_excess(Settling *work, double of_beta) {
    const SizedMarket *markets = work->state.markets;
    double excess = 0;
    work->of_beta = of_beta;
    for (work->group = 0; work->group < work->state.count; work->group++) {
        if (markets[work->group].first == NO_NEXT) continue;
        if (tilt_positions(work->sizing) == POSITIONS_NEUTRAL)
            find_zero(group_excess, work, 1e4, 1e-13);
        else
            group_excess(work, 0);
        for (uint32_t m = markets[work->group].first; m != NO_NEXT; m = markets[m].next)
            excess += markets[m].beta * (markets[m].settled - markets[m].base);
    }
    return excess;
}

static inline bool has_hedges(const Sizing *sizing) {
    return sizing->hedges_beta || tilt_positions(sizing) == POSITIONS_NEUTRAL;
}

/* A portfolio that is wholly invested must leave room for all that it holds. */
static inline bool counts_in_hedges(const Sizing *sizing, SizingState state, const SizedMarket *market) {
    return sizing->follows_benchmark ? is_held(state, market) : !is_forgotten(state.periods, market->seen);
}

/* Where the markets that are open cannot offset those that are shut, the beta is left for a later bar. */
static inline void settle_markets(const Sizing *sizing, SizingState state, bool hedges) {
    Settling work = {sizing, state, 0, 0};
    FOR_SEEN(m, state) settle_market(&state.markets[m], 0);
    if (!hedges) return;
    for (uint32_t group = 0; group < state.count; group++) state.markets[group].first = NO_NEXT;
    for (uint32_t listed = state.seen_count; listed-- > 0;) {
        const uint32_t m = state.seen[listed];
        uint32_t *first = &state.markets[sizing->hedges_groups && state.groups ? state.groups[m] : 0].first;
        if (!counts_in_hedges(sizing, state, &state.markets[m])) continue;
        state.markets[m].next = *first;
        *first = m;
    }
    if (!sizing->hedges_beta || !find_zero(beta_excess, &work, 32, 1e-11)) beta_excess(&work, 0);
}

static inline double position_cap(const Sizing *sizing, SizingState state, uint32_t m) {
    bool is_capped = sizing->max_position > 0 && !(state.is_calm && state.is_calm[m]);
    return is_capped ? sizing->max_position : INFINITY;
}

static inline double lowest_target(const Sizing *sizing, SizingState state, uint32_t m) {
    return sizing->positions == POSITIONS_LONG_ONLY ? 0 : -position_cap(sizing, state, m);
}

/* Leaves what each live market would hold, were all free to trade, in `settled`. */
static inline void find_ideal(const Sizing *sizing, SizingState state) {
    RiskShape shape = find_aims(sizing, state);
    double variance = sizing->calibration * foretold_variance(sizing, &shape);
    double scale = variance > 0 ? sizing->risk / sqrt(variance) : 0;
    double base = sizing->follows_benchmark ? ratio_or_zero(lesser_of(sizing->max_leverage, 1), shape.live) : 0;
    if (sizing->crowding > 0) take_off_hurdle(sizing, state);
    if (sizing->hedges_beta) find_betas(sizing, state, shape.live);
    FOR_SEEN(m, state) {
        SizedMarket *market = &state.markets[m];
        double size = is_live(state, market) ? scale * market->size : 0;
        market->base = is_live(state, market) ? base : 0;
        market->band = size * sizing->usual_signal;
        market->middle = market->base + size * market->aim;
        market->slack = 0, market->lowest = -INFINITY, market->highest = INFINITY;
    }
    settle_markets(sizing, state, has_hedges(sizing));
}

/* Staying a little under the cap on leverage leaves the buffer room to work. */
static inline void find_wanted(const Sizing *sizing, SizingState state, const Closes *closes) {
    double gross = 0, room = sizing->max_leverage * (1 - lesser_of(sizing->buffer, 1) / 2);
    find_ideal(sizing, state);
    for (const uint32_t *m = closes->places; m < closes->places + closes->count; m++) {
        double ideal = state.markets[*m].settled;
        state.markets[*m].asked =
            fabs(between(ideal, lowest_target(sizing, state, *m), position_cap(sizing, state, *m)));
    }
    FOR_SEEN(m, state) gross += is_held(state, &state.markets[m]) ? state.markets[m].asked : 0;
    double shrink = gross > room && !sizing->follows_benchmark ? room / gross : 1;
    for (const uint32_t *m = closes->places; m < closes->places + closes->count; m++) {
        state.markets[*m].wanted = state.markets[*m].settled * shrink;
        state.markets[*m].band *= shrink;
    }
}

static inline double gross_of(SizingState state) {
    double gross = 0;
    FOR_SEEN(m, state) gross += is_held(state, &state.markets[m]) ? fabs(state.markets[m].target) : 0;
    return gross;
}

/* Only the markets that have just closed can give way. A neutral portfolio's longs and shorts give way equally. */
static inline void restore_cap(const Sizing *sizing, SizingState state, const Closes *closes) {
    double excess = gross_of(state) - sizing->max_leverage, sides[2] = {0, 0};
    for (uint32_t i = 0; excess > 0 && i < closes->count; i++) {
        double target = state.markets[closes->places[i]].target;
        sides[target > 0] += closes->may_trade[i] ? fabs(target) : 0;
    }
    for (uint32_t i = 0; excess > 0 && i < closes->count; i++) {
        double *target = &state.markets[closes->places[i]].target;
        bool evenly = sizing->positions == POSITIONS_NEUTRAL && 2 * fmin(sides[0], sides[1]) >= excess;
        double whole = evenly ? 2 * sides[*target > 0] : sides[0] + sides[1];
        if (closes->may_trade[i] && *target != 0) *target = *target * fmax(1 - excess / whole - 0x1p-48, 0) + 0.0;
    }
}

/* Markets that always close alone could never move under a hedge, so they are left to follow what they want. */
static inline bool can_hedge(const Sizing *sizing, SizingState state, const Closes *closes) {
    return has_hedges(sizing) && (closes->count > 1 || state.markets[closes->places[0]].had_company);
}

/* Moves the markets that may trade to the edge of the buffer, with all that they want and hold times `share`. */
static inline void move_to_edges(const Sizing *sizing, SizingState state, const Closes *closes, double share) {
    FOR_SEEN(m, state) state.markets[m].lowest = state.markets[m].highest = state.markets[m].target;
    for (uint32_t i = 0; i < closes->count; i++) {
        SizedMarket *market = &state.markets[closes->places[i]];
        if (!closes->may_trade[i]) continue;
        market->middle = share * market->wanted;
        market->slack = share * sizing->buffer * market->band;
        market->held = share * market->target;
        market->lowest = lowest_target(sizing, state, closes->places[i]);
        market->highest = position_cap(sizing, state, closes->places[i]);
    }
    settle_markets(sizing, state, can_hedge(sizing, state, closes));
}

/* The cap on leverage comes before the hedges, if the markets that are shut leave no room for both. */
static inline void move_within_limits(const Sizing *sizing, SizingState state, const Closes *closes) {
    double share = 1;
    for (int attempt = 0; attempt < 12; attempt++) {
        double gross = 0, shut = 0;
        move_to_edges(sizing, state, closes, share);
        FOR_SEEN(m, state) {
            const SizedMarket *market = &state.markets[m];
            double size = is_held(state, market) ? fabs(market->settled) : 0;
            gross += market->lowest < market->highest ? size : 0;
            shut += market->lowest < market->highest ? 0 : size;
        }
        if (gross + shut <= sizing->max_leverage + 1e-12 || gross == 0) break;
        share *= greater_of(sizing->max_leverage - shut, 0) / gross * (1 - (double)(1 << attempt) / 2048);
    }
    FOR_SEEN(m, state) state.markets[m].target = state.markets[m].settled;
    restore_cap(sizing, state, closes);
}

/* The rule of strategy version 2: moves the markets that are off by more than this share of their usual size to what
 * they want, and has those take up whatever keeps a neutral portfolio from summing to zero. Says whether that left them
 * all within the buffer. */
static inline bool move_to_middles(const Sizing *sizing, SizingState state, const Closes *closes, double buffer) {
    double sizes = 0, excess = 0;
    for (uint32_t i = 0; i < closes->count; i++) {
        SizedMarket *market = &state.markets[closes->places[i]];
        double wanted = greater_of(market->wanted, lowest_target(sizing, state, closes->places[i])) + 0.0;
        market->has_moved = closes->may_trade[i] && fabs(market->target - wanted) >= buffer * market->band;
        if (market->has_moved) market->target = wanted;
        sizes += market->has_moved ? market->band : 0;
    }
    if (!can_hedge(sizing, state, closes)) return true;
    FOR_SEEN(m, state) excess += is_forgotten(state.periods, state.markets[m].seen) ? 0 : state.markets[m].target;
    if (fabs(excess) < 1e-13) return true;
    for (uint32_t i = 0; sizes > 0 && i < closes->count; i++) {
        SizedMarket *market = &state.markets[closes->places[i]];
        if (market->has_moved) market->target -= excess * market->band / sizes;
    }
    return sizes > 0 && fabs(excess) <= sizing->buffer * sizes;
}

/* Leaves each market's new target in the state. */
static inline void size_targets(const Sizing *sizing, SizingState state, const Closes *closes) {
    period_begins(state.periods, closes->time, closes->period);
    for (uint32_t i = 0; i < closes->count; i++) {
        SizedMarket *market = &state.markets[closes->places[i]];
        double deviation = sizing_deviation(closes->signals[i].deviation, sizing->least_deviation);
        market->seen = state.periods->count;
        market->plain = closes->signals[i].plain;
        market->hedged = closes->signals[i].hedged;
        market->size = deviation > 0 ? 1 / deviation : 0;
    }
    state.seen_count = 0;
    for (uint32_t m = 0; m < state.count; state.seen_count += state.markets[m++].seen != 0)
        state.seen[state.seen_count] = m;
    find_wanted(sizing, state, closes);
    if (sizing->moves_to_edge) {
        move_within_limits(sizing, state, closes);
    } else if (!move_to_middles(sizing, state, closes, sizing->buffer) || gross_of(state) > sizing->max_leverage) {
        move_to_middles(sizing, state, closes, 0);
        restore_cap(sizing, state, closes);
    }
    for (uint32_t i = 0; i < closes->count; i++) {
        SizedMarket *market = &state.markets[closes->places[i]];
        double middle = market->middle - market->shift, slack = market->slack;
        /* Holdings that are each near enough must still keep to the hedges, so there they stay close to the targets. */
        double stray = !sizing->moves_to_edge ? sizing->buffer * market->band
                       : has_hedges(sizing)   ? slack / 4
                                              : INFINITY;
        market->had_company = closes->count > 1;
        market->leeway.lowest = market->target - stray, market->leeway.highest = market->target + stray;
        if (!sizing->moves_to_edge) continue;
        market->leeway.lowest = greater_of(greater_of(middle - slack, market->lowest), market->leeway.lowest);
        market->leeway.highest = lesser_of(lesser_of(middle + slack, market->highest), market->leeway.highest);
    }
}
