#include "data/timeline.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "data/base/memory.h"
#include "data/base/parallel.h"

/* Each bar has a key, and bars with equal keys share a row. */
typedef struct {
    const Bars *markets;
    const Range *ranges;
    uint32_t market_count;
    bool by_close;
    int64_t period; /* of the keys; 1 where they are the times themselves */
    size_t bar_count;
} Keying;

static Range range_of(const Bars *markets, const Range *ranges, uint32_t market) {
    return ranges ? ranges[market] : (Range){0, markets[market].count};
}

static int64_t bar_size_over(const Bars *bars, Range range) {
    return bars_typical_step(&(Bars){.count = range.count, .time = bars->time + range.first});
}

typedef struct {
    const Bars *markets;
    const Range *ranges;
    uint32_t fewest_bars; /* that tell a market's size */
    _Atomic int64_t longest;
    atomic_bool any_intraday;
} Sizes;

static bool note_size(void *context, size_t market, Error *error) {
    Sizes *sizes = context;
    Range range = range_of(sizes->markets, sizes->ranges, (uint32_t)market);
    int64_t size = bar_size_over(&sizes->markets[market], range), longest = sizes->longest;
    if (range.count >= 2 && !is_a_day_or_more(size)) sizes->any_intraday = true;
    while (range.count >= sizes->fewest_bars && size > longest &&
           !atomic_compare_exchange_weak(&sizes->longest, &longest, size))
        continue;
    return (void)error, true;
}

/* The few steps of a short range may all be weekends. */
static void find_sizes(Sizes *sizes, const Bars *markets, const Range *ranges, uint32_t market_count) {
    enum { ENOUGH_BARS = 20, WORK_A_MARKET = 200 };
    *sizes = (Sizes){markets, ranges, .longest = 1};
    for (uint32_t m = 0; m < market_count; m++)
        sizes->fewest_bars = MAX(sizes->fewest_bars, MIN(range_of(markets, ranges, m).count, ENOUGH_BARS));
    (void)!run_in_parallel(note_size, sizes, market_count, (double)market_count * WORK_A_MARKET, &(Error){0});
}

int64_t longest_bar_size(const Bars *markets, const Range *ranges, uint32_t market_count) {
    Sizes sizes;
    find_sizes(&sizes, markets, ranges, market_count);
    return sizes.longest;
}

static int64_t period_for(const Keying *keying, Alignment alignment) {
    if (alignment == ALIGN_BY_CLOSE || keying->market_count == 1) return 1;
    Sizes sizes;
    find_sizes(&sizes, keying->markets, keying->ranges, keying->market_count);
    int64_t longest = sizes.longest;
    return !sizes.any_intraday ? MICROSECONDS_A_DAY : alignment == ALIGN_BY_TIME ? 1 : MIN(longest, MICROSECONDS_A_DAY);
}

static const int64_t *times_of(const Keying *keying, uint32_t market) {
    const Bars *bars = &keying->markets[market];
    return (keying->by_close ? bars->close_time : bars->time) + range_of(keying->markets, keying->ranges, market).first;
}

/* Dividing by a constant is several times as fast. */
static int64_t start_of_period(int64_t time, int64_t period) {
    if (period == MICROSECONDS_A_DAY) return divide_down(time, MICROSECONDS_A_DAY) * period;
    return period == 1 ? time : divide_down(time, period) * period;
}

/* A market's second bar in one period keeps its own time, so that its keys rise. */
static int64_t key_after(int64_t last, int64_t time, int64_t period) {
    int64_t start = start_of_period(time, period);
    return start > last ? start : MAX(time, last + 1);
}

typedef struct {
    int64_t *values;
    size_t count;
} Keys;

static size_t merge_distinct(Keys left, Keys right, int64_t *merged) {
    size_t count = 0, i = 0, j = 0;
    while (i < left.count && j < right.count) {
        int64_t a = left.values[i], b = right.values[j];
        merged[count++] = MIN(a, b);
        i += a <= b;
        j += b <= a;
    }
    while (i < left.count) merged[count++] = left.values[i++];
    while (j < right.count) merged[count++] = right.values[j++];
    return count;
}

/* Some markets, and their distinct keys, which the caller frees. */
typedef struct {
    const Keying *keying;
    Range markets;
    Keys keys;
} KeySearch;

