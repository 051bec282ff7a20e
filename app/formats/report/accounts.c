#include "app/formats/report/accounts.h"

#include <math.h>

#include "app/core/trading/ledger.h"
#include "app/formats/report/chart.h"
#include "data/base/memory.h"
#include "data/times.h"
#include "storage/series.h"
#include "storage/validations.h"

enum { TIME, EQUITY, DRAWDOWN, POSITION, HELD_EQUITY, HELD_DRAWDOWN, CLOSE, WIDTH };

/* A row takes about 70 bytes. The first account has half of these where there are others. */
enum { ALL_ROWS = 30000, WALK_ROWS = 6000 };

typedef struct {
    Database *database;
    int64_t champion_id;
    const StoredMarkets *stored;
    Rules holding_rules;
} Source;

static bool add_point(void *chart, const char *time, double log_equity, double position, Error *error) {
    double row[WIDTH] = {[EQUITY] = isnan(log_equity) ? -INFINITY : log_equity, [POSITION] = position, [CLOSE] = NAN};
    return read_milliseconds(time, &row[TIME], error) && chart_add(chart, row, error);
}

static double in_millionths(double value) { return round(value * 1e6) / 1e6; }

/* Fills the column after one of log equity, and rounds both. */
static void add_drawdown(const Chart *chart, size_t column) {
    double peak = 0;
    for (size_t i = 0; i < chart->count; i++) {
        double *equity = &chart_row(chart, i)[column];
        peak = fmax(peak, *equity);
        equity[1] = in_millionths(expm1(*equity - peak));
        equity[0] = in_millionths(*equity);
    }
}

static int month_of(const Chart *chart, size_t index) {
    Date date = date_from_days((int64_t)floor(chart_row(chart, index)[TIME] / 86400e3));
    return date.year * 12 + date.month - 1;
}

static void put_months(Json *json, const Chart *chart) {
    double before = 0;
    json_begin_array(json, "months");
    for (size_t i = 1; i < chart->count && isfinite(before); i++) {
        if (i + 1 < chart->count && month_of(chart, i + 1) == month_of(chart, i)) continue;
        json_begin_array(json, NULL);
        json_put_integer(json, NULL, month_of(chart, i));
        put_rounded(json, in_millionths(chart_row(chart, i)[EQUITY] - before));
        json_end_array(json);
        before = chart_row(chart, i)[EQUITY];
    }
    json_end_array(json);
}

/* The database has buy-and-hold's figures but not its curve. */
static bool hold_market(const Source *source, uint32_t market, Period period, Ledger *ledger, Error *error) {
    Range range = source->stored->periods[market].bars[period];
    double *targets;
    TRY(ALLOCATE(targets, range.count, error));
    for (uint32_t i = 0; i < range.count; i++) targets[i] = 1;
    bool ok = ledger_run(ledger, &source->stored->markets[market], range, targets, &source->holding_rules, error);
    memory_free(targets);
    return ok;
}

static bool hold(const Source *source, Range markets, Period period, Curve *curve, Error *error) {
    Ledger *ledgers = NULL;
    const Curve **curves = NULL;
    bool ok = ALLOCATE(ledgers, markets.count, error) && ALLOCATE(curves, markets.count, error);
    for (uint32_t i = 0; ok && i < markets.count; i++) {
        ok = hold_market(source, markets.first + i, period, &ledgers[i], error);
        curves[i] = &ledgers[i].curve;
    }
    ok = ok && curve_combine(curve, curves, markets.count, error);
    for (uint32_t i = 0; ledgers && i < markets.count; i++) ledger_destroy(&ledgers[i]);
    memory_free(ledgers);
    memory_free(curves);
    return ok;
}

static bool add_market(const Source *source, int32_t market, Period period, const Chart *chart, Error *error) {
    const StoredMarkets *stored = source->stored;
    Curve held = {0};
    bool ok =
        hold(source, market == PORTFOLIO ? (Range){0, stored->count} : (Range){(uint32_t)market, 1}, period, &held,
             error) &&
        (held.count == chart->count || FAIL(error, "the database is damaged: its equity does not match its bars"));
    for (size_t i = 0; ok && i < chart->count; i++) {
        double *row = chart_row(chart, i);
        row[HELD_EQUITY] = equity_log(held.equity[i]);
        row[POSITION] = round(row[POSITION] * 100) / 100;
        if (market != PORTFOLIO)
            row[CLOSE] = stored->markets[market].close[stored->periods[market].bars[period].first + i];
    }
    curve_destroy(&held);
    return ok;
}

static bool put_period(Json *json, const Source *source, int32_t market, Period period, size_t most, Error *error) {
    Chart chart = {.width = WIDTH};
    bool ok = database_load_equity(source->database, (ResultKey){source->champion_id, market, period}, add_point,
                                   &chart, error) &&
              (chart.count == 0 || add_market(source, market, period, &chart, error));
    if (ok && chart.count > 0) {
        json_begin_object(json, NULL);
        json_put_text(json, "period", PERIOD_NAMES[period]);
        json_put_integer(json, "bars", (int64_t)chart.count);
        put_months(json, &chart);
        add_drawdown(&chart, EQUITY);
        add_drawdown(&chart, HELD_EQUITY);
        chart_put_json(json, "rows", &chart, most);
        json_end_object(json);
    }
    chart_destroy(&chart);
    return ok;
}

bool accounts_put_json(Json *json, const char *key, Database *database, int64_t champion_id,
                       const StoredMarkets *stored, const Rules *rules, Error *error) {
    Source source = {database, champion_id, stored, *rules};
    source.holding_rules.stop_loss = source.holding_rules.take_profit = 0;
    json_begin_array(json, key);
    for (int32_t market = stored->count > 1 ? PORTFOLIO : 0; market < (int32_t)stored->count; market++) {
        size_t rows = stored->count == 1 ? ALL_ROWS : ALL_ROWS / 2 / (market == PORTFOLIO ? 1 : stored->count);
        json_begin_object(json, NULL);
        json_put_text(json, "market", market == PORTFOLIO ? NULL : stored->markets[market].market);
        json_begin_array(json, "periods");
        for (Period period = 0; period < PERIOD_COUNT; period++)
            TRY(put_period(json, &source, market, period, rows / PERIOD_COUNT, error));
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
    return true;
}

bool walk_curve_put_json(Json *json, const char *key, Database *database, int64_t walk_id, Error *error) {
    Chart chart = {.width = POSITION + 1};
    ResultKey joined = {joined_network_id(walk_id), PORTFOLIO, PERIOD_TEST};
    bool ok = database_load_equity(database, joined, add_point, &chart, error);
    add_drawdown(&chart, EQUITY);
    chart_put_json(json, key, &chart, WALK_ROWS);
    chart_destroy(&chart);
    return ok;
}
