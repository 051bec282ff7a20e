#include "gpu/feature_tables.h"

#include "data/base/memory.h"
#include "data/base/parallel.h"
#include "data/features/longer_bars.h"
#include "gpu/feature_plan.h"
#include "gpu/market_events.h"

enum { USUAL_PIECE = 2048 };

typedef struct {
    const FeatureRequest *request;
    FeatureTables *tables;
    FeaturePlan plan;
    MarketEvents events;
    float *deviations; /* on the device, market after market */
    MarketSeries *markets;
    const double **columns; /* of one market */
    Buffer pieces;
    DeviceWork passing; /* what the tables do not keep */
} Computation;

/* Longer bars are few, so their feature is computed on the CPU. The column stays NULL where nothing is known. */
static bool send_longer(Computation *work, const Bars *bars, const FeatureStep *step, const double **column,
                        Error *error) {
    FeatureSet set;
    LongerBars longer = {0};
    FeatureTables tables = {0};
    double *values = NULL;
    TRY(feature_set_parse(step->text, &set, error));
    const char *name = feature_column(set.features);
    bool ok = longer_bars_create(&longer, bars, work->plan.program.steps[step->a].size, work->request->set->pace, name,
                                 error);
    if (ok && longer.bars.count > 0 && (!name || longer.bars.extra_count > 0))
        ok = feature_tables_create(&tables, &(FeatureRequest){&set, &longer.bars, .market_count = 1}, error) &&
             ALLOCATE(values, bars->count, error);
    for (uint32_t bar = 0, ended = 0; values && bar < bars->count; bar++) {
        while (ended < longer.bars.count && longer.known_from[ended] <= bar) ended++;
        values[bar] = ended ? tables.tables->values[ended - 1] : NAN;
    }
    *column = values ? DEVICE_COPY(&work->passing, values, bars->count) : NULL;
    memory_free(values);
    feature_tables_destroy(&tables);
    longer_bars_destroy(&longer);
    return ok;
}

static uint32_t longest_piece(const Computation *work) { return MAX(USUAL_PIECE, work->plan.longest_lead); }

/* Each of a market's columns has eight bytes a bar. */
static const void *send_column(Computation *work, const void *values, size_t count) {
    return work->request->sent ? values : device_share(&work->passing, values, count * sizeof(double));
}

static bool send_market(Computation *work, uint32_t m, Error *error) {
    const Bars *bars = &work->request->markets[m], *own = work->request->sent ? &work->request->sent[m] : bars;
    const uint32_t *readers = (const uint32_t *)work->plan.columns.bytes;
    size_t count = bars->count, column_count = work->plan.columns.size / sizeof *readers;
    DeviceWork *passing = &work->passing;
    FeatureInputs *inputs = &work->markets[m].bars;
    inputs->time = send_column(work, own->time, count);
    inputs->open = send_column(work, own->open, count);
    inputs->high = send_column(work, own->high, count);
    inputs->low = send_column(work, own->low, count);
    inputs->close = send_column(work, own->close, count);
    inputs->volume = send_column(work, own->volume, count);
    for (size_t i = 0; i < column_count; i++) {
        const FeatureStep *step = &work->plan.program.steps[readers[i]];
        const ExtraColumn *extra = step_reads_column(step) ? bars_find_extra(own, step->text) : NULL;
        work->columns[i] = extra ? send_column(work, extra->values, count) : NULL;
        if (step->kind == STEP_LONGER) TRY(send_longer(work, bars, step, &work->columns[i], error));
    }
    if (column_count)
        work->markets[m].columns =
            device_copy(passing, (const void *)work->columns, column_count * sizeof *work->columns);
    for (uint32_t first = 0; first < count; first += longest_piece(work)) {
        Piece piece = {m, {first, MIN(bars->count - first, longest_piece(work))}};
        BUFFER_PUT(&work->pieces, piece);
    }
    return true;
}

static bool place_series(Computation *work, Error *error) {
    const FeatureRequest *request = work->request;
    FeatureTables *tables = work->tables;
    size_t bars = 0, features = request->set->count;
    float *table, *deviation, *spare;
    for (uint32_t m = 0; m < request->market_count; m++) bars += request->markets[m].count;
    while (tables->count < request->market_count && !request->markets[tables->count].is_input) tables->count++;
    TRY(ALLOCATE(tables->tables, tables->count, error));
    if (!DEVICE_TAKE(&tables->memory, table, bars * features)) return device_finish(&tables->memory, error);
    work->deviations = DEVICE_TAKE(&work->passing, deviation, request->with_deviation ? bars : 0);
    if (!DEVICE_TAKE(&work->passing, spare, bars * work->plan.spare_series))
        return device_finish(&work->passing, error);
    for (uint32_t m = 0; m < request->market_count; m++) {
        size_t count = request->markets[m].count;
        work->markets[m] = (MarketSeries){.count = (uint32_t)count, table, deviation, spare};
        if (m < tables->count) tables->tables[m] = (FeatureTable){request->set->count, {0, (uint32_t)count}, table};
        table += count * features;
        deviation += request->with_deviation ? count : 0;
        spare += count * work->plan.spare_series;
    }
    tables->series = DEVICE_COPY(&tables->memory, work->markets, request->market_count);
    return true;
}

