#include "data/reader/prices.h"

#include <math.h>

#include "data/base/memory.h"

/* Placeholders lie outside these, and within them no ratio of prices can overflow. */
static const double LEAST_PRICE = 1e-18, GREATEST_PRICE = 1e18, GREATEST_VOLUME = 1e30;

/* Fewer flawed rows than this are never reason to refuse a file. */
enum { A_FEW_ROWS = 3 };

typedef struct {
    Series *series;
    ReadWarnings *warnings;
    double *open, *high, *low, *close, *volume;
    const double *adjusted; /* or NULL */
    bool has[ROLE_VOLUME + 1];
    Tally impossible, misshapen;
} Cleaning;

static size_t count_positive(const double *values, size_t count) {
    size_t positive = 0;
    for (size_t i = 0; values && i < count; i++) positive += values[i] > 0;
    return positive;
}

static void note(Cleaning *cleaning, Tally *tally, Flaw flaw, size_t row) {
    Place place = cleaning->series->place[row];
    warnings_count(cleaning->warnings, flaw, place);
    if (tally) tally_add(tally, (Tally){1, place});
}

/* Brokers leave the volume at zero and count ticks. */
static void choose_volume(Series *series) {
    Field *fields = series->fields;
    if (fields[ROLE_TICK_VOLUME].values && count_positive(fields[ROLE_VOLUME].values, series->count) == 0) {
        series_drop_field(series, ROLE_VOLUME);
        fields[ROLE_VOLUME] = fields[ROLE_TICK_VOLUME];
        fields[ROLE_TICK_VOLUME] = (Field){0};
    }
    series_drop_field(series, ROLE_TICK_VOLUME);
}

/* A price that the file lacks throughout is made from the bar's own others, never from another bar's. */
static void supply_absent_prices(const Cleaning *cleaning, size_t row) {
    if (!cleaning->has[ROLE_OPEN]) cleaning->open[row] = cleaning->close[row];
    if (!cleaning->has[ROLE_HIGH]) cleaning->high[row] = MAX(cleaning->open[row], cleaning->close[row]);
    if (!cleaning->has[ROLE_LOW]) cleaning->low[row] = MIN(cleaning->open[row], cleaning->close[row]);
}

static bool check_prices(Cleaning *cleaning, size_t row) {
    double prices[] = {cleaning->open[row], cleaning->high[row], cleaning->low[row], cleaning->close[row],
                       (cleaning->adjusted ? cleaning->adjusted : cleaning->close)[row]};
    bool missing = false, possible = true;
    for (size_t i = 0; i < COUNT_OF(prices); i++) {
        missing |= isnan(prices[i]) != 0;
        possible &= prices[i] >= LEAST_PRICE && prices[i] <= GREATEST_PRICE;
    }
    if (!possible)
        note(cleaning, missing ? NULL : &cleaning->impossible, missing ? FLAW_MISSING_PRICE : FLAW_IMPOSSIBLE_PRICE,
             row);
    return possible;
}

static void adjust(Cleaning *cleaning, size_t row) {
    if (!cleaning->adjusted || cleaning->adjusted[row] == cleaning->close[row]) return;
    note(cleaning, NULL, FLAW_ADJUSTED, row);
    /* Dividing first keeps a price that equals the close equal to it, and the four in their order. */
    double *prices[] = {cleaning->open, cleaning->high, cleaning->low, cleaning->close}, close = cleaning->close[row];
    for (size_t i = 0; i < COUNT_OF(prices); i++) prices[i][row] = prices[i][row] / close * cleaning->adjusted[row];
}

static void mend_range(Cleaning *cleaning, size_t row) {
    double high = cleaning->high[row], low = cleaning->low[row];
    double top = MAX(cleaning->open[row], cleaning->close[row]),
           bottom = MIN(cleaning->open[row], cleaning->close[row]);
    if (low <= bottom && top <= high) return;
    /* A miss in the last digits is a vendor's rounding. */
    if (low > bottom * (1 + 1e-9) || top > high * (1 + 1e-9))
        note(cleaning, &cleaning->misshapen, high < low ? FLAW_HIGH_BELOW_LOW : FLAW_OUTSIDE_RANGE, row);
    cleaning->high[row] = MAX(top, MAX(high, low));
    cleaning->low[row] = MIN(bottom, MIN(high, low));
}

static void mend_volume(Cleaning *cleaning, size_t row) {
    if (cleaning->volume[row] >= 0 && cleaning->volume[row] <= GREATEST_VOLUME) return;
    if (cleaning->has[ROLE_VOLUME]) note(cleaning, NULL, FLAW_BAD_VOLUME, row);
    cleaning->volume[row] = 0;
}

/* A bar opens nearer the last close than its close is to the last open. */
static bool open_and_close_seem_swapped(const Cleaning *cleaning) {
    double gaps = 0, spans = 0;
    for (size_t i = 1; i < cleaning->series->count; i++) {
        gaps += fabs(cleaning->open[i] - cleaning->close[i - 1]) / cleaning->close[i - 1];
        spans += fabs(cleaning->close[i] - cleaning->open[i - 1]) / cleaning->close[i - 1];
    }
    return cleaning->series->count >= 20 && gaps > 1.5 * spans;
}

