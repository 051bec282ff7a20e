#include "app/core/verdict/shuffle.h"

#include <stdlib.h>

#include "data/base/memory.h"

static uint32_t end_of(Range range) { return range.count ? range.first + range.count : 0; }

static int compare_times(const void *left, const void *right) {
    const MovableTime *a = left, *b = right;
    return a->group != b->group ? (a->group > b->group) - (a->group < b->group)
                                : (a->place > b->place) - (a->place < b->place);
}

/* A group is a hash of what each market has at that time: no bar, a bar of one period, or a bar that must stay. */
static void group_market(Shuffler *shuffler, uint32_t m) {
    const Bars *bars = &shuffler->markets[m];
    const Range *ranges = shuffler->periods[m].bars;
    for (uint32_t bar = 1; bar < bars->count; bar++) {
        uint64_t kind = PERIOD_TEST;
        for (uint64_t period = 0; period < PERIOD_TEST; period++)
            if (bar >= ranges[period].first && bar < end_of(ranges[period])) kind = period;
        shuffler->times[shuffler->timeline.rows[m][bar]].group += random_mix(1 + (uint64_t)m * PERIOD_COUNT + kind);
    }
}

bool shuffler_create(Shuffler *shuffler, const Bars *markets, const Periods *periods, uint32_t market_count,
                     Error *error) {
    *shuffler = (Shuffler){.market_count = market_count, .markets = markets, .periods = periods};
    TRY(timeline_create(&shuffler->timeline, markets, market_count, 1, error));
    TRY(ALLOCATE(shuffler->times, shuffler->timeline.count, error));
    for (uint32_t place = 0; place < shuffler->timeline.count; place++) shuffler->times[place].place = place;
    for (uint32_t m = 0; m < market_count; m++) group_market(shuffler, m);
    qsort(shuffler->times, shuffler->timeline.count, sizeof *shuffler->times, compare_times);
    return true;
}

void shuffler_destroy(Shuffler *shuffler) {
    timeline_destroy(&shuffler->timeline);
    memory_free(shuffler->times);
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

static void copy_bar(Bars *to, uint32_t bar, const Bars *from, uint32_t source, double scale) {
    to->time[bar] = from->time[bar];
    to->open[bar] = scale * from->open[source];
    to->high[bar] = scale * from->high[source];
    to->low[bar] = scale * from->low[source];
    to->close[bar] = scale * from->close[source];
    to->volume[bar] = from->volume[source];
    for (uint32_t i = 0; i < from->extra_count; i++) to->extras[i].values[bar] = from->extras[i].values[source];
}

/* `bar_at` is room for the market's bar at each place. */
static bool shuffle_market(const Shuffler *shuffler, uint32_t m, const uint32_t *sources, uint32_t *bar_at,
                           Bars *shuffled, Error *error) {
    const Bars *bars = &shuffler->markets[m];
    Range train = shuffler->periods[m].bars[PERIOD_TRAIN], validation = shuffler->periods[m].bars[PERIOD_VALIDATION];
    uint32_t count = MAX(MAX(end_of(train), end_of(validation)), 1);
    TRY(bars_create(shuffled, bars->market, count, error));
    for (uint32_t i = 0; i < bars->extra_count; i++) TRY(bars_add_extra(shuffled, bars->extras[i].name, error));
    for (uint32_t bar = 1, place = 0; bar < count; place++)
        if (shuffler->timeline.time[place] == bars->time[bar]) bar_at[place] = bar++;
    uint32_t first_moved = MAX(train.count ? train.first : validation.count ? validation.first : 1, 1);
    for (uint32_t bar = 0; bar < first_moved; bar++) copy_bar(shuffled, bar, bars, bar, 1);
    for (uint32_t bar = first_moved, place = 0; bar < count; place++) {
        if (shuffler->timeline.time[place] != bars->time[bar]) continue;
        uint32_t source = bar_at[sources[place]];
        copy_bar(shuffled, bar, bars, source, shuffled->close[bar - 1] / bars->close[source - 1]);
        bar++;
    }
    return true;
}

bool shuffler_draw(const Shuffler *shuffler, Random random, Bars *shuffled, Error *error) {
    uint32_t *sources = NULL, *bar_at = NULL;
    bool ok = ALLOCATE(sources, shuffler->timeline.count, error) && ALLOCATE(bar_at, shuffler->timeline.count, error);
    if (ok) draw_sources(shuffler, random, sources);
    for (uint32_t m = 0; ok && m < shuffler->market_count; m++)
        ok = shuffle_market(shuffler, m, sources, bar_at, &shuffled[m], error);
    memory_free(sources);
    memory_free(bar_at);
    return ok;
}
