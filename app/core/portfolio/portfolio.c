/* A period starts from the targets that it is given, so each has a pass of its own, on a thread of its own. */
#include "app/core/portfolio/portfolio.h"

#include <stdlib.h>
#include <string.h>

#include "app/core/portfolio/limits.h"
#include "data/base/clock.h"
#include "data/base/memory.h"
#include "data/base/parallel.h"

bool portfolio_create(Portfolio *portfolio, PortfolioSource source, Error *error) {
    const Markets *markets = source.markets;
    uint32_t count = markets->count;
    Groups calm = {0};
    *portfolio = (Portfolio){.source = source};
    bool ok = ALLOCATE(portfolio->ranges, count, error) && ALLOCATE(portfolio->place_of, count, error) &&
              ALLOCATE(portfolio->groups, count, error) && ALLOCATE(portfolio->is_calm, count, error) &&
              places_by_symbol(markets->bars, count, portfolio->place_of, error) &&
              groups_of_markets(&calm, source.calm, markets->bars, count, error);
    for (uint32_t m = 0; ok && m < count; m++) {
        portfolio->ranges[m] = source.series[m].bars;
        portfolio->groups[portfolio->place_of[m]] = markets->groups.numbers ? markets->groups.numbers[m] : 0;
        portfolio->is_calm[portfolio->place_of[m]] = calm.names && calm.names[m];
    }
    groups_destroy(&calm);
    return ok && timeline_create(&portfolio->closes, markets->bars, portfolio->ranges, count, ALIGN_BY_CLOSE, error) &&
           member_times(&portfolio->times, &portfolio->closes, markets->bars, error);
}

void portfolio_destroy(Portfolio *portfolio) {
    void *owned[] = {portfolio->ranges, portfolio->place_of, portfolio->groups, portfolio->is_calm, portfolio->times};
    for (size_t i = 0; i < COUNT_OF(owned); i++) memory_free(owned[i]);
    timeline_destroy(&portfolio->closes);
}

typedef struct {
    const Portfolio *whole;
    Targets *const *periods;
    uint32_t period_count;
    LastSizes *last;

    uint32_t own, period; /* the second is the latest that has begun */
    const RiskModel *model;
    float *loadings;
    SizingState state;
    int64_t *counts; /* [row], of the state's periods */

    /* Each is [market], for one row. */
    uint32_t *places;
    MarketBar *by_place;
    MarketSignal *row_signals;
    bool *may_trade;
} Pass;

/* `period_count` if it is in none. */
static uint32_t period_of(const Pass *pass, MarketBar at) {
    uint32_t period = 0;
    for (; period < pass->period_count; period++) {
        Range range = pass->periods[period]->traded->ranges[at.market];
        if (at.bar - range.first < range.count) break;
    }
    return period;
}

static int compare_places(const void *left, const void *right) {
    return (*(const uint32_t *)left > *(const uint32_t *)right) - (*(const uint32_t *)left < *(const uint32_t *)right);
}

static void renew_risk_model(Pass *pass, int64_t time) {
    const RiskModel *model = risk_model_at(pass->whole->source.risk, time);
    size_t factors = pass->whole->source.risk->factors;
    if (!model || (pass->model && model <= pass->model)) return;
    memset(pass->loadings, 0, pass->state.count * factors * sizeof *pass->loadings);
    for (uint32_t i = 0; i < model->count; i++)
        memcpy(pass->loadings + pass->whole->place_of[model->markets[i]] * factors, model->loadings + i * factors,
               factors * sizeof *pass->loadings);
    pass->model = model;
    pass->state.loadings = pass->loadings;
    pass->state.strengths = model->strengths;
}

static void start_period(Pass *pass) {
    for (uint32_t m = 0; m < pass->state.count; m++) {
        SizedMarket *market = &pass->state.markets[pass->whole->place_of[m]];
        market->target = market->seen ? pass->periods[pass->period]->markets[m].at_open[0] : 0;
    }
}

/* Lists the row's markets that are in the universe, by symbol. */
static Closes list_closes(Pass *pass, uint32_t row) {
    const PortfolioSource *source = &pass->whole->source;
    Closes closes = {0, pass->places, pass->row_signals, pass->may_trade, pass->whole->times[row], source->period};
    bool in_order = true;
    for (const MarketBar *at = timeline_row(&pass->whole->closes, row);
         at < timeline_row(&pass->whole->closes, row + 1); at++) {
        uint32_t period = period_of(pass, *at), place = pass->whole->place_of[at->market];
        if (!bars_in_universe(&source->markets->bars[at->market], at->bar)) {
            sizing_drop(&pass->state.markets[place]);
            continue;
        }
        in_order = in_order && (closes.count == 0 || place > pass->places[closes.count - 1]);
        pass->by_place[pass->places[closes.count++] = place] = *at;
        if (period == pass->period_count || period <= pass->period) continue;
        pass->period = period;
        start_period(pass);
    }
    if (!in_order) qsort(pass->places, closes.count, sizeof *pass->places, compare_places);
    for (uint32_t i = 0; i < closes.count; i++) {
        MarketBar at = pass->by_place[pass->places[i]];
        const SignalSeries *series = &source->series[at.market];
        pass->row_signals[i] =
            (MarketSignal){series->plain[at.bar - series->bars.first], series->hedged[at.bar - series->bars.first],
                           source->deviations[at.market][at.bar]};
        pass->may_trade[i] = period_of(pass, at) == pass->period;
    }
    return closes;
}

