#include "app/core/verdict/looks.h"

#include <string.h>

#include "app/core/verdict/market_fingerprint.h"
#include "storage/checksum.h"
#include "storage/looks.h"

/* The same whatever the markets' names and order. */
static int64_t identity_of(const Buffer *champion, const Replay *test) {
    uint64_t identity = (uint64_t)checksum_of(champion->bytes, champion->size);
    for (const MarketReplay *market = test->markets; market < test->markets + test->market_count; market++) {
        const Bars *bars = market->bars;
        identity += (uint64_t)checksum_of(bars->time + market->range.first, market->range.count * sizeof *bars->time);
        identity += (uint64_t)checksum_of(bars->close + market->range.first, market->range.count * sizeof *bars->close);
    }
    return (int64_t)(identity >> 1);
}

typedef struct {
    const Replay *test;
    uint32_t count;
    int64_t counted_id, latest_id;
} Tally;

static bool is_look_at(const LookRow *look, const MarketFingerprint *sketch, const MarketReplay *market) {
    return market_fingerprint_overlaps(sketch, market->bars, market->range) &&
           (strcmp(look->market, market->bars->market) == 0 || market_fingerprint_resembles(sketch, market->bars));
}

static bool tally_look(void *context, const LookRow *look, Error *error) {
    Tally *tally = context;
    MarketFingerprint sketch;
    if (look->sketch_size != sizeof sketch) return FAIL(error, "a stored look is damaged; use another --db");
    memcpy(&sketch, look->sketch, sizeof sketch);
    tally->latest_id = look->id;
    for (uint32_t m = 0; m < tally->test->market_count && tally->counted_id != look->id; m++) {
        if (!is_look_at(look, &sketch, &tally->test->markets[m])) continue;
        tally->counted_id = look->id;
        tally->count++;
    }
    return true;
}

static bool find_or_add(Database *database, int64_t run_id, int64_t identity, const Replay *test, uint32_t *number,
                        Error *error) {
    TRY(database_find_look(database, identity, number, error));
    if (*number) return true;
    Tally tally = {.test = test};
    TRY(database_load_looks(database, tally_look, &tally, error));
    *number = tally.count + 1;
    for (const MarketReplay *market = test->markets; market < test->markets + test->market_count; market++) {
        if (market->range.count == 0) continue;
        MarketFingerprint sketch = market_fingerprint_of(market->bars, market->range);
        LookRow look = {.id = tally.latest_id + 1,
                        .run_id = run_id,
                        .identity = identity,
                        .number = *number,
                        .market = market->bars->market,
                        .first_time = market->summary.first_time,
                        .last_time = market->summary.last_time,
                        .sketch = &sketch,
                        .sketch_size = sizeof sketch};
        TRY(database_add_look(database, &look, error));
    }
    return true;
}

bool look_take(Database *database, int64_t run_id, const Buffer *champion, const Replay *test, uint32_t *number,
               Error *error) {
    TRY(buffer_check(champion, error));
    int64_t identity = identity_of(champion, test);
    return database_begin(database, error) &&
           database_end(database, find_or_add(database, run_id, identity, test, number, error), error);
}
