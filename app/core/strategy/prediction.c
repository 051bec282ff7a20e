#include "app/core/strategy/prediction.h"

#include <math.h>

#include "app/core/search/decisions.h"
#include "app/core/strategy/trading.h"
#include "data/base/memory.h"
#include "data/times.h"

static int64_t closing_time(int64_t start, int64_t size) {
    Date date = date_from_days(time_to_days(start));
    if (size < 28 * MICROSECONDS_A_DAY || date.day != 1) return start + size;
    int month = date.month - 1 + (int)lround(years_between(0, size) * 12);
    return date_to_days((Date){date.year + month / 12, month % 12 + 1, 1}) * MICROSECONDS_A_DAY;
}

uint32_t bars_closed_at(const Bars *bars, int64_t time, int64_t usual_size) {
    uint32_t begun = bars_first_from(bars, time + 1);
    int64_t size = bars->count > 1 ? bars_typical_step(bars) : MIN(usual_size, 366 * MICROSECONDS_A_DAY);
    return begun > 0 && closing_time(bars->time[begun - 1], size) > time ? begun - 1 : begun;
}

static bool decide(const Strategy *strategy, Hardware hardware, const Bars *bars, Range range, uint8_t *decisions,
                   Error *error) {
    Inputs inputs;
    Evaluator *evaluator = NULL;
    bool ok = inputs_create(&inputs, &strategy->features, bars, 1, error);
    if (ok) inputs_scale(&inputs, &strategy->scaling);
    ok = ok && strategy_evaluator(strategy, hardware, &inputs, &evaluator, error) &&
         decide_genome(evaluator, &strategy->genome, 0, range, decisions, error);
    evaluator_destroy(evaluator);
    inputs_destroy(&inputs);
    return ok;
}

static Follower follow(const Rules *rules, const Bars *bars, Range range, const uint8_t *decisions, int64_t since) {
    uint32_t start = bars_first_from(bars, since);
    bool sees_start = start > range.first || since == bars->time[range.first] || (start == range.first && start > 0);
    Follower follower = {.target_is_known = sees_start, .entry_is_known = sees_start};
    for (uint32_t bar = MAX(start, range.first); bar < bars->count; bar++) {
        follower_trade(&follower, rules, bars->open[bar], bars->high[bar], bars->low[bar], bars->close[bar],
                       bar ? years_between(bars->time[bar - 1], bars->time[bar]) : 0);
        follower_decide(&follower, rules, decisions[bar - range.first]);
    }
    return follower;
}

bool strategy_predict(const Strategy *strategy, Hardware hardware, const Bars *bars, int64_t since,
                      Prediction *prediction, Error *error) {
    uint32_t first = strategy_first_bar(strategy);
    if (bars->count <= first)
        return FAIL(error, "%s has too few bars: %u, and the champion needs %u to decide", bars->market, bars->count,
                    first + 1);
    Range range = {first, bars->count - first};
    uint8_t *decisions;
    TRY(ALLOCATE(decisions, range.count, error));
    bool ok = decide(strategy, hardware, bars, range, decisions, error);
    if (ok) {
        Follower follower = follow(&strategy->rules, bars, range, decisions, since);
        *prediction = (Prediction){decisions[range.count - 1], follower, follower_stance(&follower, &strategy->rules)};
    }
    memory_free(decisions);
    return ok;
}