static void size_row(Pass *pass, uint32_t row) {
    Closes closes = list_closes(pass, row);
    if (closes.count == 0) return;
    renew_risk_model(pass, closes.time);
    size_targets(pass->whole->source.sizing, pass->state, &closes);
    const Targets *targets = pass->periods[pass->own];
    for (const uint32_t *place = closes.places; place < closes.places + closes.count; place++) {
        MarketBar at = pass->by_place[*place];
        Range range = targets->traded->ranges[at.market];
        if (at.bar - range.first >= range.count) continue;
        double *at_open = targets->markets[at.market].at_open + (at.bar - range.first);
        at_open[1] = pass->own == pass->period ? pass->state.markets[*place].target : at_open[0];
    }
}

/* From its first bar to its last. */
static Range rows_of_period(const Pass *pass) {
    const Portfolio *whole = pass->whole;
    Range rows = {0};
    for (uint32_t m = 0; m < pass->state.count; m++) {
        Range bars = pass->periods[pass->own]->traded->ranges[m];
        if (bars.count == 0) continue;
        const uint32_t *own = whole->closes.rows[m] + (bars.first - whole->ranges[m].first);
        range_extend(&rows, (Range){own[0], own[bars.count - 1] + 1 - own[0]}, 0);
    }
    return rows;
}

static bool has_several_members(const Portfolio *whole, uint32_t row) {
    uint32_t members = 0;
    for (const MarketBar *at = timeline_row(&whole->closes, row);
         members < 2 && at < timeline_row(&whole->closes, row + 1); at++)
        members += bars_in_universe(&whole->source.markets->bars[at->market], at->bar);
    return members > 1;
}

/* Of the rows long before this one, the state keeps only when each market last closed, and whether it did so alone. So
 * this skips those, and returns the first that is left. */
static uint32_t skip_early_rows(Pass *pass, uint32_t row) {
    const Portfolio *whole = pass->whole;
    int64_t period = whole->source.period;
    PeriodCounter ahead = {0};
    uint32_t first = 0;
    for (uint32_t i = 0; i < row; pass->counts[i++] = ahead.count)
        if (whole->times[i] != INT64_MIN) period_begins(&ahead, whole->times[i], period);
    for (; first < row && ahead.count - pass->counts[first] > 2L * LONGEST_SUSPENSION; first++)
        if (whole->times[first] != INT64_MIN) period_begins(pass->state.periods, whole->times[first], period);
    for (uint32_t m = 0; m < pass->state.count; m++) {
        uint32_t before = bars_before_row(whole->closes.rows[m], whole->ranges[m].count, first);
        if (!before || !bars_in_universe(&whole->source.markets->bars[m], whole->ranges[m].first + before - 1))
            continue;
        uint32_t last = whole->closes.rows[m][before - 1];
        pass->state.markets[whole->place_of[m]] =
            (SizedMarket){pass->counts[last], .had_company = has_several_members(whole, last)};
    }
    return first;
}

static void size_rows(Pass *pass) {
    const Portfolio *whole = pass->whole;
    Range rows = rows_of_period(pass);
    if (rows.count == 0 && pass->own > 0) return;
    for (uint32_t row = skip_early_rows(pass, rows.first);
         row < whole->closes.count && (pass->period <= pass->own || row < rows.first + rows.count); row++)
        size_row(pass, row);
    if (pass->period != pass->own) return;
    for (uint32_t m = 0; m < pass->state.count; m++)
        pass->last->leeways[m] = pass->state.markets[whole->place_of[m]].leeway;
    pass->last->found_at = clock_seconds();
}

/* The latest comes first, since it is the one that is waited for. */
static bool size_period(void *context, size_t index, Error *error) {
    Pass pass = *(const Pass *)context;
    const Portfolio *whole = pass.whole;
    uint32_t count = whole->source.markets->count;
    PeriodCounter counter = {0};
    pass.own = pass.period_count - 1 - (uint32_t)index;
    pass.state = (SizingState){count, .periods = &counter, .groups = whole->groups, .is_calm = whole->is_calm};
    bool ok = ALLOCATE(pass.places, count, error) && ALLOCATE(pass.by_place, count, error) &&
              ALLOCATE(pass.row_signals, count, error) && ALLOCATE(pass.may_trade, count, error) &&
              ALLOCATE(pass.state.markets, count, error) && ALLOCATE(pass.state.seen, count, error) &&
              ALLOCATE(pass.counts, whole->closes.count, error) &&
              ALLOCATE(pass.loadings, (size_t)count * whole->source.risk->factors, error);
    if (ok) size_rows(&pass);
    void *owned[] = {pass.places,     pass.by_place,      pass.row_signals, pass.may_trade,
                     pass.state.seen, pass.state.markets, pass.counts,      pass.loadings};
    for (size_t i = 0; i < COUNT_OF(owned); i++) memory_free(owned[i]);
    return ok;
}

bool portfolio_size(const Portfolio *portfolio, Targets *const *periods, uint32_t period_count, LastSizes *last,
                    Error *error) {
    return run_in_parallel(size_period, &(Pass){portfolio, periods, period_count, .last = last}, period_count,
                           (double)portfolio->closes.first[portfolio->closes.count], error);
}