static bool list_keys(const Keying *keying, uint32_t market, Keys *keys, Error *error) {
    const int64_t *times = times_of(keying, market);
    keys->count = range_of(keying->markets, keying->ranges, market).count;
    TRY(ALLOCATE(keys->values, keys->count, error));
    int64_t last = INT64_MIN;
    for (size_t i = 0; i < keys->count; i++) last = keys->values[i] = key_after(last, times[i], keying->period);
    return true;
}

/* By halves, so that markets with no time in common cost no more than a sort. */
static bool find_keys(void *searches, size_t index, Error *error) {
    KeySearch *search = (KeySearch *)searches + index;
    const Keying *keying = search->keying;
    Range markets = search->markets;
    if (markets.count <= 1) return markets.count == 0 || list_keys(keying, markets.first, &search->keys, error);
    uint32_t half = markets.count / 2;
    KeySearch halves[] = {{keying, {markets.first, half}, {0}},
                          {keying, {markets.first + half, markets.count - half}, {0}}};
    bool ok = run_in_parallel(find_keys, halves, 2, (double)keying->bar_count * half / keying->market_count, error) &&
              ALLOCATE(search->keys.values, halves[0].keys.count + halves[1].keys.count, error);
    if (ok) search->keys.count = merge_distinct(halves[0].keys, halves[1].keys, search->keys.values);
    memory_free(halves[0].keys.values);
    memory_free(halves[1].keys.values);
    return ok;
}

/* Strides out from `row`, since a market's next bar is mostly in the next row or near it. */
static uint32_t find_from(Keys all, uint32_t row, int64_t key) {
    uint32_t stride = 1;
    for (; row + (size_t)stride <= all.count && all.values[row + stride - 1] < key; stride *= 2) row += stride;
    while (stride /= 2)
        if (row + (size_t)stride <= all.count && all.values[row + stride - 1] < key) row += stride;
    return row;
}

static size_t parts_for(size_t bars) {
    enum { MOST_PARTS = 64 };
    return MIN(bars / BARS_WORTH_THREADS + 1, MOST_PARTS);
}

static Range rows_of_part(size_t rows, size_t part, size_t parts) {
    return (Range){(uint32_t)(part * rows / parts), (uint32_t)((part + 1) * rows / parts - part * rows / parts)};
}

size_t timeline_part_count(const Timeline *timeline) { return parts_for(timeline->first[timeline->count]); }

Range timeline_part(const Timeline *timeline, size_t part) {
    return rows_of_part(timeline->count, part, timeline_part_count(timeline));
}

typedef struct {
    Timeline *timeline;
    const Keying *keying;
    Keys all;
    size_t parts;
} Placing;

static bool find_rows(void *context, size_t market, Error *error) {
    const Placing *placing = context;
    const Keying *keying = placing->keying;
    const int64_t *times = times_of(keying, (uint32_t)market);
    uint32_t *rows = placing->timeline->rows[market];
    uint32_t count = range_of(keying->markets, keying->ranges, (uint32_t)market).count;
    int64_t key = INT64_MIN;
    for (uint32_t i = 0, row = 0; i < count; i++, row++) {
        key = key_after(key, times[i], keying->period);
        rows[i] = row = find_from(placing->all, row, key);
    }
    return (void)error, true;
}

