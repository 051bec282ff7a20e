#include "app/core/verdict/timing.h"

#include <math.h>

#include "app/core/verdict/sharpe.h"
#include "data/base/memory.h"

/* A tile of returns stays in the cache while a batch of shifts passes over it. */
enum { TILE = 1024, BATCH = 64, FEWEST_SAMPLED = 999 };

/* Shifts times bars: about a second of one core. */
static const double USUAL_WORK = 2e9;

/* Statistics that differ by less are equal but for rounding. */
static const double TIE = 1e-4;

/* Every market on the times of the whole, less its means. A row ends with a tile more: zeros for the returns, and its
 * own start again for the positions. */
typedef struct {
    uint32_t market_count, count;
    size_t stride;
    float *positions, *returns; /* [market_count][stride] */
} Series;

/* A stop inside a bar depends on that bar's return, so the bar counts as held: dropping it would hide the loss. */
static bool left_at_open(const Trade *trade, const Bars *bars, const Rules *rules) {
    double fill = bars->open[trade->exit_bar] * (1 - copysign(rules->costs.slippage, trade->position));
    bool stopped = trade->exit_reason == EXIT_STOP_LOSS || trade->exit_reason == EXIT_TAKE_PROFIT;
    return trade->exit_reason == EXIT_SIGNAL || (stopped && trade->exit_price == fill);
}

/* The position just after each open. */
static void fill_held(const MarketReplay *market, const Rules *rules, double *held) {
    for (uint32_t i = 0; i < market->range.count; i++) held[i] = 0;
    for (size_t i = 0; i < market->ledger.trade_count; i++) {
        const Trade *trade = &market->ledger.trades[i];
        uint32_t end = trade->exit_bar + !left_at_open(trade, market->bars, rules);
        for (uint32_t bar = trade->entry_bar; bar < end; bar++) held[bar - market->range.first] = trade->position;
    }
}

static double open_to_open(const MarketReplay *market, uint32_t index) {
    const Bars *bars = market->bars;
    uint32_t bar = market->range.first + index;
    return (index + 1 < market->range.count ? bars->open[bar + 1] : bars->close[bar]) / bars->open[bar] - 1;
}

/* At a time when the market has no bar, its position stays and earns nothing. */
static void fill_row(const MarketReplay *market, const double *held, const Curve *whole, float *positions,
                     float *returns) {
    uint32_t count = market->range.count;
    double position_sum = 0, return_sum = 0;
    for (uint32_t i = 0; i < count; i++) {
        position_sum += held[i];
        return_sum += open_to_open(market, i);
    }
    for (uint32_t t = 0, passed = 0; passed < count; t++) {
        if (whole->time[t] == market->ledger.curve.time[passed])
            returns[t] = (float)(open_to_open(market, passed++) - return_sum / count);
        if (passed > 0) positions[t] = (float)(held[passed - 1] - position_sum / count);
    }
    for (size_t t = 0; t < TILE; t++) positions[whole->count + t] = positions[t];
}

static bool series_create(Series *series, const Replay *replay, const Rules *rules, Error *error) {
    const Curve *whole = replay_curve(replay);
    size_t stride = (size_t)whole->count + TILE;
    double *held;
    *series = (Series){replay->market_count, whole->count, stride, NULL, NULL};
    TRY(ALLOCATE(series->positions, stride * replay->market_count, error) &&
        ALLOCATE(series->returns, stride * replay->market_count, error) && ALLOCATE(held, whole->count, error));
    for (uint32_t m = 0; m < replay->market_count; m++) {
        fill_held(&replay->markets[m], rules, held);
        fill_row(&replay->markets[m], held, whole, series->positions + m * stride, series->returns + m * stride);
    }
    memory_free(held);
    return true;
}

typedef struct {
    double sum, squares;
} Gains;

/* The returns from `first` on meet the positions of `shift` bars later. */
static void add_tile(const Series *series, size_t first, uint32_t shift, Gains *gains) {
    float products[TILE] = {0}, sum = 0, squares = 0;
    for (uint32_t m = 0; m < series->market_count; m++) {
        const float *positions = series->positions + m * series->stride + (first + shift) % series->count;
        const float *returns = series->returns + m * series->stride + first;
#pragma omp simd
        for (size_t i = 0; i < TILE; i++) products[i] += positions[i] * returns[i];
    }
#pragma omp simd reduction(+ : sum, squares) simdlen(16)
    for (size_t i = 0; i < TILE; i++) {
        sum += products[i];
        squares += products[i] * products[i];
    }
    gains->sum += sum;
    gains->squares += squares;
}

static void score_shifts(const Series *series, const uint32_t *shifts, uint32_t count, double *statistics) {
    Gains gains[BATCH] = {{0, 0}};
    for (size_t first = 0; first < series->count; first += TILE)
        for (uint32_t i = 0; i < count; i++) add_tile(series, first, shifts[i], &gains[i]);
    for (uint32_t i = 0; i < count; i++)
        statistics[i] = gains[i].squares > 0 ? gains[i].sum / sqrt(gains[i].squares) : 0;
}

static uint32_t count_as_good(const Series *series, const uint32_t *shifts, uint32_t count, double statistic) {
    uint32_t as_good = 0;
#pragma omp parallel for reduction(+ : as_good) schedule(dynamic) if (series->count > 10000)
    for (uint32_t first = 0; first < count; first += BATCH) {
        double statistics[BATCH];
        uint32_t size = MIN(BATCH, count - first);
        score_shifts(series, shifts + first, size, statistics);
        for (uint32_t i = 0; i < size; i++) as_good += !(statistics[i] < statistic - TIE);
    }
    return as_good;
}

/* Draws `count` different shifts from `allowed`, in order. */
static void draw_shifts(Range allowed, uint32_t count, Random random, uint32_t *shifts) {
    for (uint32_t i = 0, drawn = 0; drawn < count; i++)
        if (random_below(&random, allowed.count - i) < count - drawn) shifts[drawn++] = allowed.first + i;
}

static bool rank_among_shifts(const Series *series, uint32_t memory, double level, Random random, Timing *timing,
                              Error *error) {
    uint32_t seeing = MIN(memory, series->count / 10), *shifts;
    Range allowed = {seeing + 1, series->count - seeing - 1};
    double affordable = USUAL_WORK / series->count / series->market_count;
    timing->shifts = (uint32_t)fmin(allowed.count, fmax(fmax(affordable, FEWEST_SAMPLED), 2 / level));
    TRY(ALLOCATE(shifts, timing->shifts, error));
    draw_shifts(allowed, timing->shifts, random, shifts);
    score_shifts(series, &(uint32_t){0}, 1, &timing->statistic);
    double rank = 1 + count_as_good(series, shifts, timing->shifts, timing->statistic);
    /* Neighbouring shifts of slow positions are alike, so the very best ranks come a little too easily. */
    timing->p_value = fmax(rank / (timing->shifts + 1.0), normal_tail(timing->statistic));
    memory_free(shifts);
    return true;
}

bool timing_test(const Replay *replay, const Rules *rules, uint32_t memory, double level, Random random, Timing *timing,
                 Error *error) {
    Series series;
    bool ok = series_create(&series, replay, rules, error) &&
              rank_among_shifts(&series, memory, level, random, timing, error);
    memory_free(series.positions);
    memory_free(series.returns);
    return ok;
}
