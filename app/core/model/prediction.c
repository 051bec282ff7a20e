#include "app/core/model/prediction.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "app/core/model/model.h"
#include "app/core/trading/session.h"
#include "data/base/memory.h"

/* The bars before `since` are decided too, so that the last bar has a decision even if the account starts later. */
enum { BEFORE, LIVE, STRETCH_COUNT };

typedef struct {
    const PredictionRequest *request;
    Range *ranges[STRETCH_COUNT];
    TradedBars traded[STRETCH_COUNT];
    Decisions decisions[STRETCH_COUNT];
    Session session;
} Predictor;

static bool cut_stretches(Predictor *work, Error *error) {
    const Markets *markets = work->request->markets;
    TRY(ALLOCATE(work->ranges[BEFORE], markets->count, error) && ALLOCATE(work->ranges[LIVE], markets->count, error));
    for (uint32_t m = 0; m < markets->count; m++) {
        const Bars *bars = &markets->bars[m];
        uint32_t first = MIN(strategy_first_bar(work->request->strategy), bars->count);
        uint32_t start = MAX(bars_first_from(bars, work->request->since), first);
        work->ranges[BEFORE][m] = (Range){first, start - first};
        work->ranges[LIVE][m] = (Range){start, bars->count - start};
    }
    return traded_bars_create(&work->traded[BEFORE], markets, work->ranges[BEFORE], error) &&
           traded_bars_create(&work->traded[LIVE], markets, work->ranges[LIVE], error);
}

/* The start is seen if no bar from `since` on is missing from the file or lost to the warm-up. */
static Certainty certainty_of_decisions(const Predictor *work, uint32_t m) {
    const Bars *bars = &work->request->markets->bars[m];
    const double *targets = work->decisions[LIVE].targets.markets[m].at_open;
    Range live = work->ranges[LIVE][m];
    uint32_t start = bars_first_from(bars, work->request->since);
    bool sees_start = start == live.first && (start > 0 || work->request->since == bars->time[0]);
    Certainty known = {sees_start, sees_start};
    for (uint32_t i = 0; i < live.count; i++)
        certainty_add(&known, work->decisions[LIVE].decisions[m][i],
                      targets[i + 1] != targets[i] ||
                          session_flags(work->request->markets, m, live.first + i) & SESSION_ENDS);
    return known;
}

static Decision last_decision(const Predictor *work, uint32_t m) {
    int stretch = work->ranges[LIVE][m].count ? LIVE : BEFORE;
    const Decisions *decisions = &work->decisions[stretch];
    const double *targets = decisions->targets.markets[m].at_open;
    uint32_t count = work->ranges[stretch][m].count;
    if (decisions->decisions) return decisions->decisions[m][count - 1];
    return stretch == LIVE ? decision_between(targets[count - 1], targets[count]) : DECISION_HOLD;
}

/* Whether the bar that is forming, or comes next, lies outside the session. */
static bool follow_session(const Predictor *work, uint32_t m, Prediction *prediction) {
    const Bars *bars = &work->request->markets->bars[m];
    const uint8_t *flags = work->request->markets->sessions[m];
    SessionRecord record = {0};
    if (!flags) return false;
    for (uint32_t bar = 0; bar < bars->count; bar++)
        session_record_add(&record, flags[bar] & SESSION_CLOSED, flags[bar] & SESSION_ENDS);
    int64_t size = bars->count > 1 ? bars_typical_step(bars) : work->request->strategy->bar_size;
    int64_t closed = bars->close_time[bars->count - 1];
    int64_t opens = is_a_day_or_more(size) ? bars->time[bars->count - 1] + size : closed;
    if (work->request->now > closed) opens += (work->request->now - closed) / size * size;
    int64_t session = session_at(&work->session, opens, size, size);
    prediction->flat_at_close =
        session != NO_SESSION && session != session_at(&work->session, opens + size, size, size);
    return opens_outside_session(&record, session == NO_SESSION);
}

static Holding follow_targets(const Predictor *work, uint32_t m) {
    const Markets *markets = work->request->markets;
    const double *targets = work->decisions[LIVE].targets.markets[m].at_open;
    Range live = work->ranges[LIVE][m];
    Holding holding = {0};
    for (uint32_t i = 0; i < live.count; i++) {
        AccountBar bar = market_bar(markets, m, live.first + i);
        holding_follow(&holding, &markets->rules[m], &bar);
        holding_set_target(&holding, targets[i + 1], false);
    }
    return holding;
}

/* It takes no past bars to know that a market outside the universe is not to be held. */
static Prediction predict_outsider(const Predictor *work, uint32_t m) {
    return (Prediction){.exists = true,
                        .decision = DECISION_EXIT,
                        .wanted = {0, NAN, NAN, NAN, .settled = true},
                        .known = {true, true},
                        .is_outside = true,
                        .lock = market_lock_at_end(work->request->markets, m)};
}

