#include "app/workflow/training/stored_markets.h"

#include <inttypes.h>
#include <string.h>

#include "data/base/memory.h"
#include "data/times.h"
#include "storage/markets.h"

static const char *const OWN_COLUMNS[] = {"time", "open", "high", "low", "close", "volume"};
enum { OWN_COLUMN_COUNT = COUNT_OF(OWN_COLUMNS), VALUE_SIZE = 8 };
_Static_assert((int)STORED_PERIODS == (int)PERIOD_COUNT, "the database has a place for each period");

static void *column_at(const Bars *bars, uint32_t place) {
    void *own[OWN_COLUMN_COUNT] = {bars->time, bars->open, bars->high, bars->low, bars->close, bars->volume};
    return place < OWN_COLUMN_COUNT ? own[place] : bars->extras[place - OWN_COLUMN_COUNT].values;
}

static bool save_market(Database *database, const Run *run, uint32_t m, Error *error) {
    const Bars *bars = &run->markets[m];
    char first[TIME_TEXT_SIZE], last[TIME_TEXT_SIZE];
    MarketRow row = {m,
                     bars->market,
                     bars->count,
                     time_format(bars->time[0], first),
                     time_format(bars->time[bars->count - 1], last),
                     {{0, 0}}};
    for (int period = 0; period < PERIOD_COUNT; period++) row.periods[period] = run->ranges[period][m];
    TRY(database_add_market(database, run->id, &row, error));
    for (uint32_t place = 0; place < OWN_COLUMN_COUNT + bars->extra_count; place++) {
        const char *name = place < OWN_COLUMN_COUNT ? OWN_COLUMNS[place] : bars->extras[place - OWN_COLUMN_COUNT].name;
        TRY(database_add_column(database, run->id, m, place, name, column_at(bars, place),
                                (size_t)bars->count * VALUE_SIZE, error));
    }
    return true;
}

bool markets_save(Database *database, const Run *run, Error *error) {
    for (uint32_t m = 0; m < run->market_count; m++) TRY(save_market(database, run, m, error));
    return true;
}

typedef struct {
    Database *database;
    int64_t run_id;
    bool with_bars;
    StoredMarkets *stored;
    Bars *bars;
    uint32_t place;
} Load;

static bool fail_incomplete(int64_t run_id, Error *error) {
    return FAIL(error, "the stored bars of run %" PRId64 " are incomplete; train again from its files", run_id);
}

static bool find_room(void *context, const char *name, void **room, Error *error) {
    Load *load = context;
    if (load->place >= OWN_COLUMN_COUNT) TRY(bars_add_extra(load->bars, name, error));
    *room = column_at(load->bars, load->place++);
    return true;
}

static bool load_market(void *context, const MarketRow *row, Error *error) {
    Load *load = context;
    if (row->place >= load->stored->count) return fail_incomplete(load->run_id, error);
    load->bars = &load->stored->markets[row->place];
    load->place = 0;
    memcpy(load->stored->periods[row->place].bars, row->periods, sizeof row->periods);
    TRY(bars_create(load->bars, row->name, load->with_bars ? row->bar_count : 0, error));
    if (!load->with_bars) return true;
    TRY(database_load_columns(load->database, load->run_id, row->place, (size_t)row->bar_count * VALUE_SIZE, find_room,
                              load, error));
    return load->place >= OWN_COLUMN_COUNT || fail_incomplete(load->run_id, error);
}

bool markets_load(Database *database, int64_t run_id, bool with_bars, StoredMarkets *stored, Error *error) {
    uint32_t count;
    *stored = (StoredMarkets){0};
    TRY(database_count_markets(database, run_id, &count, error));
    if (count == 0) return fail_incomplete(run_id, error);
    TRY(ALLOCATE(stored->markets, count, error) && ALLOCATE(stored->periods, count, error));
    stored->count = count;
    Load load = {database, run_id, with_bars, stored, NULL, 0};
    return database_load_markets(database, run_id, load_market, &load, error);
}

void stored_markets_destroy(StoredMarkets *stored) {
    for (uint32_t m = 0; m < stored->count; m++) bars_destroy(&stored->markets[m]);
    memory_free(stored->markets);
    memory_free(stored->periods);
    *stored = (StoredMarkets){0};
}
