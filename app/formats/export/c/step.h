/* One bar at a time: features, network, decision and position. */
#pragma once

#include <string.h>

#include "app/core/strategy/follower.h"
#include "app/formats/export/c/tables.h"
#include "gpu/lanes.h"

/* The past bars lie in a row, and move back to its start when it is full. */
enum { ROOM = 2 * (WARM_UP + 1) };
enum { OPEN, HIGH, LOW, CLOSE, VOLUME, FIRST_COLUMN, SERIES_COUNT = FIRST_COLUMN + COLUMN_COUNT };

struct EvotradeState {
    uint64_t bars_seen;
    size_t kept;
    int64_t time[ROOM];
    double series[SERIES_COUNT][ROOM];
    float values[NODE(NODE_COUNT)];
    Follower follower;
};

size_t EVOTRADE(state_size)(void) { return sizeof(EvotradeState); }
void EVOTRADE(reset)(EvotradeState *state) { memset(state, 0, sizeof *state); }
const char *EVOTRADE(column_name)(size_t index) { return index <= COLUMN_COUNT ? COLUMN_NAMES[index] : NULL; }
int64_t EVOTRADE(bar_microseconds)(void) { return BAR_MICROSECONDS; }

void EVOTRADE(start_flat)(EvotradeState *state) {
    bool decides_next = state->bars_seen + 1 >= WARM_UP + WINDOW;
    state->follower = (Follower){.target_is_known = decides_next, .entry_is_known = decides_next};
}

static bool bar_is_sound(const EvotradeState *state, const EvotradeBar *bar) {
    for (int i = 0; i < COLUMN_COUNT; i++)
        if (!bar->columns || !isfinite(bar->columns[i])) return false;
    return (state->kept == 0 || bar->time > state->time[state->kept - 1]) && isfinite(bar->high) &&
           isfinite(bar->volume) && bar->low > 0 && bar->low <= bar->open && bar->low <= bar->close &&
           bar->open <= bar->high && bar->close <= bar->high;
}

static void keep_bar(EvotradeState *state, const EvotradeBar *bar) {
    if (state->kept == ROOM) {
        state->kept = ROOM / 2;
        memcpy(state->time, state->time + state->kept, state->kept * sizeof(int64_t));
        for (int i = 0; i < SERIES_COUNT; i++)
            memcpy(state->series[i], state->series[i] + state->kept, state->kept * sizeof(double));
    }
    const double own[FIRST_COLUMN] = {bar->open, bar->high, bar->low, bar->close, bar->volume};
    for (int i = 0; i < SERIES_COUNT; i++)
        state->series[i][state->kept] = i < FIRST_COLUMN ? own[i] : bar->columns[i - FIRST_COLUMN];
    state->time[state->kept++] = bar->time;
    state->bars_seen++;
}

static void advance_inputs(EvotradeState *state) {
    double(*series)[ROOM] = state->series;
    FeatureInputs bars = {state->time, series[OPEN], series[HIGH], series[LOW], series[CLOSE], series[VOLUME], NULL};
    for (size_t i = 0; i < FEATURE_COUNT; i++) {
        const StrategyFeature *feature = &FEATURES[i];
        float *lags = &state->values[INPUT(i, 0)];
        if (COLUMN_COUNT > 0) bars.column = series[FIRST_COLUMN + feature->column];
        for (size_t lag = WINDOW - 1; lag > 0; lag--) lags[lag] = lags[lag - 1];
        lags[0] = feature_scale(feature_narrow(feature->formula(&bars, state->kept - 1, feature->spans)),
                                feature->centre, feature->spread, FEATURE_LIMIT);
    }
}

static Real aggregate(const StrategyNode *node, const StrategyLink *links, const float *values) {
    Real total = node->bias;
    if (node->aggregation == AGGREGATION_SUM || node->link_count == 0) {
        for (uint32_t i = 0; i < node->link_count; i++) total = fused(links[i].weight, values[links[i].source], total);
        return total;
    }
    total = times(links[0].weight, values[links[0].source]);
    for (uint32_t i = 1; i < node->link_count; i++) {
        Real term = times(links[i].weight, values[links[i].source]);
#define TAKE_IN(constant, name, value) \
    if (node->aggregation == (constant)) total = value;
        OTHER_AGGREGATIONS(TAKE_IN)
    }
    return total + node->bias;
}

static Real activate(Activation activation, Real x) {
#define ACTIVATE(constant, name, value) \
    if (activation == (constant)) return value;
    ACTIVATIONS(ACTIVATE)
    return x;
}

static Decision decide(float *values) {
    const StrategyLink *links = LINKS;
    for (int i = 0; i < NODE_COUNT; links += NODES[i++].link_count)
        values[NODE(i)] = activate(NODES[i].activation, aggregate(&NODES[i], links, values));
    const float *outputs = &values[NODE(NODE_COUNT - OUTPUT_COUNT)];
    int best = 0;
    for (int i = 1; i < OUTPUT_COUNT; i++)
        if (outputs[i] > outputs[best]) best = i;
    return (Decision)best;
}

int EVOTRADE(step)(EvotradeState *state, const EvotradeBar *bar, EvotradeSignal *signal) {
    if (!bar_is_sound(state, bar)) return EVOTRADE_BAD_BAR;
    Follower *follower = &state->follower;
    double years = state->kept ? years_between(state->time[state->kept - 1], bar->time) : 0;
    keep_bar(state, bar);
    if (state->bars_seen > WARM_UP) advance_inputs(state);
    bool is_ready = state->bars_seen >= WARM_UP + WINDOW;
    Decision decision = is_ready ? decide(state->values) : DECISION_HOLD;
    follower_trade(follower, &RULES, bar->open, bar->high, bar->low, bar->close, years);
    follower_decide(follower, &RULES, decision);
    Stance stance = follower_stance(follower, &RULES);
    *signal = (EvotradeSignal){(int32_t)decision, stance.settled,     follower->ruined,  follower->target,
                               stance.position,   stance.entry_price, stance.stop_price, stance.take_profit_price};
    return is_ready ? EVOTRADE_DECIDED : EVOTRADE_WARMING_UP;
}
