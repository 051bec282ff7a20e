/* Each row's targets follow from the last's, so one thread sizes them. It goes a stretch of rows at a time. All threads
 * first gather what it will read, and it then works on only those markets that have a part in the stretch. */
#include "app/core/portfolio/portfolio.h"

#include <stdlib.h>
#include <string.h>

#include "app/core/portfolio/limits.h"
#include "app/core/portfolio/risk_history.h"
#include "data/base/memory.h"
#include "data/base/parallel.h"

enum { STRETCH_BARS = 1 << 16, ROWS_A_TASK = 4 };
#define NO_SEAT UINT32_MAX

/* A bar in the universe, or the first after the market has left it. */
typedef struct {
    uint32_t place;
    uint16_t period; /* `period_count` if it is in none */
    bool has_left;
    MarketSignal signal;
    double *at_open; /* its own target, which the next follows */
} Close;

typedef struct {
    const PortfolioSource *source;
    Targets *const *periods;
    uint32_t period_count, period; /* the latest that has begun */
    Timeline timeline;
    int64_t *times; /* [row], as member_times gives them */
    RiskHistory risk;
    uint32_t *place_of, *market_at;
    SizedMarket *by_place; /* as they were before the stretch */
    Groups calm;

    Range stretch;
    Close *closes;          /* each row's start where its bars do in the timeline, and go by place */
    uint32_t *close_counts; /* [row] */
    uint32_t *seat_of;      /* [place]: in the state, or NO_SEAT */
    SizingState state;
    const RiskModel *model; /* whose loadings the state has */
    float *loadings;
    uint32_t *groups, *group_numbers;
    bool *is_calm;

    /* For one row. */
    uint32_t *seats;
    MarketSignal *signals;
    bool *may_trade;
} Portfolio;

static Close *closes_of(const Portfolio *book, uint32_t row) {
    return book->closes + (book->timeline.first[row] - book->timeline.first[book->stretch.first]);
}

static Close close_at(const Portfolio *book, MarketBar at) {
    const SignalSeries *series = &book->source->series[at.market];
    uint32_t index = at.bar - series->bars.first;
    Close close = {book->place_of[at.market], .signal = {series->plain[index], series->hedged[index],
                                                         book->source->deviations[at.market][at.bar]}};
    for (; close.period < book->period_count; close.period++) {
        const Targets *targets = book->periods[close.period];
        Range range = targets->traded->ranges[at.market];
        if (at.bar - range.first >= range.count) continue;
        close.at_open = targets->markets[at.market].at_open + (at.bar - range.first);
        break;
    }
    return close;
}

static int compare_places(const void *left, const void *right) {
    const Close *a = left, *b = right;
    return (a->place > b->place) - (a->place < b->place);
}

static bool gather_rows(void *context, size_t task, Error *error) {
    const Portfolio *book = context;
    uint32_t first = book->stretch.first + (uint32_t)task * ROWS_A_TASK;
    for (uint32_t row = first; row < MIN(first + ROWS_A_TASK, book->stretch.first + book->stretch.count); row++) {
        Close *closes = closes_of(book, row);
        uint32_t count = 0;
        bool in_order = true;
        for (const MarketBar *at = timeline_row(&book->timeline, row); at < timeline_row(&book->timeline, row + 1);
             at++) {
            const Bars *bars = &book->source->markets->bars[at->market];
            bool is_member = bars_in_universe(bars, at->bar);
            if (!is_member && !bars_may_hold(bars, at->bar)) continue;
            closes[count] = is_member ? close_at(book, *at) : (Close){book->place_of[at->market], .has_left = true};
            in_order = in_order && (count == 0 || closes[count].place > closes[count - 1].place);
            count++;
        }
        if (!in_order) qsort(closes, count, sizeof *closes, compare_places);
        book->close_counts[row] = count;
    }
    return (void)error, true;
}

/* A market that is not held, and has no bar, adds only zeros to any sum. The others keep their order, as do the groups.
 */
static void seat_markets(Portfolio *book) {
    const Markets *markets = book->source->markets;
    for (uint32_t place = 0; place < markets->count; place++) {
        book->seat_of[place] = book->by_place[place].seen ? 0 : NO_SEAT;
        book->group_numbers[place] = 0;
    }
    for (uint32_t row = book->stretch.first; row < book->stretch.first + book->stretch.count; row++)
        for (uint32_t i = 0; i < book->close_counts[row]; i++) book->seat_of[closes_of(book, row)[i].place] = 0;
    book->state.count = 0;
    for (uint32_t place = 0; place < markets->count; place++) {
        if (book->seat_of[place] == NO_SEAT) continue;
        uint32_t seat = book->seat_of[place] = book->state.count++, m = book->market_at[place];
        book->state.markets[seat] = book->by_place[place];
        book->is_calm[seat] = book->calm.names && book->calm.names[m];
        book->groups[seat] = markets->groups.numbers ? markets->groups.numbers[m] : 0;
        book->group_numbers[book->groups[seat]] = 1;
    }
    for (uint32_t group = 1; group < markets->count; group++)
        book->group_numbers[group] += book->group_numbers[group - 1];
    for (uint32_t seat = 0; seat < book->state.count; seat++)
        book->groups[seat] = book->group_numbers[book->groups[seat]] - 1;
    book->state.loadings = NULL;
}

