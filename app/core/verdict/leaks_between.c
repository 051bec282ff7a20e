/* A few markets are tried in all pairs. Among many, each is tried against their mean, against the inputs and some
 * others, and against the one whose ups and downs most often match its own next ones, which a hash table finds. */
#include "app/core/verdict/leaks_between.h"

#include <stdlib.h>
#include <string.h>

#include "data/base/parallel.h"
#include "data/timeline.h"

enum { FEWEST_BARS = 50, MOST_CASES = 1024, MOST_PAIRS = 1024, MOST_INPUTS = 16, FEWEST_FOR_A_MEAN = 8 };
enum { BANDS = 256, BAND_ROWS = 12, NO_PATTERN = 1 << BAND_ROWS };

/* Shares follow their mean less closely than a twin, so one on another clock shows less. */
static const double MOST_REAL_FOR_THE_MEAN = 0.35;

/* Clocks differ by up to half a day. */
static const int64_t LONGEST_SHIFT = 16 * MICROSECONDS_AN_HOUR;

/* The ups and downs of some rows, as bits: of the returns up to each close, and of those from the open after it. */
typedef struct {
    uint16_t past[BANDS], ahead[BANDS];
} Patterns;

typedef struct {
    Leaks *leaks;
    const Bars *markets;
    uint32_t count, input_count;
    int64_t since;
    Timeline timeline;
    /* The markets' mean. As a clue, a row is known when its last bar closes; as what is foretold, at its first. */
    Bars mean_as_clue, mean_as_foretold;
    Patterns *patterns; /* [count] */
    uint32_t *matches;  /* [count][BANDS]: a market with the same pattern, plus one; or zero */
} PairSearch;

/* The last bar that had closed by a time, or the first. `guess` is mostly right. */
static uint32_t closed_by(const Bars *bars, int64_t time, uint32_t guess) {
    if (guess + 1 < bars->count && bars->close_time[guess] <= time && bars->close_time[guess + 1] > time) return guess;
    if (time < bars->close_time[0] || time >= bars->close_time[bars->count - 1])
        return time < bars->close_time[0] ? 0 : bars->count - 1;
    return bars_first_from(&(Bars){.count = bars->count, .time = bars->close_time}, time + 1) - 1;
}

static void clip_to_usual_size(float *values, uint32_t count, bool centres) {
    float mean = 0, sizes = 0, known = 0;
    for (uint32_t i = 0; centres && i < count; i++) mean += values[i] / (float)count;
    for (uint32_t i = 0; i < count; i++) sizes += fabsf(values[i] - mean), known += (float)(values[i] != 0);
    float scale = sizes > 0 ? known / sizes : 0;
    for (uint32_t i = 0; i < count; i++) values[i] = clipped((values[i] - mean) * scale, 4);
}

/* A market's returns over `span` bars, after bars spread through its history. They do not overlap. */
typedef struct {
    const Bars *bars;
    Eras eras;
    uint32_t span, count, at[MOST_CASES];
    float ahead[MOST_CASES];
} Cases;

static bool pick_cases(Cases *cases, Range range) {
    const Bars *bars = cases->bars;
    uint32_t span = cases->span, usable = range.count > 2 * span ? range.count - 2 * span : 0;
    cases->count = MIN(usable / span, MOST_CASES);
    for (uint32_t i = 0; i < cases->count; i++) {
        uint32_t bar = cases->at[i] = range.first + span + (uint32_t)((uint64_t)i * usable / cases->count);
        cases->ahead[i] =
            bars_in_universe(bars, bar) ? (float)(bars->open[bar + 1 + span] / bars->open[bar + 1] - 1) : 0;
    }
    clip_to_usual_size(cases->ahead, cases->count, true);
    return cases->count >= FEWEST_BARS / 2;
}

/* The clue is the leader's return over as long a time, so a shift of nearly the span shows as well as the span itself.
 */
static void try_leader(const Cases *cases, const Bars *leader, double most_real, Leaks *leaks) {
    const Bars *bars = cases->bars;
    float clues[MOST_CASES];
    Foresight sums[ERAS] = {{0}};
    if (leader == bars || leader->count < FEWEST_BARS) return;
    for (uint32_t i = 0, end = 0, last = 0; i < cases->count; last = cases->at[i++]) {
        uint32_t bar = cases->at[i];
        end = closed_by(leader, bars->close_time[bar], end + bar - last);
        uint32_t start = closed_by(leader, bars->close_time[bar - cases->span], end - MIN(end, cases->span));
        clues[i] = bars_in_universe(bars, bar) ? (float)(leader->close[end] / leader->close[start] - 1) : 0;
    }
    clip_to_usual_size(clues, cases->count, false);
    for (uint32_t i = 0, era = 0; i < cases->count; i++) {
        while (bars->time[cases->at[i]] >= cases->eras.starts[era + 1]) era++;
        foresight_add(&sums[era], clues[i], cases->ahead[i]);
    }
    Leak leak = {.clue = CLUE_MARKET, .name = leader->market, .horizon = cases->span};
    if (eras_show_leak(&cases->eras, sums, most_real, &leak)) leaks_add(leaks, leak);
}

