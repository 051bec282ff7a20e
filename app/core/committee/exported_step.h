/* A committee's targets: its members' signals, weighted, and sized as one portfolio. */
#pragma once

#include "app/core/portfolio/limits.h"
#include "app/formats/export/c/trading.h"
#include "gpu/scalar_evaluator.h"
#include "gpu/steps/factor_fit.h"

#define HAS_RISK_MODEL (FACTORS > 0 && TRADED_COUNT > 1)
enum {
    RISK_MARKETS = HAS_RISK_MODEL ? TRADED_COUNT : 1,
    KEPT_ROWS = HAS_RISK_MODEL ? RISK_WINDOW + 1 : 1,
    RISK_LOADINGS = RISK_MARKETS * FACTORS + 1
};

typedef struct {
    PeriodCounter periods;
    int64_t renewal;
    float returns[RISK_MARKETS][KEPT_ROWS]; /* a ring, by the count of periods */
    float deviations[RISK_MARKETS];         /* at each market's last bar */
    bool was_live[RISK_MARKETS];
    int64_t seen[RISK_MARKETS];
    float loadings[RISK_LOADINGS], strengths[MOST_FACTORS];

    /* Room for a fit. */
    float window[RISK_MARKETS * KEPT_ROWS], directions[RISK_MARKETS * LONGEST_LINE], moves[KEPT_ROWS * LONGEST_LINE],
        fitted[RISK_LOADINGS];
} RiskState;

typedef struct {
    SizedMarket markets[TRADED_COUNT];
    PeriodCounter periods;
    RiskState risk;
    uint32_t places[TRADED_COUNT], seen[TRADED_COUNT];
    MarketSignal signals[TRADED_COUNT];
    bool may_trade[TRADED_COUNT];
    float slots[SLOT_COUNT];
} Decider;

static SizingState sizing_state(Decider *decider) {
    SizingState state = {TRADED_COUNT,
                         decider->markets,
                         &decider->periods,
                         HAS_RISK_MODEL ? decider->risk.loadings : NULL,
                         decider->risk.strengths,
                         GROUPS,
                         IS_CALM,
                         decider->seen,
                         0};
    return state;
}

static void decider_start_flat(Decider *decider) { sizing_start_flat(sizing_state(decider)); }

static bool is_modelled(const RiskState *risk, size_t m) {
    return risk->was_live[m] && !is_forgotten(&risk->periods, risk->seen[m]);
}

static void renew_risk_model(RiskState *risk) {
    const size_t factors = SIZING.factors, before = (size_t)risk->periods.count - 1;
    FactorFit fit = {0, (uint32_t)(before < RISK_WINDOW ? before : RISK_WINDOW), risk->window, risk->directions,
                     risk->moves};
    for (size_t m = 0; m < RISK_MARKETS; m++) {
        if (!is_modelled(risk, m)) continue;
        for (size_t t = 0; t < fit.rows; t++)
            fit.returns[(size_t)fit.count * fit.rows + t] = risk->returns[m][(before - fit.rows + t) % KEPT_ROWS];
        fit.count++;
    }
    fit_factors(fit, SIZING.factors, risk->fitted, risk->strengths);
    memset(risk->loadings, 0, sizeof risk->loadings);
    for (size_t m = 0, i = 0; m < RISK_MARKETS; m++)
        if (is_modelled(risk, m))
            memcpy(risk->loadings + m * factors, risk->fitted + i++ * factors, factors * sizeof(float));
}

/* Sees every bar, those of the warm-up too. */
static void decider_watch(Decider *decider, const Past *past, const EvotradeBar *const *bars) {
    RiskState *risk = &decider->risk;
    int64_t time = INT64_MIN;
    for (size_t m = 0; HAS_RISK_MODEL && m < RISK_MARKETS; m++)
        if (bars[m] && past->markets[m].in_universe && bars[m]->time > time) time = bars[m]->time;
    if (time != INT64_MIN && period_begins(&risk->periods, time, PERIOD_MICROSECONDS)) {
        int64_t renewal = renewal_at(time, PERIOD_MICROSECONDS);
        if (risk->periods.count == 1 || renewal > risk->renewal) renew_risk_model(risk);
        risk->renewal = renewal;
        for (size_t m = 0; m < RISK_MARKETS; m++) risk->returns[m][(risk->periods.count - 1) % KEPT_ROWS] = 0;
    }
    for (size_t m = 0; HAS_RISK_MODEL && m < RISK_MARKETS; m++) {
        const MarketPast *market = &past->markets[m];
        if (!bars[m]) continue;
        if (market->kept > 1 && risk->periods.count > 0)
            risk->returns[m][(risk->periods.count - 1) % KEPT_ROWS] +=
                risk_return(bars[m]->close, market->series[CLOSE][market->kept - 2], risk->deviations[m]);
        risk->deviations[m] = newest_value(market, DEVIATION_STEP);
        risk->was_live[m] = market->in_universe && risk->deviations[m] > 0;
        risk->seen[m] = risk->periods.count;
    }
}

static MarketSignal market_signal(const MarketPast *market, float *slots) {
    MarketSignal signal = {0, 0, newest_value(market, DEVIATION_STEP)};
    BarSources sources = {market->inputs[0], WINDOW, 1, slots, 1};
    for (const StrategyMember *member = MEMBERS; member < MEMBERS + MEMBER_COUNT; member++) {
        PackedNetwork network = {member->row_count, SLOT_COUNT, ROWS + member->first_row,
                                 FIRST_CONNECTION + member->first_row, CONNECTIONS};
        if (member->factor != 0)
            *(member->hedged ? &signal.hedged : &signal.plain) +=
                member->factor * network_signal(network, LOWEST_SIGNAL, sources);
    }
    return signal;
}

/* Decides for the markets that are listed. */
static void decide(Decider *decider, const Past *past, const uint32_t *markets, uint32_t count, Books *books,
                   Decision *decisions) {
    Closes closes = {0, decider->places, decider->signals, decider->may_trade, INT64_MIN, PERIOD_MICROSECONDS};
    for (const uint32_t *m = markets; m < markets + count; m++) {
        const MarketPast *market = &past->markets[*m];
        if (!market->in_universe) {
            sizing_drop(&decider->markets[*m]);
            continue;
        }
        decider->places[closes.count] = *m;
        decider->signals[closes.count] = market_signal(market, decider->slots);
        decider->may_trade[closes.count++] = true;
        if (market->time[market->kept - 1] > closes.time) closes.time = market->time[market->kept - 1];
    }
    if (closes.count > 0) size_targets(&SIZING, sizing_state(decider), &closes);
    for (const uint32_t *m = markets; m < markets + count; m++) {
        decisions[*m] = decision_between(books->holdings[*m].target, decider->markets[*m].target);
        books->markets[*m].known.target = true;
        holding_set_target(&books->holdings[*m], decider->markets[*m].target, false);
    }
}
