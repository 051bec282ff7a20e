/* The float32 account, which the GPU and CPU kernels both compile. Include one of the lanes headers first.
 *
 * Equity is never compounded. Each fill restarts it in the unit of the price: a position is worth
 * `cash + side * price`, with cash 0 for a long and twice the sale price for a short. So nothing overflows, and from
 * one bar to the next only selects lie on the chain; the one division is off it. */
#pragma once

#include <math.h>

#include "gpu/quotes.h"

/* Decisions come in words of this many bars, as two planes: the low and the high bit of each Decision. */
enum { WORD_BARS = 32 };
/* Sums move into the Score after this many bars, counted from a job's first. */
enum { TILE_BARS = 256, TILE_WORDS = TILE_BARS / WORD_BARS };

/* A GPU issues in order, so it needs several steps in view to fill the waits of each. */
#ifdef __CUDACC__
enum { STEP_RUN = 16 };
#define UNROLLED _Pragma("unroll")
#define NOT_UNROLLED _Pragma("unroll 1")
#else
enum { STEP_RUN = 1 };
#define UNROLLED
#define NOT_UNROLLED
#endif

typedef struct {
    Real target, side; /* they differ after a stop */
    Real cash, carry_owed;
    Real loss_level, gain_level; /* the stops' prices, times the side */
    Real worth, inverse_worth;   /* at the last close */
    Real alive;                  /* 1, or 0 from ruin on; after that the other fields mean nothing */
    Real level, lowest_level;    /* equity over its peak */
    Real sum, squares, loss_squares, growth, trades; /* of this tile */
} FloatAccount;

LANE_FUNCTION void float_account_start_tile(FloatAccount *account) {
    account->sum = account->squares = account->loss_squares = account->trades = real(0);
    account->growth = real(1);
    account->level = maximum(account->level, real(1e-10F)); /* keeps a steady loser off slow subnormal numbers */
}

LANE_FUNCTION void float_account_open(FloatAccount *account) {
    account->target = account->side = account->carry_owed = account->loss_level = account->gain_level = real(0);
    account->cash = account->worth = account->inverse_worth = real(1);
    account->alive = account->level = account->lowest_level = real(1);
    float_account_start_tile(account);
}

LANE_FUNCTION Real rate_for(SidedRate rate, Real side) {
    return fused(side, real(rate.odd), magnitude(side) * real(rate.even));
}

LANE_FUNCTION Real worth_at(const FloatAccount *account, Real price, bool extended) {
    Real worth = fused(account->side, price, account->cash);
    if (extended) worth = worth - account->carry_owed;
    return worth;
}

LANE_FUNCTION Real less_exit_costs(const FloatAccount *account, const Terms *terms, Real worth, Real price) {
    return fused(rate_for(terms->exit, account->side), price, worth);
}

/* With prices times the side, a long and a short read alike: lower is worse. */
LANE_FUNCTION void float_account_check_stops(FloatAccount *account, const Terms *terms, Mask filled, Real open,
                                             Extremes bar) {
    Real target = account->target, fill = fused(target * real(terms->slippage), open, open);
    Real signed_fill = target * fill, signed_open = target * open;
    account->loss_level = choose(filled, fused(fill, real(-terms->stop_loss), signed_fill), account->loss_level);
    account->gain_level = choose(filled, fused(fill, real(terms->take_profit), signed_fill), account->gain_level);

    Real high = target * real(bar.high), low = target * real(bar.low);
    Mask lost = at_most(minimum(high, low), account->loss_level);
    Mask stopped = either(lost, at_most(account->gain_level, maximum(high, low)));
    Real price = choose(both(lost, less(signed_open, account->gain_level)), minimum(signed_open, account->loss_level),
                        maximum(signed_open, account->gain_level));
    Real proceeds = fused(magnitude(account->side), price, account->cash);
    account->cash = choose(stopped, less_exit_costs(account, terms, proceeds, magnitude(price)), account->cash);
    account->side = choose(stopped, real(0), account->side);
}

LANE_FUNCTION void float_account_tally(FloatAccount *account, Real change) {
    Real loss = minimum(change, real(0));
    account->sum = account->sum + change;
    account->squares = fused(change, change, account->squares);
    account->loss_squares = fused(loss, loss, account->loss_squares);
    account->growth = fused(account->growth, change, account->growth);
    account->level = minimum(fused(account->level, change, account->level), real(1));
    account->lowest_level = minimum(account->lowest_level, account->level);
}

