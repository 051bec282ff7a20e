#include "gpu/market_events.h"

#include "data/base/memory.h"
#include "data/base/parallel.h"
#include "data/features/across.h"
#include "data/timeline.h"

typedef struct {
    MarketEvents *list;
    const FeatureRequest *request;
    Timeline closes;
    int64_t *periods; /* [row]: how many have begun by then */
} Listing;

typedef struct {
    MarketEvent latest;
    uint32_t row;
} MarketState;

static MarketState state_at(const Listing *work, MarketBar at, uint32_t row) {
    const Bars *market = &work->request->markets[at.market];
    uint32_t flags = IS_KNOWN | (!market->is_input && bars_in_universe(market, at.bar) ? IS_COUNTED : 0);
    return (MarketState){{at.market, at.bar, flags}, row};
}

static void list_row(const Listing *work, uint32_t row, bool begins_run, MarketState *states, Buffer *events) {
    const MarketBar *bars = timeline_row(&work->closes, row);
    const PeriodCounter periods = {.count = work->periods[row]};
    uint32_t count = timeline_row_size(&work->closes, row);
    MarketEvent *closed = (MarketEvent *)buffer_extend(events, count * sizeof *closed);
    for (uint32_t i = 0; closed && i < count; i++) {
        closed[i] = (states[bars[i].market] = state_at(work, bars[i], row)).latest;
        closed[i].flags |= HAS_CLOSED;
    }
    if (!begins_run && periods.count == work->periods[row - 1]) return;
    for (MarketState *state = states; state < states + work->request->market_count; state++) {
        if (!state->latest.flags || state->row == row) continue;
        if (is_forgotten(&periods, work->periods[state->row])) state->latest.flags = 0;
        if (begins_run || !state->latest.flags) BUFFER_PUT(events, state->latest);
    }
}

static bool list_part(void *context, size_t index, Error *error) {
    enum { LEAST_RUN = 256, RUN_EVENTS_A_MARKET = 8 };
    const Listing *work = context;
    const FeatureRequest *request = work->request;
    EventPart part = {0};
    Range rows = timeline_part(&work->closes, index);
    MarketState *states;
    TRY(ALLOCATE(states, request->market_count, error));
    for (uint32_t m = 0; m < request->market_count; m++) {
        uint32_t before = bars_before_row(work->closes.rows[m], request->markets[m].count, rows.first);
        if (before) states[m] = state_at(work, (MarketBar){m, before - 1}, work->closes.rows[m][before - 1]);
    }
    for (uint32_t i = 0, run_start = 0; i <= rows.count; i++) {
        uint32_t event = (uint32_t)(part.events.size / sizeof(MarketEvent));
        bool begins_run = i == 0 || i == rows.count ||
                          event - run_start > MAX(RUN_EVENTS_A_MARKET * request->market_count, LEAST_RUN);
        BUFFER_PUT(&part.first_event, event);
        if (begins_run) BUFFER_PUT(&part.first_row, i);
        if (begins_run) run_start = event;
        if (i < rows.count) list_row(work, rows.first + i, begins_run, states, &part.events);
    }
    memory_free(states);
    work->list->parts[index] = part;
    return buffer_check(&part.first_row, error) && buffer_check(&part.first_event, error) &&
           buffer_check(&part.events, error);
}

static bool list_events(MarketEvents *list, const FeatureRequest *request, Error *error) {
    Listing work = {list, request, .periods = NULL};
    PeriodCounter periods = {0};
    bool ok = timeline_create(&work.closes, request->markets, NULL, request->market_count, ALIGN_BY_CLOSE, error) &&
              member_times(&work.periods, &work.closes, request->markets, error) &&
              ALLOCATE(list->parts, timeline_part_count(&work.closes), error);
    for (uint32_t row = 0; ok && row < work.closes.count; work.periods[row++] = periods.count)
        if (work.periods[row] != INT64_MIN) period_begins(&periods, work.periods[row], request->period);
    if (ok) list->part_count = timeline_part_count(&work.closes);
    ok = ok && run_in_parallel(list_part, &work, list->part_count, MANY_BARS, error);
    timeline_destroy(&work.closes);
    memory_free(work.periods);
    return ok;
}

static bool list_groups(MarketEvents *list, const FeatureRequest *request, Error *error) {
    uint32_t count = request->market_count;
    TRY(ALLOCATE(list->links, count, error));
    for (uint32_t place = 0; place < count; place++) list->links[place] = (GroupLink){count - 1, count, count};
    for (uint32_t m = 0; m < count && !request->markets[m].is_input; m++)
        list->links[list->order[m]].group = request->groups[m];
    for (uint32_t place = count; place-- > 0;) {
        list->links[place].next = list->links[list->links[place].group].first;
        list->links[list->links[place].group].first = place;
    }
    return true;
}

bool market_events_create(MarketEvents *list, const FeatureRequest *request, Error *error) {
    *list = (MarketEvents){.market_count = request->market_count};
    return ALLOCATE(list->order, request->market_count, error) &&
           places_by_symbol(request->markets, request->market_count, list->order, error) &&
           (!request->groups || list_groups(list, request, error)) && list_events(list, request, error);
}

bool market_events_send(const MarketEvents *list, DeviceWork *work, AcrossSteps *step, Error *error) {
    Buffer runs = {0};
    for (const EventPart *part = list->parts; part < list->parts + list->part_count; part++) {
        const uint32_t *first_row = (const uint32_t *)part->first_row.bytes,
                       *first_event = device_share(work, part->first_event.bytes, part->first_event.size);
        const MarketEvent *events = device_share(work, part->events.bytes, part->events.size);
        for (size_t i = 1; first_event && i < part->first_row.size / sizeof *first_row; i++) {
            EventRun run = {first_row[i] - first_row[i - 1], first_event + first_row[i - 1], events};
            BUFFER_PUT(&runs, run);
        }
    }
    bool ok = buffer_check(&runs, error);
    step->market_count = list->market_count;
    step->run_count = (uint32_t)(runs.size / sizeof(EventRun));
    step->runs = device_copy(work, runs.bytes, runs.size);
    step->order = DEVICE_SHARE(work, list->order, step->market_count);
    step->links = DEVICE_SHARE(work, list->links, step->market_count);
    buffer_destroy(&runs);
    return ok;
}

void market_events_destroy(MarketEvents *list) {
    for (size_t i = 0; i < list->part_count; i++) {
        buffer_destroy(&list->parts[i].first_row);
        buffer_destroy(&list->parts[i].first_event);
        buffer_destroy(&list->parts[i].events);
    }
    memory_free(list->parts);
    memory_free(list->order);
    memory_free(list->links);
}