static void renew_risk_model(Portfolio *book, int64_t time) {
    const RiskModel *model = risk_model_at(&book->risk, time);
    size_t factors = book->risk.factors;
    if (!model || (book->model && model < book->model)) model = book->model;
    if (!model || (model == book->model && book->state.loadings)) return;
    memset(book->loadings, 0, book->state.count * factors * sizeof *book->loadings);
    for (uint32_t i = 0; i < model->count; i++) {
        uint32_t seat = book->seat_of[book->place_of[model->markets[i]]];
        if (seat != NO_SEAT)
            memcpy(book->loadings + seat * factors, model->loadings + i * factors, factors * sizeof *book->loadings);
    }
    book->model = model;
    book->state.loadings = book->loadings;
    book->state.strengths = model->strengths;
}

static void start_period(Portfolio *book, uint32_t period) {
    book->period = period;
    for (uint32_t m = 0; m < book->source->markets->count; m++) {
        uint32_t seat = book->seat_of[book->place_of[m]];
        if (seat != NO_SEAT)
            book->state.markets[seat].target =
                book->state.markets[seat].seen ? book->periods[period]->markets[m].at_open[0] : 0;
    }
}

static void size_row(Portfolio *book, uint32_t row) {
    const Close *first = closes_of(book, row), *end = first + book->close_counts[row];
    Closes closes = {0, book->seats, book->signals, book->may_trade, book->times[row], book->source->period};
    for (const Close *close = first; close < end; close++)
        if (close->has_left)
            sizing_drop(&book->state.markets[book->seat_of[close->place]]);
        else if (close->at_open && close->period > book->period)
            start_period(book, close->period);
    for (const Close *close = first; close < end; close++) {
        if (close->has_left) continue;
        book->seats[closes.count] = book->seat_of[close->place];
        book->signals[closes.count] = close->signal;
        book->may_trade[closes.count++] = close->period == book->period;
    }
    if (closes.count == 0) return;
    renew_risk_model(book, closes.time);
    size_targets(book->source->sizing, book->state, &closes);
    for (const Close *close = first; close < end; close++)
        if (close->at_open)
            close->at_open[1] = close->period == book->period ? book->state.markets[book->seat_of[close->place]].target
                                                              : close->at_open[0];
}

static bool size_stretches(Portfolio *book, Error *error) {
    const Timeline *timeline = &book->timeline;
    for (uint32_t first = 0, end = 0; first < timeline->count; first = end) {
        while (end < timeline->count && timeline->first[end] - timeline->first[first] < STRETCH_BARS) end++;
        book->stretch = (Range){first, end - first};
        TRY(run_in_parallel(gather_rows, book, (end - first + ROWS_A_TASK - 1) / ROWS_A_TASK,
                            (double)(timeline->first[end] - timeline->first[first]), error));
        seat_markets(book);
        for (uint32_t row = first; row < end; row++) size_row(book, row);
        for (uint32_t place = 0; place < book->source->markets->count; place++)
            if (book->seat_of[place] != NO_SEAT) book->by_place[place] = book->state.markets[book->seat_of[place]];
    }
    return true;
}

static bool prepare(Portfolio *book, Error *error) {
    const PortfolioSource *source = book->source;
    const Markets *markets = source->markets;
    RiskSource of_risk = {markets, source->deviations, source->period, source->sizing->factors, source->device};
    Range *ranges;
    TRY(places_by_symbol(markets->bars, markets->count, book->place_of, error) &&
        ALLOCATE(ranges, markets->count, error));
    for (uint32_t m = 0; m < markets->count; m++) {
        ranges[m] = source->series[m].bars;
        book->market_at[book->place_of[m]] = m;
    }
    bool ok = risk_history_create(&book->risk, &of_risk, ranges, error) &&
              timeline_create(&book->timeline, markets->bars, ranges, markets->count, ALIGN_BY_CLOSE, error);
    memory_free(ranges);
    book->state.groups = book->groups;
    book->state.is_calm = book->is_calm;
    return ok && member_times(&book->times, &book->timeline, markets->bars, error) &&
           ALLOCATE(book->close_counts, book->timeline.count, error) &&
           groups_of_markets(&book->calm, source->calm, markets->bars, markets->count, error);
}

bool portfolio_size(const PortfolioSource *source, Targets *const *periods, uint32_t period_count, Leeway *leeways,
                    Error *error) {
    size_t count = source->markets->count;
    PeriodCounter counter = {0};
    Portfolio book = {source, periods, period_count, .state.periods = &counter};
    bool ok = ALLOCATE(book.place_of, count, error) && ALLOCATE(book.market_at, count, error) &&
              ALLOCATE(book.by_place, count, error) && ALLOCATE(book.closes, STRETCH_BARS + count, error) &&
              ALLOCATE(book.seat_of, count, error) && ALLOCATE(book.state.markets, count, error) &&
              ALLOCATE(book.loadings, count * source->sizing->factors, error) && ALLOCATE(book.groups, count, error) &&
              ALLOCATE(book.group_numbers, count, error) && ALLOCATE(book.is_calm, count, error) &&
              ALLOCATE(book.seats, count, error) && ALLOCATE(book.signals, count, error) &&
              ALLOCATE(book.may_trade, count, error) && prepare(&book, error) && size_stretches(&book, error);
    for (uint32_t m = 0; ok && m < count; m++) leeways[m] = book.by_place[book.place_of[m]].leeway;
    void *owned[] = {book.times,         book.place_of, book.market_at,     book.by_place, book.closes,
                     book.close_counts,  book.seat_of,  book.state.markets, book.loadings, book.groups,
                     book.group_numbers, book.is_calm,  book.seats,         book.signals,  book.may_trade};
    for (size_t i = 0; i < COUNT_OF(owned); i++) memory_free(owned[i]);
    risk_history_destroy(&book.risk);
    timeline_destroy(&book.timeline);
    groups_destroy(&book.calm);
    return ok;
}
