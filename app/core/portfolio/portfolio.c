#include "app/core/portfolio/portfolio.h"

#include <stdlib.h>
#include <string.h>

#include "app/core/portfolio/limits.h"
#include "app/core/portfolio/risk_history.h"
#include "data/base/memory.h"

typedef struct {
    const PortfolioSource *source;
    Targets *const *periods;
    uint32_t period_count, period; /* the latest that has begun */
    Range *ranges;                 /* [market], those of the series */
    Timeline closes;
    int64_t *times; /* [row], as member_times gives them */
    RiskHistory risk;
    const RiskModel *model;
    float *loadings;
    uint32_t *groups;
    bool *is_calm;
    SizingState state;

    /* Each is [market], and all but the first are for one row. */
    uint32_t *place_of, *places;
    MarketBar *by_place;
    MarketSignal *row_signals;
    bool *may_trade;
} Portfolio;

/* `period_count` if it is in none. */
static uint32_t period_of(const Portfolio *book, MarketBar at) {
    uint32_t period = 0;
    for (; period < book->period_count; period++) {
        Range range = book->periods[period]->traded->ranges[at.market];
        if (at.bar - range.first < range.count) break;
    }
    return period;
}

static int compare_places(const void *left, const void *right) {
    return (*(const uint32_t *)left > *(const uint32_t *)right) - (*(const uint32_t *)left < *(const uint32_t *)right);
}

static void renew_risk_model(Portfolio *book, int64_t time) {
    const RiskModel *model = risk_model_at(&book->risk, time);
    size_t factors = book->risk.factors;
    if (!model || (book->model && model <= book->model)) return;
    memset(book->loadings, 0, book->state.count * factors * sizeof *book->loadings);
    for (uint32_t i = 0; i < model->count; i++)
        memcpy(book->loadings + book->place_of[model->markets[i]] * factors, model->loadings + i * factors,
               factors * sizeof *book->loadings);
    book->model = model;
    book->state.loadings = book->loadings;
    book->state.strengths = model->strengths;
}

static void start_period(Portfolio *book) {
    for (uint32_t m = 0; m < book->state.count; m++) {
        SizedMarket *market = &book->state.markets[book->place_of[m]];
        market->target = market->seen ? book->periods[book->period]->markets[m].at_open[0] : 0;
    }
}

/* Lists the row's markets that are in the universe, by symbol. */
static Closes list_closes(Portfolio *book, uint32_t row) {
    const PortfolioSource *source = book->source;
    Closes closes = {0, book->places, book->row_signals, book->may_trade, book->times[row], source->period};
    bool in_order = true;
    for (const MarketBar *at = timeline_row(&book->closes, row); at < timeline_row(&book->closes, row + 1); at++) {
        uint32_t period = period_of(book, *at), place = book->place_of[at->market];
        if (!bars_in_universe(&source->markets->bars[at->market], at->bar)) {
            sizing_drop(&book->state.markets[place]);
            continue;
        }
        in_order = in_order && (closes.count == 0 || place > book->places[closes.count - 1]);
        book->by_place[book->places[closes.count++] = place] = *at;
        if (period == book->period_count || period <= book->period) continue;
        book->period = period;
        start_period(book);
    }
    if (!in_order) qsort(book->places, closes.count, sizeof *book->places, compare_places);
    for (uint32_t i = 0; i < closes.count; i++) {
        MarketBar at = book->by_place[book->places[i]];
        const SignalSeries *series = &source->series[at.market];
        book->row_signals[i] =
            (MarketSignal){series->plain[at.bar - series->bars.first], series->hedged[at.bar - series->bars.first],
                           source->deviations[at.market][at.bar]};
        book->may_trade[i] = period_of(book, at) == book->period;
    }
    return closes;
}

static void size_row(Portfolio *book, uint32_t row) {
    Closes closes = list_closes(book, row);
    if (closes.count == 0) return;
    renew_risk_model(book, closes.time);
    size_targets(book->source->sizing, book->state, &closes);
    for (const uint32_t *place = closes.places; place < closes.places + closes.count; place++) {
        MarketBar at = book->by_place[*place];
        uint32_t period = period_of(book, at);
        if (period == book->period_count) continue;
        const Targets *targets = book->periods[period];
        double *at_open = targets->markets[at.market].at_open + (at.bar - targets->traded->ranges[at.market].first);
        at_open[1] = period == book->period ? book->state.markets[*place].target : at_open[0];
    }
}

static bool place_limits(Portfolio *book, Error *error) {
    const Markets *markets = book->source->markets;
    Groups calm;
    bool ok = groups_of_markets(&calm, book->source->calm, markets->bars, markets->count, error) &&
              ALLOCATE(book->groups, markets->count, error) && ALLOCATE(book->is_calm, markets->count, error);
    for (uint32_t m = 0; ok && m < markets->count; m++) {
        book->groups[book->place_of[m]] = markets->groups.numbers ? markets->groups.numbers[m] : 0;
        book->is_calm[book->place_of[m]] = calm.names && calm.names[m];
    }
    book->state.groups = book->groups;
    book->state.is_calm = book->is_calm;
    groups_destroy(&calm);
    return ok;
}

bool portfolio_size(const PortfolioSource *source, Targets *const *periods, uint32_t period_count, Leeway *leeways,
                    Error *error) {
    const Markets *markets = source->markets;
    uint32_t count = markets->count, factors = source->sizing->factors;
    PeriodCounter counter = {0};
    Portfolio book = {source, periods, period_count, .state = {.count = count, .periods = &counter}};
    bool ok = ALLOCATE(book.ranges, count, error) && ALLOCATE(book.place_of, count, error) &&
              ALLOCATE(book.places, count, error) && ALLOCATE(book.by_place, count, error) &&
              ALLOCATE(book.row_signals, count, error) && ALLOCATE(book.may_trade, count, error) &&
              ALLOCATE(book.state.markets, count, error) && ALLOCATE(book.loadings, (size_t)count * factors, error);
    for (uint32_t m = 0; ok && m < count; m++) book.ranges[m] = source->series[m].bars;
    ok = ok && places_by_symbol(markets->bars, count, book.place_of, error) &&
         risk_history_create(&book.risk,
                             &(RiskSource){markets, source->deviations, source->period, factors, source->device},
                             book.ranges, error) &&
         timeline_create(&book.closes, markets->bars, book.ranges, count, ALIGN_BY_CLOSE, error) &&
         member_times(&book.times, &book.closes, markets->bars, error);
    ok = ok && place_limits(&book, error);
    for (uint32_t row = 0; ok && row < book.closes.count; row++) size_row(&book, row);
    for (uint32_t m = 0; ok && m < count; m++) leeways[m] = book.state.markets[book.place_of[m]].leeway;
    void *owned[] = {book.times,     book.ranges,        book.place_of, book.places, book.by_place, book.row_signals,
                     book.may_trade, book.state.markets, book.loadings, book.groups, book.is_calm};
    for (size_t i = 0; i < COUNT_OF(owned); i++) memory_free(owned[i]);
    risk_history_destroy(&book.risk);
    timeline_destroy(&book.closes);
    return ok;
}