static int compare_matches(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* The market that matched most often, or this one. */
static uint32_t likeliest_leader(const PairSearch *search, uint32_t market) {
    uint32_t *matches = search->matches + (size_t)market * BANDS, best = market, most = 1;
    qsort(matches, BANDS, sizeof *matches, compare_matches);
    for (uint32_t i = 1, run = 1; i < BANDS; i++) {
        run = matches[i] && matches[i] == matches[i - 1] ? run + 1 : 1;
        if (run > most) most = run, best = matches[i] - 1;
    }
    return best;
}

static void try_leaders(const PairSearch *search, const Cases *cases, uint32_t market) {
    Leaks *leaks = &search->leaks[market];
    uint32_t others = MIN(search->count, MOST_PAIRS / search->count);
    for (uint32_t i = 0; i < others; i++)
        try_leader(cases, &search->markets[i * search->count / others], MOST_REAL_FORESIGHT, leaks);
    for (uint32_t i = 0; i < MIN(search->input_count, MAX(others, MOST_INPUTS)); i++)
        try_leader(cases, &search->markets[search->count + i], MOST_REAL_FORESIGHT, leaks);
    try_leader(cases, &search->mean_as_clue, MOST_REAL_FOR_THE_MEAN, leaks);
    if (search->matches && cases->span == 1)
        try_leader(cases, &search->markets[likeliest_leader(search, market)], MOST_REAL_FORESIGHT, leaks);
}

typedef struct {
    const PairSearch *search;
    const Cases *cases;
    Leaks *found; /* [count] */
} MeanSearch;

static bool try_on_mean(void *context, size_t m, Error *error) {
    const MeanSearch *work = context;
    try_leader(work->cases, &work->search->markets[m], MOST_REAL_FORESIGHT, &work->found[m]);
    return (void)error, true;
}

static bool try_leaders_of_mean(const PairSearch *search, const Cases *cases, Error *error) {
    MeanSearch work = {search, cases, NULL};
    bool ok = ALLOCATE(work.found, search->count, error) &&
              run_in_parallel(try_on_mean, &work, search->count, (double)search->count * cases->count, error);
    for (uint32_t m = 0; ok && m < search->count; m++)
        if (work.found[m].count) leaks_add(&search->leaks[search->count], *work.found[m].of);
    memory_free(work.found);
    return ok;
}

/* The mean comes first, since it takes the longest. The spans are Fibonacci's numbers. */
static bool try_market(void *context, size_t index, Error *error) {
    const PairSearch *search = context;
    Cases cases = {.bars = index ? &search->markets[index - 1] : &search->mean_as_foretold, .span = 1};
    Range range = range_with_clues(cases.bars);
    if (range.count < FEWEST_BARS) return true;
    cases.eras = eras_of(cases.bars, range, search->since, search->count);
    int64_t longest = MAX(LONGEST_SHIFT / MAX(bars_typical_step(cases.bars), 1), 3);
    for (uint32_t before = 1; cases.span <= longest && pick_cases(&cases, range);) {
        if (index)
            try_leaders(search, &cases, (uint32_t)index - 1);
        else
            TRY(try_leaders_of_mean(search, &cases, error));
        cases.span += before;
        before = cases.span - before;
    }
    return true;
}

/* The mean's columns first hold each row's sums of returns, and its volume their number. */
static bool sum_rows(void *context, size_t part, Error *error) {
    static const float WILD = 0.5F;
    const PairSearch *search = context;
    const Timeline *timeline = &search->timeline;
    const Bars *mean = &search->mean_as_clue;
    int64_t *first_close = search->mean_as_foretold.close_time;
    Range rows = timeline_part(timeline, part);
    for (uint32_t row = rows.first; row < rows.first + rows.count; row++) {
        first_close[row] = INT64_MAX, mean->close_time[row] = INT64_MIN;
        for (const MarketBar *at = timeline_row(timeline, row); at < timeline_row(timeline, row + 1); at++) {
            const Bars *bars = &search->markets[at->market];
            uint32_t bar = at->bar;
            mean->close_time[row] = MAX(mean->close_time[row], bars->close_time[bar]);
            first_close[row] = MIN(first_close[row], bars->close_time[bar]);
            if (bar == 0 || !bars_may_hold(bars, bar)) continue;
            mean->close[row] += clipped((float)(bars->close[bar] / bars->close[bar - 1] - 1), WILD);
            mean->volume[row]++;
            /* A return across rows that the market missed began before the row that would foretell it. */
            if (timeline->rows[at->market][bar - 1] + 1 == row)
                mean->open[row] += clipped((float)(bars->open[bar] / bars->open[bar - 1] - 1), WILD);
        }
    }
    return (void)error, true;
}

static bool find_mean(PairSearch *search, Error *error) {
    Bars *mean = &search->mean_as_clue;
    uint32_t rows = search->timeline.count;
    int64_t *first_close;
    TRY(bars_create(mean, "", rows, error) && ALLOCATE(first_close, rows, error));
    memory_free(mean->market);
    mean->market = NULL;
    search->mean_as_foretold = *mean;
    search->mean_as_foretold.close_time = first_close;
    TRY(run_in_parallel(sum_rows, search, timeline_part_count(&search->timeline), MANY_BARS, error));
    for (uint32_t row = 0; row < rows; row++) {
        double share = mean->volume[row] >= FEWEST_FOR_A_MEAN ? 1 / mean->volume[row] : 0;
        mean->time[row] = search->timeline.time[row];
        mean->open[row] = (row ? mean->open[row - 1] : 1) * (1 + share * mean->open[row]);
        mean->close[row] = (row ? mean->close[row - 1] : 1) * (1 + share * mean->close[row]);
        if (row) mean->close_time[row] = MAX(mean->close_time[row], mean->close_time[row - 1]);
    }
    return true;
}

static uint32_t band_count(const PairSearch *search) { return MIN(search->timeline.count / BAND_ROWS, BANDS); }

/* A pattern and its opposite are one, since a pair may move against each other. */
static uint16_t either_way(unsigned bits) { return (uint16_t)(bits & 1 ? bits ^ (NO_PATTERN - 1) : bits); }

static bool find_patterns(void *context, size_t market, Error *error) {
    const PairSearch *search = context;
    const Bars *bars = &search->markets[market];
    const uint32_t *rows = search->timeline.rows[market];
    Patterns *patterns = &search->patterns[market];
    for (uint32_t band = 0, bar = 1; band < band_count(search); band++) {
        uint32_t first = (uint32_t)((uint64_t)band * search->timeline.count / band_count(search));
        unsigned past = 0, ahead = 0;
        while (bar < bars->count && rows[bar] < first) bar++;
        bool is_whole = bar + BAND_ROWS + 1 < bars->count && rows[bar + BAND_ROWS - 1] == first + BAND_ROWS - 1;
        for (uint32_t t = bar; is_whole && t < bar + BAND_ROWS; t++) {
            past = past << 1 | (bars->close[t] > bars->close[t - 1]);
            ahead = ahead << 1 | (bars->open[t + 2] > bars->open[t + 1]);
        }
        patterns->past[band] = past ? either_way(past) : NO_PATTERN;
        patterns->ahead[band] = ahead ? either_way(ahead) : NO_PATTERN;
    }
    return (void)error, true;
}

/* Two markets with a correlation of 0.8 share one band in 16. Any other two share one in 2,000. */
static bool find_matches(PairSearch *search, double bars, Error *error) {
    TRY(ALLOCATE(search->patterns, search->count, error) &&
        ALLOCATE(search->matches, (size_t)search->count * BANDS, error) &&
        run_in_parallel(find_patterns, search, search->count, bars, error));
    for (uint32_t band = 0; band < band_count(search); band++) {
        uint32_t owners[NO_PATTERN + 1] = {0};
        /* The last to claim a pattern keeps it, so each band starts at another market. */
        for (uint64_t i = 0; i < search->count; i++) {
            uint32_t m = (uint32_t)((i + (uint64_t)band * search->count / band_count(search)) % search->count);
            owners[search->patterns[m].past[band]] = m + 1;
        }
        owners[NO_PATTERN] = 0;
        for (size_t m = 0; m < search->count; m++)
            search->matches[m * BANDS + band] = owners[search->patterns[m].ahead[band]];
    }
    return true;
}

bool leaks_find_between(Leaks *leaks, const Bars *markets, uint32_t count, uint32_t input_count, int64_t since,
                        Error *error) {
    PairSearch search = {
        .leaks = leaks, .markets = markets, .count = count, .input_count = input_count, .since = since};
    double bars = 0;
    if (count + input_count < 2) return true;
    for (uint32_t m = 0; m < count; m++) bars += markets[m].count;
    bool ok =
        count < FEWEST_FOR_A_MEAN ||
        (timeline_create(&search.timeline, markets, NULL, count, ALIGN_BY_PERIOD, error) && find_mean(&search, error));
    ok = ok && ((double)count * count <= MOST_PAIRS || find_matches(&search, bars, error)) &&
         run_in_parallel(try_market, &search, (size_t)count + 1, bars, error);
    timeline_destroy(&search.timeline);
    bars_destroy(&search.mean_as_clue);
    memory_free(search.mean_as_foretold.close_time);
    memory_free(search.patterns);
    memory_free(search.matches);
    return ok;
}
