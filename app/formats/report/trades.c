#include "app/formats/report/trades.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "app/core/trading/ledger.h"
#include "app/formats/report/chart.h"
#include "data/base/memory.h"
#include "data/periods.h"
#include "storage/series.h"

enum { MARKET, PERIOD, SIDE, ENTRY_TIME, ENTRY_PRICE, EXIT_TIME, EXIT_PRICE, GAIN, REASON, WIDTH };

/* A row takes about 75 bytes. */
enum { EXTREME_TRADES = 2500, MOST_TRADES = 10000 };

typedef struct {
    ResultKey key;
    double (*rows)[WIDTH];
    size_t count, capacity;
} TradeList;

static bool add_trade(void *context, const TradeRow *trade, Error *error) {
    TradeList *list = context;
    TRY(RESERVE(list->rows, list->capacity, list->count + 1, error));
    double *row = list->rows[list->count++];
    row[MARKET] = list->key.market;
    row[PERIOD] = list->key.period;
    row[SIDE] = strcmp(trade->side, "long") == 0 ? 1 : -1;
    row[ENTRY_PRICE] = trade->entry_price;
    row[EXIT_PRICE] = trade->exit_price;
    row[GAIN] = trade->gain;
    row[REASON] = NAN;
    for (int reason = 0; reason < EXIT_REASON_COUNT; reason++)
        if (strcmp(trade->exit_reason, EXIT_REASON_NAMES[reason]) == 0) row[REASON] = reason;
    return read_milliseconds(trade->entry_time, &row[ENTRY_TIME], error) &&
           read_milliseconds(trade->exit_time, &row[EXIT_TIME], error);
}

/* A return too large to store is NaN, and sorts last. */
static int compare(double a, double b) {
    return (fmin(a, INFINITY) > fmin(b, INFINITY)) - (fmin(a, INFINITY) < fmin(b, INFINITY));
}
static int by_gain(const void *a, const void *b) {
    return compare(((const double *)a)[GAIN], ((const double *)b)[GAIN]);
}
static int latest_first(const void *a, const void *b) {
    return compare(((const double *)b)[ENTRY_TIME], ((const double *)a)[ENTRY_TIME]);
}

/* Moves the trades worth listing to the front, and returns how many they are. */
static size_t choose_trades(const TradeList *list) {
    if (list->count <= MOST_TRADES) return list->count;
    qsort(list->rows, list->count, sizeof *list->rows, by_gain);
    qsort(list->rows + EXTREME_TRADES, list->count - 2 * (size_t)EXTREME_TRADES, sizeof *list->rows, latest_first);
    memmove(list->rows + MOST_TRADES - EXTREME_TRADES, list->rows + list->count - EXTREME_TRADES,
            EXTREME_TRADES * sizeof *list->rows);
    return MOST_TRADES;
}

static void put_list(Json *json, const char *key, const TradeList *list) {
    json_begin_object(json, key);
    json_put_integer(json, "count", (int64_t)list->count);
    json_begin_array(json, "reasons");
    for (int reason = 0; reason < EXIT_REASON_COUNT; reason++) json_put_text(json, NULL, EXIT_REASON_NAMES[reason]);
    json_end_array(json);
    json_begin_array(json, "rows");
    for (size_t i = 0, chosen = choose_trades(list); i < chosen; i++) {
        json_begin_array(json, NULL);
        for (int column = 0; column < WIDTH; column++) put_rounded(json, list->rows[i][column]);
        json_end_array(json);
    }
    json_end_array(json);
    json_end_object(json);
}

bool trades_put_json(Json *json, const char *key, Database *database, int64_t champion_id, uint32_t market_count,
                     Error *error) {
    TradeList list = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < market_count * PERIOD_COUNT; i++) {
        list.key = (ResultKey){champion_id, (int32_t)(i / PERIOD_COUNT), i % PERIOD_COUNT};
        ok = database_load_trades(database, list.key, add_trade, &list, error);
    }
    if (ok) put_list(json, key, &list);
    memory_free(list.rows);
    return ok;
}
