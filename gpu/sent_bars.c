#include "gpu/sent_bars.h"

#include <string.h>

#include "data/base/memory.h"
#include "gpu/steps/steps.h"

enum { PRICE_COLUMNS = 4, OWN_COLUMNS };

static double **column_of(Bars *bars, uint32_t column) {
    double **own[OWN_COLUMNS] = {&bars->open, &bars->high, &bars->low, &bars->close, &bars->volume};
    return column < OWN_COLUMNS ? own[column] : &bars->extras[column - OWN_COLUMNS].values;
}

/* Its columns are still those of `markets`. */
static bool create_like(SentBars *sent, const Bars *markets, uint32_t count, Device device, Error *error) {
    size_t extras = 0;
    *sent = (SentBars){count, .memory.device = device};
    for (uint32_t m = 0; m < count; m++) extras += markets[m].extra_count;
    TRY(ALLOCATE(sent->markets, count, error) && ALLOCATE(sent->extras, extras, error));
    ExtraColumn *next = sent->extras;
    for (const Bars *from = markets; from < markets + count; next += from++->extra_count) {
        sent->markets[from - markets] =
            (Bars){from->market, from->count, from->extra_count, from->time,   from->open,
                   from->high,   from->low,   from->close,       from->volume, .extras = next};
        if (from->extra_count) memcpy(next, from->extras, from->extra_count * sizeof *next);
    }
    return true;
}

bool sent_bars_create(SentBars *sent, const Bars *markets, uint32_t count, Device device, Error *error) {
    TRY(create_like(sent, markets, count, device, error));
    for (Bars *bars = sent->markets; bars < sent->markets + count; bars++) {
        bars->time = (int64_t *)DEVICE_SHARE(&sent->memory, bars->time, bars->count);
        for (uint32_t i = 0; i < OWN_COLUMNS + bars->extra_count; i++)
            *column_of(bars, i) = (double *)DEVICE_SHARE(&sent->memory, *column_of(bars, i), bars->count);
    }
    return device_finish(&sent->memory, error);
}

bool sent_bars_shuffle(SentBars *sent, const SentBars *real, BarOrigins origins, Error *error) {
    DeviceWork *memory = &sent->memory;
    Buffer columns = {0};
    size_t bar_count = 0, value_count = 0;
    TRY(create_like(sent, real->markets, real->count, real->memory.device, error));
    for (const Bars *bars = real->markets; bars < real->markets + real->count; bar_count += bars++->count)
        value_count += (size_t)(OWN_COLUMNS + bars->extra_count) * bars->count;
    const uint32_t *sources = DEVICE_SHARE(memory, origins.sources, bar_count);
    const double *scales = DEVICE_SHARE(memory, origins.scales, bar_count);
    double *values;
    if (!DEVICE_TAKE(memory, values, value_count)) return device_finish(memory, error);
    for (Bars *bars = sent->markets; bars < sent->markets + sent->count;
         sources += bars->count, scales += bars++->count)
        for (uint32_t i = 0; i < OWN_COLUMNS + bars->extra_count; i++, values += bars->count) {
            ShuffledColumn column = {bars->count, sources, i < PRICE_COLUMNS ? scales : NULL, *column_of(bars, i),
                                     values};
            BUFFER_PUT(&columns, column);
            *column_of(bars, i) = values;
        }
    bool ok = buffer_check(&columns, error);
    if (ok)
        device_run(memory, SHUFFLE_BARS, &(Shuffling){device_share(memory, columns.bytes, columns.size)},
                   columns.size / sizeof(ShuffledColumn), 0);
    ok = ok && device_finish(memory, error);
    buffer_destroy(&columns);
    return ok;
}

void sent_bars_destroy(SentBars *sent) {
    device_release(&sent->memory);
    memory_free(sent->markets);
    memory_free(sent->extras);
}