/* Trades one bar on the decision made at the close before it. `extended` is terms->extended, as a constant. */
LANE_FUNCTION void float_account_step(FloatAccount *account, const Terms *terms, Mask low_bit, Mask high_bit,
                                      Quote quote, Extremes extremes, bool extended, bool last) {
    Real open = real(quote.open), close = real(quote.close);
    Real target =
        choose(high_bit, choose(low_bit, real(0), real(terms->sell_target)), choose(low_bit, real(1), account->target));
    Mask filled = differs(target, account->target);
    if (!extended) account->side = account->target; /* it is already, but this frees its register */
    Real proceeds = less_exit_costs(account, terms, worth_at(account, open, extended), open);
    account->alive = choose(both(filled, at_most(proceeds, real(0))), real(0), account->alive);
    account->trades = choose(filled, fused(magnitude(target), account->alive, account->trades), account->trades);

    Real sale = fused(open, real(-terms->slippage), open), inverse_sale = real(quote.inverse_sale);
    Real units = choose(filled, proceeds * fused(rate_for(terms->entry, target), inverse_sale, inverse_sale), real(1));
    account->cash = choose(filled, fused(-target, sale, sale), account->cash);
    if (extended)
        account->side = choose(filled, target, account->side);
    else
        account->side = target;
    account->target = target;
    if (extended) {
        float_account_check_stops(account, terms, filled, open, extremes);
        account->carry_owed = fused(rate_for(terms->carry, account->side), real(quote.carry_basis),
                                    choose(filled, real(0), account->carry_owed));
    }

    Real worth = worth_at(account, close, extended);
    if (last) worth = less_exit_costs(account, terms, worth, close);
    account->alive = choose(at_most(worth, real(0)), real(0), account->alive);
    float_account_tally(account, fused(units, worth, -account->worth) * account->inverse_worth);
    account->worth = worth;
    account->inverse_worth = reciprocal(worth);
}

/* Trades a word's bars. `steps_left` counts to the job's end; `extremes` is read only if `extended`. */
LANE_FUNCTION void float_account_trade_word(FloatAccount *account, const Terms *terms, Bits low, Bits high,
                                            const Quote *quotes, const Extremes *extremes, uint32_t steps_left,
                                            bool extended) {
    const Extremes none = {0, 0};
    if (steps_left > WORD_BARS) {
        NOT_UNROLLED
        for (uint32_t first = 0; first < WORD_BARS; first += STEP_RUN) {
            UNROLLED
            for (uint32_t i = 0; i < STEP_RUN; i++)
                float_account_step(account, terms, bit_of(low, i), bit_of(high, i), quotes[first + i],
                                   extended ? extremes[first + i] : none, extended, false);
            low = bits_after(low, STEP_RUN);
            high = bits_after(high, STEP_RUN);
        }
        return;
    }
    NOT_UNROLLED
    for (uint32_t i = 0; i < steps_left; i++)
        float_account_step(account, terms, bit_of(low, i), bit_of(high, i), quotes[i], extended ? extremes[i] : none,
                           extended, i + 1 == steps_left);
}

LANE_FUNCTION void score_clear(Score *score, uint32_t trades, bool ruined) {
    score->sum = score->squares = score->loss_squares = 0;
    score->growth_mantissa = 1;
    score->growth_exponent = 0;
    score->drawdown = 0;
    score->trades = trades & INT32_MAX;
    score->ruined = ruined;
}

/* Moves one lane's tile into its score. Sums that overflowed count as ruin, so no NaN gets out. */
LANE_FUNCTION void score_add_tile(Score *score, const FloatAccount *account, uint32_t lane) {
    if (score->ruined) return;
    uint32_t trades = (uint32_t)score->trades + (uint32_t)lane_of(account->trades, lane);
    float squares = lane_of(account->squares, lane), growth = lane_of(account->growth, lane);
    if (lane_of(account->alive, lane) == 0 || !(squares < INFINITY)) {
        score_clear(score, trades, true);
        return;
    }
    int exponent;
    growth = growth < 1e37F ? fmaxf(growth, 1e-37F) : 1e37F;
    score->growth_mantissa = frexpf(score->growth_mantissa * growth, &exponent);
    score->growth_exponent += exponent;
    score->sum += lane_of(account->sum, lane);
    score->squares += squares;
    score->loss_squares += lane_of(account->loss_squares, lane);
    score->drawdown = 1 - lane_of(account->lowest_level, lane);
    score->trades = trades & INT32_MAX;
}
