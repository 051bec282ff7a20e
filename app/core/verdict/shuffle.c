#include "app/core/verdict/shuffle.h"

#include <stdlib.h>

#include "data/base/memory.h"

static uint32_t end_of(Range range) { return range.count ? range.first + range.count : 0; }

static int compare_times(const void *left, const void *right) {
    const MovableTime *a = left, *b = right;
    return a->group != b->group ? (a->group > b->group) - (a->group < b->group)
                                : (a->place > b->place) - (a->place < b->place);
}

/* PERIOD_TEST stands for any bar that is in neither of the others. */
static uint32_t period_of_bar(const Shuffler *shuffler, uint32_t m, uint32_t bar) {
    const Range *ranges = shuffler->periods[m].bars;
    for (uint32_t period = 0; period < PERIOD_TEST; period++)
        if (bar >= ranges[period].first && bar < end_of(ranges[period])) return period;
    return PERIOD_TEST;
}

/* A group is a hash of what each market has at that time: no bar, a bar of one period, or a bar that must stay. */
static void group_market(Shuffler *shuffler, uint32_t m) {
    for (uint32_t bar = 1; bar < shuffler->markets[m].count; bar++)
        shuffler->times[shuffler->timeline.rows[m][bar - 1]].group +=
            random_mix(1 + (uint64_t)m * PERIOD_COUNT + period_of_bar(shuffler, m, bar));
}

/* A stretch ends when the markets that have joined or left it number over half of its first members. */
static bool group_stretches(Shuffler *shuffler, Error *error) {
    const Timeline *timeline = &shuffler->timeline;
    struct {
        bool now, at_start;
    } * is_member;
    TRY(ALLOCATE(is_member, shuffler->market_count, error));
    for (uint32_t place = 0, first = 0, members = 0, changed = 0; place < timeline->count; place++) {
        for (uint32_t i = 0; i < timeline_row_size(timeline, place); i++) {
            MarketBar at = timeline_row(timeline, place)[i];
            bool now = bars_may_hold(&shuffler->markets[at.market], at.bar);
            changed -= is_member[at.market].now != is_member[at.market].at_start;
            changed += now != is_member[at.market].at_start;
            is_member[at.market].now = now;
        }
        if (2 * changed > members) {
            first = place;
            members = changed = 0;
            for (uint32_t m = 0; m < shuffler->market_count; m++) members += is_member[m].at_start = is_member[m].now;
        }
        shuffler->times[place].group = first;
    }
    memory_free(is_member);
    return true;
}

static Periods periods_of_input(const Bars *input, const Bars *traded, const Periods *periods, uint32_t count) {
    Periods own = {0};
    uint32_t taken = 0;
    for (int period = 0; period < PERIOD_TEST; period++) {
        int64_t first = INT64_MAX, last = INT64_MIN;
        for (uint32_t m = 0; m < count; m++) {
            Range bars = periods[m].bars[period];
            if (bars.count == 0) continue;
            first = MIN(first, traded[m].time[bars.first]);
            last = MAX(last, traded[m].time[end_of(bars) - 1]);
        }
        if (first > last) continue;
        uint32_t start = taken ? taken : bars_first_from(input, first);
        taken = MAX(bars_first_from(input, last + 1), start);
        own.bars[period] = (Range){start, taken - start};
    }
    return own;
}

static bool create_timeline(Shuffler *shuffler, Error *error) {
    Range *ranges;
    TRY(ALLOCATE(ranges, shuffler->market_count, error));
    for (uint32_t m = 0; m < shuffler->market_count; m++) ranges[m] = (Range){1, shuffler->markets[m].count - 1};
    bool ok =
        timeline_create(&shuffler->timeline, shuffler->markets, ranges, shuffler->market_count, ALIGN_BY_TIME, error);
    memory_free(ranges);
    return ok;
}

bool shuffler_create(Shuffler *shuffler, const Bars *markets, const Periods *periods, uint32_t count,
                     uint32_t input_count, Error *error) {
    *shuffler = (Shuffler){.market_count = count + input_count, .markets = markets};
    TRY(ALLOCATE(shuffler->periods, shuffler->market_count, error) && create_timeline(shuffler, error));
    for (uint32_t m = 0; m < shuffler->market_count; m++)
        shuffler->periods[m] = m < count ? periods[m] : periods_of_input(&markets[m], markets, periods, count);
    TRY(ALLOCATE(shuffler->times, shuffler->timeline.count, error) &&
        ALLOCATE(shuffler->kept, shuffler->market_count, error));
    for (uint32_t m = 0; m < shuffler->market_count; m++) {
        const Range *ranges = shuffler->periods[m].bars;
        shuffler->kept[m] = markets[m];
        shuffler->bar_count += shuffler->kept[m].count =
            MAX(MAX(end_of(ranges[PERIOD_TRAIN]), end_of(ranges[PERIOD_VALIDATION])), 1);
    }
    for (uint32_t place = 0; place < shuffler->timeline.count; place++) shuffler->times[place].place = place;
    if (markets->in_universe) return group_stretches(shuffler, error);
    for (uint32_t m = 0; m < shuffler->market_count; m++) group_market(shuffler, m);
    qsort(shuffler->times, shuffler->timeline.count, sizeof *shuffler->times, compare_times);
    return true;
}

