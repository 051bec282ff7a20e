#include "data/timeline.h"

#include "data/base/memory.h"

static bool merge_market(Timeline *timeline, const Bars *bars, uint32_t bar, Error *error) {
    const int64_t *old = timeline->time;
    int64_t *merged;
    TRY(ALLOCATE(merged, (size_t)timeline->count + bars->count, error));
    uint32_t count = 0;
    for (uint32_t place = 0; place < timeline->count || bar < bars->count; count++) {
        int64_t known = place < timeline->count ? old[place] : INT64_MAX;
        int64_t added = bar < bars->count ? bars->time[bar] : INT64_MAX;
        merged[count] = MIN(known, added);
        place += known <= added;
        bar += added <= known;
    }
    memory_free(timeline->time);
    *timeline = (Timeline){count, merged};
    return true;
}

bool timeline_create(Timeline *timeline, const Bars *markets, uint32_t market_count, uint32_t skipped, Error *error) {
    *timeline = (Timeline){0};
    for (uint32_t m = 0; m < market_count; m++) TRY(merge_market(timeline, &markets[m], skipped, error));
    return true;
}

void timeline_destroy(Timeline *timeline) {
    memory_free(timeline->time);
    *timeline = (Timeline){0};
}

uint32_t timeline_find(const Timeline *timeline, int64_t time) {
    return bars_first_from(&(Bars){.count = timeline->count, .time = timeline->time}, time);
}
