#include "app/core/verdict/defects.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "app/core/trading/quantile.h"
#include "app/core/verdict/correlation.h"
#include "data/base/memory.h"
#include "data/base/parallel.h"

enum { FEWEST_BARS = 30 };

/* How many standard errors a sign must be from chance. A panel has thousands of chances to show one. */
static const double BEYOND_CHANCE = 6;

static DefectSign counted(double count, double control, double fewest) {
    return (DefectSign){.found = count >= fewest && count > 3 * control + BEYOND_CHANCE * sqrt(control),
                        .figure = count};
}

/* A flat bar is what a quiet market gives, so it is no copy. */
static bool repeats(const Bars *bars, uint32_t bar, uint32_t back) {
    return bar >= back && bars->close[bar] == bars->close[bar - back] && bars->open[bar] == bars->open[bar - back] &&
           bars->high[bar] == bars->high[bar - back] && bars->low[bar] == bars->low[bar - back] &&
           bars->open[bar] != bars->close[bar];
}

static DefectSign find_copies(const Bars *bars) {
    double count = 0, control = 0;
    for (uint32_t bar = 1; bar < bars->count; bar++) {
        bool is_copy = repeats(bars, bar, 1);
        count += is_copy;
        control += !is_copy && repeats(bars, bar, 2);
    }
    return counted(count, control, fmax(10, 0.005 * bars->count));
}

static DefectSign find_averaged_opens(const Bars *bars) {
    double count = 0;
    for (uint32_t bar = 1; bar < bars->count; bar++) {
        double body = bars->close[bar - 1] - bars->open[bar - 1];
        count += fabs(bars->open[bar] - bars->open[bar - 1] - body / 2) < 0.1 * fabs(body);
    }
    return counted(count, 0, 0.5 * bars->count);
}

/* Whether the move after a close is the move before it, times `sign`. It allows for rounding, and for a line drawn
 * through the logarithms. */
static bool move_repeats(const Bars *bars, uint32_t bar, double sign) {
    if (bar == 0 || bar + 1 >= bars->count) return false;
    double before = bars->close[bar] - bars->close[bar - 1], after = bars->close[bar + 1] - bars->close[bar];
    return fabs(after - sign * before) < 0.03 * fabs(before);
}

static DefectSign find_interpolation(const Bars *bars) {
    double count = 0, control = 0;
    for (uint32_t bar = 1; bar + 1 < bars->count; bar++) {
        count += move_repeats(bars, bar, 1);
        control += move_repeats(bars, bar, -1);
    }
    return counted(count, control, fmax(20, 0.01 * bars->count));
}

static double typical_move(const Bars *bars) {
    enum { SAMPLES = 255 };
    double moves[SAMPLES];
    for (uint64_t i = 0; i < SAMPLES; i++) {
        uint64_t bar = 1 + i * (bars->count - 1) / SAMPLES;
        moves[i] = fabs(bars->close[bar] / bars->close[bar - 1] - 1);
    }
    return quantile_of(moves, SAMPLES, 0.6);
}

/* A large gap lands on an earlier close: one of the last few, or one that ended a recent session. Its control is a gap
 * of the same size the other way. */
static DefectSign find_reordering(const Bars *bars) {
    enum { RECENT = 12, SESSIONS = 8 };
    double counts[RECENT + SESSIONS] = {0}, controls[RECENT + SESSIONS] = {0}, large = typical_move(bars);
    uint32_t session_ends[SESSIONS] = {0};
    int64_t step = bars_typical_step(bars);
    for (uint32_t bar = RECENT + 2; bar < bars->count; bar++) {
        double last = bars->close[bar - 1], gap = bars->open[bar] - last;
        bool starts_session = bars->time[bar] - bars->time[bar - 1] > step + step / 2;
        for (uint32_t i = 0; fabs(gap) > large * last && i < (starts_session ? RECENT + SESSIONS : RECENT); i++) {
            double way_back = bars->close[i < RECENT ? bar - 3 - i : session_ends[i - RECENT]] - last;
            counts[i] += fabs(gap - way_back) < 0.25 * fabs(gap);
            controls[i] += fabs(gap + way_back) < 0.25 * fabs(gap);
        }
        if (!starts_session) continue;
        memmove(session_ends + 1, session_ends, (SESSIONS - 1) * sizeof *session_ends);
        session_ends[0] = bar - 1;
    }
    /* Prices that bounce come back to every earlier close alike, so the usual count is a control too. */
    double recent[RECENT];
    memcpy(recent, counts, sizeof recent);
    double usual = quantile_of(recent, RECENT, 0.5);
    DefectSign best = {0};
    for (uint32_t i = 0; i < RECENT + SESSIONS; i++) {
        DefectSign sign = counted(counts[i], controls[i], fmax(20, i < RECENT ? 2 * usual : 0));
        if (sign.found && sign.figure > best.figure) best = sign;
    }
    return best;
}