void shuffler_destroy(Shuffler *shuffler) {
    timeline_destroy(&shuffler->timeline);
    memory_free(shuffler->times);
    memory_free(shuffler->kept);
    memory_free(shuffler->periods);
    *shuffler = (Shuffler){0};
}

/* Fisher and Yates's shuffle, within each group. */
static void draw_sources(const Shuffler *shuffler, Random random, uint32_t *sources) {
    const MovableTime *times = shuffler->times;
    for (uint32_t i = 0, first = 0; i < shuffler->timeline.count; i++) {
        if (times[i].group != times[first].group) first = i;
        uint32_t other = times[first + random_below(&random, i - first + 1)].place;
        sources[times[i].place] = sources[other];
        sources[other] = times[i].place;
    }
}

static void copy_bar(Bars *to, uint32_t bar, const Bars *from, uint32_t source, double scale, BarOrigins origins) {
    if (origins.sources) origins.sources[bar] = source, origins.scales[bar] = scale;
    to->time[bar] = from->time[bar];
    to->close_time[bar] = from->close_time[bar];
    to->open[bar] = scale * from->open[source];
    to->high[bar] = scale * from->high[source];
    to->low[bar] = scale * from->low[source];
    to->close[bar] = scale * from->close[source];
    to->volume[bar] = from->volume[source];
    if (from->spread) to->spread[bar] = scale * from->spread[source];
    if (from->funding) to->funding[bar] = from->funding[source];
    if (from->in_universe) to->in_universe[bar] = from->in_universe[bar];
    for (uint32_t i = 0; i < from->extra_count; i++) to->extras[i].values[bar] = from->extras[i].values[source];
}

static bool create_like(Bars *shuffled, const Bars *bars, uint32_t count, Error *error) {
    TRY(bars_create(shuffled, bars->market, count, error));
    for (uint32_t i = 0; i < bars->extra_count; i++) TRY(bars_add_extra(shuffled, bars->extras[i].name, error));
    shuffled->is_input = bars->is_input;
    shuffled->is_benchmark = bars->is_benchmark;
    shuffled->prices_are_mids = bars->prices_are_mids;
    shuffled->spread_is_in_prices = bars->spread_is_in_prices;
    shuffled->stamps_are_ends = bars->stamps_are_ends;
    return (!bars->spread || ALLOCATE(shuffled->spread, count, error)) &&
           (!bars->funding || ALLOCATE(shuffled->funding, count, error)) &&
           (!bars->in_universe || ALLOCATE(shuffled->in_universe, count, error));
}

static bool may_change_places(const Shuffler *shuffler, uint32_t m, uint32_t bar, uint32_t other) {
    const Bars *bars = &shuffler->markets[m];
    return period_of_bar(shuffler, m, bar) == period_of_bar(shuffler, m, other) &&
           bars_may_hold(bars, bar) == bars_may_hold(bars, other);
}

/* `bar_at` is room for the market's bar at each place. It is all zero before and after. */
static bool shuffle_market(const Shuffler *shuffler, uint32_t m, const uint32_t *sources, uint32_t *bar_at,
                           Bars *shuffled, BarOrigins origins, Error *error) {
    const Bars *bars = &shuffler->markets[m];
    Range train = shuffler->periods[m].bars[PERIOD_TRAIN], validation = shuffler->periods[m].bars[PERIOD_VALIDATION];
    uint32_t count = shuffler->kept[m].count;
    const uint32_t *rows = shuffler->timeline.rows[m];
    TRY(create_like(shuffled, bars, count, error));
    uint32_t first_moved = MAX(train.count ? train.first : validation.count ? validation.first : 1, 1);
    for (uint32_t bar = 0; bar < first_moved; bar++) copy_bar(shuffled, bar, bars, bar, 1, origins);
    for (uint32_t bar = first_moved; bar < count; bar++) bar_at[rows[bar - 1]] = bar;
    for (uint32_t bar = first_moved; bar < count; bar++) {
        uint32_t place = sources[rows[bar - 1]];
        while (!bar_at[place] || !may_change_places(shuffler, m, bar, bar_at[place])) place = sources[place];
        uint32_t source = bar_at[place];
        copy_bar(shuffled, bar, bars, source, shuffled->close[bar - 1] / bars->close[source - 1], origins);
    }
    for (uint32_t bar = first_moved; bar < count; bar++) bar_at[rows[bar - 1]] = 0;
    return true;
}

bool shuffler_draw(const Shuffler *shuffler, Random random, Bars *shuffled, BarOrigins origins, Error *error) {
    uint32_t *sources = NULL, *bar_at = NULL;
    bool ok = ALLOCATE(sources, shuffler->timeline.count, error) && ALLOCATE(bar_at, shuffler->timeline.count, error);
    if (ok) draw_sources(shuffler, random, sources);
    for (uint32_t m = 0; ok && m < shuffler->market_count; m++) {
        ok = shuffle_market(shuffler, m, sources, bar_at, &shuffled[m], origins, error);
        if (origins.sources)
            origins = (BarOrigins){origins.sources + shuffled[m].count, origins.scales + shuffled[m].count};
    }
    memory_free(sources);
    memory_free(bar_at);
    return ok;
}
