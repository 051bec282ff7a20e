#include "app/core/strategy/inputs.h"

#include "data/base/memory.h"

bool inputs_create(Inputs *inputs, const FeatureSet *features, const Bars *markets, uint32_t market_count,
                   Error *error) {
    *inputs = (Inputs){0};
    TRY(ALLOCATE(inputs->tables, market_count, error) && ALLOCATE(inputs->histories, market_count, error));
    inputs->market_count = market_count;
    for (uint32_t m = 0; m < market_count; m++) {
        const Bars *bars = &markets[m];
        TRY(feature_table_create(&inputs->tables[m], features, bars, error));
        inputs->histories[m] = (History){.bar_count = bars->count,
                                         .time = bars->time,
                                         .open = bars->open,
                                         .high = bars->high,
                                         .low = bars->low,
                                         .close = bars->close,
                                         .features = inputs->tables[m].values};
    }
    return true;
}

void inputs_scale(Inputs *inputs, const Scaling *scaling) {
    for (uint32_t m = 0; m < inputs->market_count; m++) scaling_apply(scaling, &inputs->tables[m]);
}

void inputs_destroy(Inputs *inputs) {
    for (uint32_t m = 0; m < inputs->market_count; m++) feature_table_destroy(&inputs->tables[m]);
    memory_free(inputs->tables);
    memory_free(inputs->histories);
    *inputs = (Inputs){0};
}