/* Room for two series of a market, each with a value for every bar. */
typedef struct {
    float *x, *y;
} Scratch;

static void fill_returns(float *returns, const double *from, const double *to, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) returns[i] = (float)(to[i] / from[i] - 1);
    centre_and_clip(returns, count);
}

static bool opens_copy_closes(const Bars *bars) {
    double count = 0;
    for (uint32_t bar = 1; bar < bars->count; bar++)
        count += fabs(bars->open[bar] - bars->close[bar - 1]) <= 1e-6 * bars->open[bar];
    return count >= 0.8 * bars->count;
}

/* Bid and ask can take a correlation down to -0.5, and averaging over a bar can take it up to 0.25. */
static void find_dependence(const Bars *bars, Scratch scratch, MarketDefects *defects) {
    uint32_t count = bars->count - 2;
    fill_returns(scratch.y, bars->close, bars->close + 1, count + 1);
    Correlation serial = correlation_of(scratch.y, scratch.y + 1, count, 1);
    defects->of[DEFECT_STALE_OPENS] = (DefectSign){
        .found = fabs(serial.value) > 0.1 && fabs(serial.z) > 3.5 && opens_copy_closes(bars), .figure = serial.value};
    if (serial.value > 0.4 && serial.z > BEYOND_CHANCE) {
        defects->of[DEFECT_SMOOTHED] = (DefectSign){.found = true, .figure = serial.value};
        return;
    }
    /* What a fill earns, against the body of the bar before it. */
    fill_returns(scratch.y, bars->open + 1, bars->open + 2, count);
    fill_returns(scratch.x, bars->open, bars->close, count);
    Correlation body = correlation_of(scratch.x, scratch.y, count, 1);
    defects->of[DEFECT_SMOOTHED] = (DefectSign){
        .found = (body.value > 0.4 || body.value < -0.6) && fabs(body.z) > BEYOND_CHANCE, .figure = body.value};
}

/* A network with a window also sees a column's changes, and with prices among its features, how it stands to them. */
typedef enum { AS_LEVEL, AS_CHANGE, OVER_PRICE, READING_COUNT } ColumnReading;

static bool read_column(const Bars *bars, const double *values, ColumnReading reading, float *x) {
    for (uint32_t bar = 0; bar < bars->count; bar++) {
        double value = reading == AS_LEVEL    ? values[bar] - values[0]
                       : reading == AS_CHANGE ? values[bar] - values[bar - (bar > 0)]
                                              : values[bar] / bars->close[bar];
        if (reading == OVER_PRICE && !(value > 0.5 && value < 2)) return false;
        x[bar] = (float)value;
    }
    centre_and_clip(x, bars->count);
    return true;
}

static bool is_read(const Bars *bars, const ExtraColumn *extra, const FeatureSet *features) {
    for (uint32_t f = 0; features && f < features->count; f++) {
        const char *name = feature_column(&features->features[f]);
        if (name && bars_find_extra(bars, name) == extra) return true;
    }
    return !features;
}

static DefectSign find_leak(const Bars *bars, const ExtraColumn *extra, Scratch scratch) {
    static const struct {
        uint32_t bars;
        double most; /* that a real signal reaches; a slow one's correlation grows with the horizon */
    } HORIZONS[] = {{1, 0.15}, {5, 0.4}, {20, 0.5}};
    for (ColumnReading reading = 0; reading < READING_COUNT; reading++) {
        if (!read_column(bars, extra->values, reading, scratch.x)) continue;
        for (size_t i = 0; i < COUNT_OF(HORIZONS); i++) {
            uint32_t horizon = HORIZONS[i].bars, count = bars->count - 1 - horizon;
            fill_returns(scratch.y, bars->open + 1, bars->open + 1 + horizon, count);
            Correlation ahead = correlation_of(scratch.x, scratch.y, count, horizon);
            if (fabs(ahead.value) > HORIZONS[i].most && fabs(ahead.z) > BEYOND_CHANCE)
                return (DefectSign){true, ahead.value, extra->name, horizon};
        }
    }
    return (DefectSign){0};
}

typedef struct {
    MarketDefects *defects;
    const Bars *markets;
    const FeatureSet *features;
} DefectSearch;