static Prediction predict_market(const Predictor *work, uint32_t m) {
    if (bars_end_outside_universe(&work->request->markets->bars[m])) return predict_outsider(work, m);
    Holding holding = follow_targets(work, m);
    const Decisions *live = &work->decisions[LIVE];
    if (work->ranges[BEFORE][m].count + work->ranges[LIVE][m].count == 0) return (Prediction){0};
    Prediction prediction = {.exists = true,
                             .decision = last_decision(work, m),
                             .target = holding.target,
                             .atr = atr_before(work->request->markets, m, work->request->markets->bars[m].count),
                             .known = live->decisions ? certainty_of_decisions(work, m) : (Certainty){true, true},
                             .lock = market_lock_at_end(work->request->markets, m),
                             .leeway = live->leeways ? live->leeways[m] : (Leeway){0}};
    bool is_outside = follow_session(work, m, &prediction);
    prediction.wanted = position_of(&holding, &work->request->markets->rules[m], prediction.known, is_outside);
    return prediction;
}

bool strategy_predict(const PredictionRequest *request, Prediction *predictions, SinceTraining *since, Error *error) {
    const SessionSettings *session = &request->strategy->terms.session;
    Predictor work = {.request = request};
    bool ok = (!has_session(session) || session_create(&work.session, session, error)) && cut_stretches(&work, error) &&
              strategy_decide(work.decisions, request->strategy, request->markets, request->tables, NULL, work.traded,
                              STRETCH_COUNT, NULL, request->hardware, error) &&
              since_training_measure(since, request->markets, &work.decisions[LIVE].targets,
                                     request->strategy->seen_until, &request->strategy->source.record, error);
    for (uint32_t m = 0; ok && m < request->markets->count; m++) predictions[m] = predict_market(&work, m);
    session_destroy(&work.session);
    for (int stretch = 0; stretch < STRETCH_COUNT; stretch++) {
        decisions_destroy(&work.decisions[stretch]);
        traded_bars_destroy(&work.traded[stretch]);
        memory_free(work.ranges[stretch]);
    }
    return ok;
}

/* Three lots of 0.1 are 0.3, and a broker refuses 0.30000000000000004. */
static double without_noise(double units) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.14g", units);
    return strtod(digits, NULL) + 0.0;
}

/* A market with a part of the capital to itself trades all of it, so it rounds toward zero. */
static double in_lots(double units, double lot, const Model *model) {
    if (lot == 0) return units + 0.0;
    double lots = without_noise(units / lot);
    return without_noise((model->is_portfolio ? round(lots) : trunc(lots)) * lot);
}

static void complete(Order *order, const Strategy *strategy, const Bars *bars, const Contract *contract,
                     const Prediction *prediction, double capital) {
    const CostTable *terms = &strategy->terms.by_symbol;
    double lot = cost_table_term(terms, bars->market, TERM_LOT, 0);
    double unit_share = contract_value(contract, bars->count - 1) / capital;
    order->target = prediction->wanted.share;
    order->units = prediction->is_shut ? order->held : in_lots(order->target / unit_share, lot, strategy->model);
    if (prediction->is_shut) return;
    bool is_near = strategy->model->gives_decisions ? order->held * order->target > 0
                                                    : order->held * unit_share > prediction->leeway.lowest &&
                                                          order->held * unit_share < prediction->leeway.highest;
    if (is_near && order->target != 0) return;
    /* A position is closed whole, odd lot and all. */
    order->order = order->units == 0 ? 0 - order->held : in_lots(order->units - order->held, lot, strategy->model);
    order->faces_lock = is_against_lock(prediction->lock, order->order);
}

/* A member that has no latest bar and is not held may be gone for good, so it is given no part of the capital. */
static bool shares_capital(const Bars *bars, const Prediction *prediction, const Order *order) {
    return prediction->exists && !prediction->is_outside &&
           !(bars->in_universe && prediction->is_shut && order->held == 0);
}

void orders_compute(Order *orders, const Strategy *strategy, const Markets *markets, const Prediction *predictions,
                    double capital) {
    uint32_t count = 0;
    for (uint32_t m = 0; m < markets->count; m++)
        count += shares_capital(&markets->bars[m], &predictions[m], &orders[m]);
    for (uint32_t m = 0; m < markets->count; m++)
        if (predictions[m].exists)
            complete(&orders[m], strategy, &markets->bars[m], &markets->contracts[m], &predictions[m],
                     strategy->model->is_portfolio ? capital : capital / MAX(count, 1));
}
