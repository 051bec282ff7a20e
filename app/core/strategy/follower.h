/* What to hold, one bar at a time: the ledger's rules for an account that has no last bar.
 * Exported C holds this text, so it needs nothing but the rules and the C library. */
#pragma once

#include <math.h>
#include <stdbool.h>

#include "gpu/rules.h"

/* Starts as {0}, or with `target_is_known` and `entry_is_known` where nothing came before. */
typedef struct {
    double target;
    bool target_changed; /* at the last close, so the next open fills it */
    double held, entry_price;
    double cash, units; /* as shares of the equity at the entry */
    bool ruined;
    bool target_is_known, entry_is_known; /* whatever was decided before the first bar */
} Follower;

/* A level that does not exist is NaN. */
typedef struct {
    double position; /* to hold from the next open */
    double entry_price, stop_price, take_profit_price;
    bool settled; /* earlier bars could not change it */
} Stance;

static inline double follower_level(const Follower *follower, double fraction, double direction) {
    return fraction > 0 ? follower->entry_price * (1 + direction * follower->held * fraction) : (double)NAN;
}

static inline void follower_enter(Follower *follower, const Rules *rules, double price) {
    follower->held = follower->target;
    follower->entry_price = price * (1 + follower->held * rules->costs.slippage);
    follower->units = follower->held / (1 + rules->costs.fee) / follower->entry_price;
    follower->cash = 1 - (follower->units * follower->entry_price +
                          rules->costs.fee * fabs(follower->units) * follower->entry_price);
}

static inline void follower_leave(Follower *follower, const Rules *rules, double price) {
    double fill = price * (1 - follower->held * rules->costs.slippage);
    follower->ruined = follower->cash + follower->units * fill <= rules->costs.fee * fabs(follower->units) * fill;
    follower->held = 0;
}

/* The price at which a stop fills inside the bar, or zero. */
static inline double follower_stop_fill(const Follower *follower, const Rules *rules, double open, double high,
                                        double low) {
    double side = follower->held, worst = side > 0 ? low : high, best = side > 0 ? high : low;
    double loss = follower_level(follower, rules->stop_loss, -1);
    double profit = follower_level(follower, rules->take_profit, 1);
    if (side * open <= side * loss || side * open >= side * profit) return open;
    if (side * worst <= side * loss) return loss;
    return side * best >= side * profit ? profit : 0;
}

/* Trades a bar that closed `years` after the one before. */
static inline void follower_trade(Follower *follower, const Rules *rules, double open, double high, double low,
                                  double close, double years) {
    if (follower->target_changed && follower->held != 0) follower_leave(follower, rules, open);
    if (follower->target_changed && follower->target != 0 && !follower->ruined) follower_enter(follower, rules, open);
    follower->target_changed = false;
    if (follower->held == 0) return;
    double fill = follower_stop_fill(follower, rules, open, high, low);
    if (fill > 0) {
        follower_leave(follower, rules, fill);
        return;
    }
    double rate = follower->held > 0 ? rules->costs.carry_long : rules->costs.carry_short;
    follower->cash -= rate * years * fabs(follower->units) * close;
    if (follower->cash + follower->units * close <= 0) follower_leave(follower, rules, close);
}

/* Takes the decision at the close of the bar that was just traded. */
static inline void follower_decide(Follower *follower, const Rules *rules, Decision decision) {
    double target = target_after(decision, follower->target, rules->positions);
    follower->target_changed = target != follower->target;
    follower->target = target;
    if (follower->target_changed && follower->target_is_known) follower->entry_is_known = true;
    if (decision != DECISION_HOLD) follower->target_is_known = true;
}

static inline Stance follower_stance(const Follower *follower, const Rules *rules) {
    bool entry_matters = follower->target != 0 && (rules->stop_loss > 0 || rules->take_profit > 0);
    Stance stance = {follower->target_changed && !follower->ruined ? follower->target : follower->held, (double)NAN,
                     (double)NAN, (double)NAN, entry_matters ? follower->entry_is_known : follower->target_is_known};
    if (follower->target_changed || follower->held == 0) return stance;
    stance.entry_price = follower->entry_price;
    stance.stop_price = follower_level(follower, rules->stop_loss, -1);
    stance.take_profit_price = follower_level(follower, rules->take_profit, 1);
    return stance;
}