uint32_t bars_before_row(const uint32_t *rows, uint32_t count, uint32_t row) {
    uint32_t low = 0;
    for (uint32_t high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (rows[middle] < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* first[row + 1] counts the row's bars, then says where its next goes, and so ends as the start of the next row. */
static bool fill_rows(void *context, size_t part, Error *error) {
    const Placing *placing = context;
    const Keying *keying = placing->keying;
    Timeline *timeline = placing->timeline;
    Range own_rows = rows_of_part(timeline->count, part, placing->parts);
    uint32_t first = own_rows.first, end = first + own_rows.count;
    size_t *next = timeline->first + 1, start = 0;
    Range *own; /* each market's bars in these rows, from the first of its range */
    TRY(ALLOCATE(own, keying->market_count, error));
    for (uint32_t m = 0; m < keying->market_count; m++) {
        const uint32_t *rows = timeline->rows[m], count = range_of(keying->markets, keying->ranges, m).count;
        uint32_t i = own[m].first = bars_before_row(rows, count, first);
        for (; i < count && rows[i] < end; i++) next[rows[i]]++;
        own[m].count = i - own[m].first;
        start += own[m].first;
    }
    for (uint32_t row = first; row < end; row++) {
        size_t size = next[row];
        next[row] = start;
        start += size;
        timeline->time[row] = INT64_MAX;
        timeline->latest_start[row] = INT64_MIN;
    }
    for (uint32_t m = 0; m < keying->market_count; m++) {
        uint32_t offset = range_of(keying->markets, keying->ranges, m).first;
        const int64_t *times = times_of(keying, m), *starts = keying->markets[m].time + offset;
        for (uint32_t i = own[m].first; i < own[m].first + own[m].count; i++) {
            uint32_t row = timeline->rows[m][i];
            timeline->bars[next[row]++] = (MarketBar){m, offset + i};
            timeline->time[row] = MIN(timeline->time[row], times[i]);
            timeline->latest_start[row] = MAX(timeline->latest_start[row], starts[i]);
        }
    }
    memory_free(own);
    return true;
}

static bool place_bars(Timeline *timeline, const Keying *keying, Keys all, Error *error) {
    size_t bars = keying->bar_count;
    Placing placing = {timeline, keying, all, parts_for(bars)};
    TRY(ALLOCATE(timeline->time, all.count, error) && ALLOCATE(timeline->latest_start, all.count, error) &&
        ALLOCATE(timeline->first, all.count + 1, error) && ALLOCATE(timeline->bars, bars, error) &&
        ALLOCATE(timeline->rows, keying->market_count, error) && ALLOCATE(timeline->row_memory, bars, error));
    timeline->count = (uint32_t)all.count;
    for (uint32_t m = 0, used = 0; m < keying->market_count;
         used += range_of(keying->markets, keying->ranges, m++).count)
        timeline->rows[m] = timeline->row_memory + used;
    TRY(run_in_parallel(find_rows, &placing, keying->market_count, (double)bars, error) &&
        run_in_parallel(fill_rows, &placing, placing.parts, (double)bars, error));
    for (uint32_t row = 1; row < timeline->count; row++)
        timeline->time[row] = MAX(timeline->time[row], timeline->time[row - 1] + 1);
    return true;
}

bool timeline_create(Timeline *timeline, const Bars *markets, const Range *ranges, uint32_t market_count,
                     Alignment alignment, Error *error) {
    Keying keying = {markets, ranges, market_count, alignment == ALIGN_BY_CLOSE, 1, 0};
    keying.period = period_for(&keying, alignment);
    for (uint32_t m = 0; m < market_count; m++) keying.bar_count += range_of(markets, ranges, m).count;
    KeySearch all = {&keying, {0, market_count}, {0}};
    *timeline = (Timeline){0};
    bool ok = (keying.bar_count < INT32_MAX || FAIL(error, "the markets have over %d bars together", INT32_MAX)) &&
              find_keys(&all, 0, error) && place_bars(timeline, &keying, all.keys, error);
    memory_free(all.keys.values);
    return ok;
}

void timeline_destroy(Timeline *timeline) {
    void *owned[] = {timeline->time, timeline->latest_start, timeline->first,
                     timeline->bars, timeline->rows,         timeline->row_memory};
    for (size_t i = 0; i < COUNT_OF(owned); i++) memory_free(owned[i]);
    *timeline = (Timeline){0};
}

uint32_t timeline_find(const Timeline *timeline, int64_t time) {
    return bars_first_from(&(Bars){.count = timeline->count, .time = timeline->time}, time);
}

/* Mostly the first member that a row has is as late as any of its bars. */
bool member_times(int64_t **times, const Timeline *timeline, const Bars *markets, Error *error) {
    TRY(ALLOCATE(*times, timeline->count, error));
    for (uint32_t row = 0; row < timeline->count; row++) {
        int64_t time = INT64_MIN;
        for (const MarketBar *at = timeline_row(timeline, row);
             at < timeline_row(timeline, row + 1) && time < timeline->latest_start[row]; at++) {
            const Bars *market = &markets[at->market];
            if (market->is_input || bars_in_universe(market, at->bar)) time = MAX(time, market->time[at->bar]);
        }
        (*times)[row] = time;
    }
    return true;
}

static int compare_symbols(const void *left, const void *right) {
    return strcmp((*(const Bars *const *)left)->market, (*(const Bars *const *)right)->market);
}

bool places_by_symbol(const Bars *markets, uint32_t count, uint32_t *places, Error *error) {
    const Bars **sorted;
    TRY(ALLOCATE(sorted, count, error));
    for (uint32_t m = 0; m < count; m++) sorted[m] = &markets[m];
    qsort(sorted, count, sizeof(const Bars *), compare_symbols);
    for (uint32_t place = 0; place < count; place++) places[sorted[place] - markets] = place;
    memory_free(sorted);
    return true;
}