static bool check_market(void *context, size_t market, Error *error) {
    const DefectSearch *search = context;
    const Bars *bars = &search->markets[market];
    MarketDefects *defects = &search->defects[market];
    Scratch scratch;
    *defects = (MarketDefects){0};
    if (bars->count < FEWEST_BARS || bars->is_input) return true;
    TRY(ALLOCATE(scratch.x, 2 * (size_t)bars->count, error));
    scratch.y = scratch.x + bars->count;
    DefectSign reordering = {0};
#pragma omp parallel sections if (bars->count > BARS_WORTH_THREADS)
    {
        find_dependence(bars, scratch, defects);
#pragma omp section
        {
            defects->of[DEFECT_COPIED] = find_copies(bars);
            defects->of[DEFECT_AVERAGED] = find_averaged_opens(bars);
            defects->of[DEFECT_INTERPOLATED] = find_interpolation(bars);
            if (!bars_have_closes_only(bars)) reordering = find_reordering(bars);
        }
    }
    /* Each of those would also pass for the vaguer defects. */
    if (defects->of[DEFECT_COPIED].found || defects->of[DEFECT_AVERAGED].found ||
        defects->of[DEFECT_INTERPOLATED].found)
        defects->of[DEFECT_SMOOTHED].found = false;
    else
        defects->of[DEFECT_REORDERED] = reordering;
    for (uint32_t i = 0; i < bars->extra_count && !defects->of[DEFECT_LEAK].found; i++)
        if (is_read(bars, &bars->extras[i], search->features))
            defects->of[DEFECT_LEAK] = find_leak(bars, &bars->extras[i], scratch);
    memory_free(scratch.x);
    return true;
}

bool defects_find(MarketDefects *defects, const Bars *markets, uint32_t market_count, const FeatureSet *features,
                  Error *error) {
    double bars = 0;
    for (uint32_t m = 0; m < market_count; m++) bars += markets[m].count;
    return run_in_parallel(check_market, &(DefectSearch){defects, markets, features}, market_count, bars, error);
}

bool defect_is_at(Defect defect, const Bars *bars, uint32_t bar) {
    if (defect == DEFECT_COPIED) return repeats(bars, bar, 1);
    return defect != DEFECT_INTERPOLATED || move_repeats(bars, bar, 1);
}

ShortText shortened(const char *name) {
    ShortText start = {{0}};
    size_t length = strnlen(name, sizeof start.text - 1);
    while (length > 0 && (name[length] & 0xc0) == 0x80) length--;
    memcpy(start.text, name, length);
    return start;
}

const char *const DEFECT_CURES[DEFECT_COUNT] = {
    [DEFECT_COPIED] = "Drop the rows that were filled in.",
    [DEFECT_AVERAGED] = "Use the real bars.",
    [DEFECT_INTERPOLATED] = "Drop the rows that were filled in.",
    [DEFECT_REORDERED] = "Stamp each bar with its real date and time.",
    [DEFECT_SMOOTHED] = "Use prices that were traded, with no smoothing.",
    [DEFECT_LEAK] = "Move each value to the first bar at whose close it was known.",
    [DEFECT_STALE_OPENS] = "Use the real opens of something that trades, or the middle of the bid and the ask.",
};

void defect_describe(Defect defect, const DefectSign *sign, const Bars *bars, char *text, size_t size) {
    static const char *const OF_SOME_BARS[DEFECT_COUNT] = {
        [DEFECT_COPIED] = "copy the bar before, so their prices are known beforehand",
        [DEFECT_AVERAGED] = "open in the middle of the previous body, as made-up Heikin-Ashi bars do",
        [DEFECT_INTERPOLATED] = "close on a line between their neighbours, so they were made up from a later price",
        [DEFECT_REORDERED] =
            "open where an earlier bar closed, and not the one before, so they seem to be out of order",
    };
    ShortText market = shortened(bars->market);
    if (OF_SOME_BARS[defect])
        snprintf(text, size, "in %s, %s bars %s", market.text, format_count(sign->figure).text, OF_SOME_BARS[defect]);
    else if (defect == DEFECT_SMOOTHED)
        snprintf(text, size,
                 "in %s, each bar all but gives the next return (a correlation of %.2f), so the prices seem smoothed "
                 "or made up",
                 market.text, sign->figure);
    else if (defect == DEFECT_LEAK)
        snprintf(text, size,
                 "in %s, the column \"%s\" foretells the return of the next %u bar%s (a correlation of %.2f) beyond "
                 "what real signals do, so it seems to leak the future",
                 market.text, shortened(sign->column).text, sign->horizon, sign->horizon == 1 ? "" : "s", sign->figure);
    else
        snprintf(text, size,
                 "in %s, each open copies the close before and consecutive returns have a correlation of %.2f, as with "
                 "%s, so a fill at the open may be at a price that nobody could get",
                 market.text, sign->figure, sign->figure > 0 ? "stale quotes" : "the bounce between bid and ask");
}