/* As an adjusted close or an average price does. */
static bool volume_follows_close(const Cleaning *cleaning) {
    size_t moves = 0, followed = 0;
    for (size_t i = 1; i < cleaning->series->count; i++) {
        double move = cleaning->close[i] / cleaning->close[i - 1] - 1;
        if (move == 0 || cleaning->volume[i - 1] == 0) continue;
        moves++;
        followed += fabs(cleaning->volume[i] / cleaning->volume[i - 1] - 1 - move) < fabs(move) / 4 ||
                    (cleaning->low[i] <= cleaning->volume[i] && cleaning->volume[i] <= cleaning->high[i]);
    }
    return moves >= 10 && 4 * followed > 3 * moves;
}

static bool check_columns(const Cleaning *cleaning, size_t rows_read, Error *error) {
    const Series *series = cleaning->series;
    ReadWarnings *warnings = cleaning->warnings;
    const char *file = warnings->origins->name;
    Tally impossible = cleaning->impossible, misshapen = cleaning->misshapen;
    if (impossible.count >= A_FEW_ROWS && impossible.count > rows_read / 3)
        return FAIL_AT(warnings, impossible.first, error,
                       "%u of %zu rows have a price at or below zero, so these are not prices that can be traded; if "
                       "it is the wrong column, give `columns` (open=none leaves one out)",
                       impossible.count, rows_read);
    if (misshapen.count >= (series->by_position ? 1 : A_FEW_ROWS) &&
        misshapen.count > series->count / (series->by_position ? 4 : 2))
        return FAIL_AT(warnings, misshapen.first, error,
                       "in %u of %zu bars the high and low do not hold the other prices, so the columns are not what "
                       "they seem; name them in order, as in `columns=time,open,high,low,close,volume`",
                       misshapen.count, series->count);
    if (series->by_position && (open_and_close_seem_swapped(cleaning) || volume_follows_close(cleaning)))
        return FAIL(error,
                    "%s has no header, and its columns do not behave like open, high, low, close and volume; name them "
                    "in order, as in `columns=time,open,high,low,close,adj-close,volume`",
                    file);
    if (open_and_close_seem_swapped(cleaning))
        return warnings_add(warnings, FLAW_SWAPPED_PRICES, error,
                            "%s: the opens behave like closes, and the closes like opens; check them", file);
    int present = cleaning->has[ROLE_OPEN] + cleaning->has[ROLE_HIGH] + cleaning->has[ROLE_LOW];
    bool others_may_be_prices = series->field_count >= NUMBER_ROLE_COUNT + 3;
    if (present == 3 || series->count == 0 || (present == 0 && !others_may_be_prices)) return true;
    return warnings_add(warnings, FLAW_ABSENT_PRICES, error,
                        "%s: found no%s%s%s, so the bar's other prices stand in; `columns` can name them", file,
                        cleaning->has[ROLE_OPEN] ? "" : " open", cleaning->has[ROLE_HIGH] ? "" : " high",
                        cleaning->has[ROLE_LOW] ? "" : " low");
}

static bool choose_adjusted_close(Cleaning *cleaning, Error *error) {
    const Series *series = cleaning->series;
    const double *adjusted = series->fields[ROLE_ADJUSTED_CLOSE].values;
    size_t filled = count_positive(adjusted, series->count);
    if (filled == 0) return true;
    if (2 * filled > count_positive(cleaning->close, series->count)) cleaning->adjusted = adjusted;
    return cleaning->adjusted || warnings_add(cleaning->warnings, FLAW_BROKEN_ADJUSTED, error,
                                              "%s: the adjusted close is mostly empty, so prices are not adjusted",
                                              cleaning->warnings->origins->name);
}

bool prices_clean(Series *series, Error *error) {
    choose_volume(series);
    const Field *fields = series->fields;
    Cleaning cleaning = {.series = series,
                         .warnings = &series->warnings,
                         .open = fields[ROLE_OPEN].values,
                         .high = fields[ROLE_HIGH].values,
                         .low = fields[ROLE_LOW].values,
                         .close = fields[ROLE_CLOSE].values,
                         .volume = fields[ROLE_VOLUME].values};
    for (int role = 0; role <= ROLE_VOLUME; role++)
        for (size_t row = 0; row < series->count && !cleaning.has[role]; row++)
            cleaning.has[role] = fields[role].values[row] > 0 || fields[role].values[row] < 0;
    TRY(choose_adjusted_close(&cleaning, error));
    size_t rows_read = series->count, kept = 0;
    for (size_t row = 0; row < rows_read; row++) {
        supply_absent_prices(&cleaning, row);
        if (!check_prices(&cleaning, row)) continue;
        mend_range(&cleaning, row);
        adjust(&cleaning, row);
        mend_volume(&cleaning, row);
        series_copy_row(series, kept++, row);
    }
    series->count = kept;
    series_drop_field(series, ROLE_ADJUSTED_CLOSE);
    return check_columns(&cleaning, rows_read, error);
}