static bool fetch_deviations(Computation *work, Error *error) {
    FeatureTables *tables = work->tables;
    size_t bars = 0;
    for (uint32_t m = 0; m < tables->count; m++) bars += tables->tables[m].bars.count;
    TRY(tables->deviations =
            (float **)memory_allocate(tables->count * sizeof(float *) + bars * sizeof(float), 1, error));
    float *next = (float *)(tables->deviations + tables->count);
    device_read(&work->passing, next, work->deviations, bars * sizeof(float));
    for (uint32_t m = 0; m < tables->count; next += tables->tables[m++].bars.count) tables->deviations[m] = next;
    return true;
}

/* One thread sends the bars while the others list the events. */
static bool prepare_part(void *context, size_t part, Error *error) {
    Computation *work = context;
    if (part) return market_events_create(&work->events, work->request, error);
    TRY(place_series(work, error));
    for (uint32_t m = 0; m < work->request->market_count; m++) TRY(send_market(work, m, error));
    return buffer_check(&work->pieces, error) && device_finish(&work->passing, error) &&
           device_finish(&work->tables->memory, error);
}

static bool run_phases(Computation *work, Error *error) {
    const FeaturePlan *plan = &work->plan;
    uint32_t market_count = work->request->market_count;
    bool lacks_events = plan->phases.size > sizeof(FeaturePhase) && !work->request->events;
    DeviceWork *passing = &work->passing;
    double bars = 0;
    for (uint32_t m = 0; m < market_count; m++) bars += work->request->markets[m].count;
    TRY(run_in_parallel(prepare_part, work, 1U + lacks_events, bars, error));
    const PlacedStep *steps = device_share(passing, plan->steps.bytes, plan->steps.size);
    FeatureWork common = {DEVICE_SHARE(passing, work->markets, market_count), work->request->set->count,
                          .table_series = plan->table_series};
    MarketSteps in_markets = {common, device_share(passing, work->pieces.bytes, work->pieces.size), plan->longest_lead,
                              (longest_piece(work) + plan->longest_lead + 15) / 16 * 16};
    AcrossSteps across = work->request->events ? *work->request->events : (AcrossSteps){0};
    across.work = common;
    TRY(!lacks_events || market_events_send(&work->events, passing, &across, error));
    for (const FeaturePhase *phase = (const FeaturePhase *)plan->phases.bytes;
         (const char *)phase < plan->phases.bytes + plan->phases.size && device_is_sound(passing); phase++) {
        in_markets.work.steps = steps + phase->in_markets.first;
        in_markets.work.step_count = phase->in_markets.count;
        if (phase->in_markets.count)
            device_run(passing, COMPUTE_IN_MARKETS, &in_markets, work->pieces.size / sizeof(Piece),
                       (size_t)(SUMMING_ROWS + plan->scratch_rows) * in_markets.row_floats * sizeof(float));
        if (phase->across.count == 0) continue;
        across.work.steps = steps + phase->across.first;
        across.work.step_count = phase->across.count;
        device_run(passing, COMPUTE_ACROSS, &across, (size_t)across.run_count * phase->across.count,
                   2 * (market_count + 1UL) * sizeof(float));
    }
    return (!work->request->with_deviation || fetch_deviations(work, error)) && device_finish(passing, error);
}

bool feature_tables_create(FeatureTables *tables, const FeatureRequest *request, Error *error) {
    Computation work = {request, tables, .passing.device = request->device};
    *tables = (FeatureTables){.memory.device = request->device};
    bool ok = feature_plan_create(&work.plan, request, error) && ALLOCATE(work.markets, request->market_count, error) &&
              ALLOCATE(work.columns, work.plan.columns.size, error) && run_phases(&work, error);
    device_release(&work.passing);
    feature_plan_destroy(&work.plan);
    market_events_destroy(&work.events);
    buffer_destroy(&work.pieces);
    memory_free(work.markets);
    memory_free((void *)work.columns);
    return ok;
}

void feature_tables_destroy(FeatureTables *tables) {
    device_release(&tables->memory);
    memory_free(tables->tables);
    memory_free((void *)tables->deviations);
    *tables = (FeatureTables){0};
}
