#include "app/core/strategy/committee_targets.h"

#include <stdlib.h>

#include "data/base/memory.h"
#include "data/base/parallel.h"

/* Bars outside the periods are followed too, so that a period starts knowing which markets are live. */
typedef struct {
    Decisions *decisions;
    uint32_t period_count, period; /* the latest that has begun */
    const Strategy *strategy;
    const Markets *markets;
    const FeatureTables *tables;
    Vectors vectors;
    Packer packer;
    Range *ranges;          /* [market]: all the bars at which it can decide */
    MarketSignal **signals; /* [market][bar of that range] */
    Timeline closes;
    SizingState state;

    /* Each is [market], and all but the first are for one row. */
    uint32_t *seat_of, *seats;
    MarketBar *by_seat;
    MarketSignal *row_signals;
    bool *may_trade;
} CommitteeTask;

static bool signal_market(void *context, size_t market, Error *error) {
    const CommitteeTask *task = context;
    SignalSource source = {&task->markets->bars[market], &task->tables->tables[market], task->ranges[market],
                           task->vectors};
    return ALLOCATE(task->signals[market], source.range.count, error) &&
           committee_signals(&task->strategy->committee, &task->packer.networks, source, task->signals[market], error);
}

/* `period_count` if it is in none. */
static uint32_t period_of(const CommitteeTask *task, MarketBar at) {
    uint32_t period = 0;
    for (; period < task->period_count; period++) {
        Range range = task->decisions[period].targets.traded->ranges[at.market];
        if (at.bar - range.first < range.count) break;
    }
    return period;
}

static int compare_seats(const void *left, const void *right) {
    return (*(const uint32_t *)left > *(const uint32_t *)right) - (*(const uint32_t *)left < *(const uint32_t *)right);
}

static void size_row(CommitteeTask *task, uint32_t row) {
    const MarketBar *bars = timeline_row(&task->closes, row);
    uint32_t count = timeline_row_size(&task->closes, row);
    bool in_order = true;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t period = period_of(task, bars[i]);
        task->by_seat[task->seats[i] = task->seat_of[bars[i].market]] = bars[i];
        in_order = in_order && (i == 0 || task->seats[i] > task->seats[i - 1]);
        if (period == task->period_count || period <= task->period) continue;
        task->period = period;
        sizing_start_flat(task->state);
    }
    if (!in_order) qsort(task->seats, count, sizeof *task->seats, compare_seats);
    for (uint32_t i = 0; i < count; i++) {
        MarketBar at = task->by_seat[task->seats[i]];
        task->row_signals[i] = task->signals[at.market][at.bar - task->ranges[at.market].first];
        task->may_trade[i] = period_of(task, at) == task->period;
    }
    Closes closes = {
        count, task->seats, task->row_signals, task->may_trade, task->closes.latest_start[row], task->strategy->period};
    size_targets(&task->strategy->committee.sizing, task->state, &closes);
    for (const MarketBar *at = bars; at < bars + count; at++) {
        uint32_t period = period_of(task, *at);
        if (period == task->period_count) continue;
        const Targets *targets = &task->decisions[period].targets;
        double *at_open = targets->markets[at->market].at_open + (at->bar - targets->traded->ranges[at->market].first);
        at_open[1] = period == task->period ? task->state.markets[task->seat_of[at->market]].target : at_open[0];
    }
}

static bool prepare(CommitteeTask *task, Error *error) {
    uint32_t count = task->state.count, first_bar = strategy_first_bar(task->strategy);
    TRY(ALLOCATE(task->ranges, count, error) && ALLOCATE(task->signals, count, error) &&
        ALLOCATE(task->seat_of, count, error) && ALLOCATE(task->seats, count, error) &&
        ALLOCATE(task->by_seat, count, error) && ALLOCATE(task->row_signals, count, error) &&
        ALLOCATE(task->may_trade, count, error) && ALLOCATE(task->state.markets, count, error) &&
        ALLOCATE(task->state.trees, (size_t)SUM_COUNT * 2 * count, error));
    for (uint32_t m = 0; m < count; m++) {
        Range held = task->tables->tables[m].bars;
        uint32_t end = held.first + held.count,
                 first = MIN(MAX(first_bar, held.first + task->strategy->window - 1), end);
        task->ranges[m] = (Range){first, end - first};
    }
    return seat_by_symbol(task->markets->bars, count, task->seat_of, error) &&
           committee_pack(&task->strategy->committee, &task->packer, error) &&
           timeline_create(&task->closes, task->markets->bars, task->ranges, count, ALIGN_BY_CLOSE, error) &&
           run_in_parallel(signal_market, task, count, (double)task->closes.first[task->closes.count], error);
}

bool decide_as_committee(Decisions *decisions, const Strategy *strategy, const Markets *markets,
                         const FeatureTables *tables, uint32_t period_count, Vectors vectors, Error *error) {
    PeriodCounter periods = {0};
    CommitteeTask task = {decisions, period_count, 0,       strategy,
                          markets,   tables,       vectors, .state = {.count = markets->count, .periods = &periods}};
    Decisions *last = &decisions[period_count - 1];
    bool ok = prepare(&task, error) && ALLOCATE(last->usual_sizes, markets->count, error);
    for (uint32_t row = 0; ok && row < task.closes.count; row++) size_row(&task, row);
    for (uint32_t m = 0; ok && m < markets->count; m++) last->usual_sizes[m] = task.state.markets[task.seat_of[m]].band;
    for (uint32_t m = 0; task.signals && m < markets->count; m++) memory_free(task.signals[m]);
    void *owned[] = {task.ranges,      task.signals,   task.seat_of,       task.seats,      task.by_seat,
                     task.row_signals, task.may_trade, task.state.markets, task.state.trees};
    for (size_t i = 0; i < COUNT_OF(owned); i++) memory_free(owned[i]);
    timeline_destroy(&task.closes);
    packer_destroy(&task.packer);
    return ok;
}
