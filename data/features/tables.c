/* Runs a feature program over whole histories, a level of steps at a time. */
#include <string.h>

#include "data/base/buffer.h"
#include "data/base/memory.h"
#include "data/base/parallel.h"
#include "data/features/across_steps.h"
#include "data/features/running_mean.h"

typedef struct {
    const FeatureRequest *request;
    FeatureTables *tables;
    FeatureProgram program;
    MarketOrder order;
    float **series; /* [step][market]: in a table, or in `spare` */
    float **spare;  /* [market]: room for the steps that no table holds */
    uint32_t level;
} Computation;

static float **series_of(const Computation *work, uint32_t step) {
    return work->series + (size_t)step * work->request->market_count;
}

static bool fail_no_column(const char *column, const Bars *bars, Error *error) {
    Buffer names = {0};
    for (uint32_t i = 0; i < bars->extra_count; i++) buffer_printf(&names, "%s%s", i ? ", " : "", bars->extras[i].name);
    error_set(error, ERROR_FAILED,
              "%s has no extra column of numbers named \"%s\" (inspect shows those that were read as the "
              "time, a price or the volume); it has %s",
              bars->market, column, names.size ? names.bytes : "none");
    buffer_destroy(&names);
    return false;
}

/* A market that is only an input need not have the columns that the traded ones do. */
static void compute_of_bars(const FeatureStep *step, const Bars *bars, float *values) {
    FeatureInputs inputs = {bars->time, bars->open, bars->high, bars->low, bars->close, bars->volume, NULL};
    const ExtraColumn *extra = *step->text ? bars_find_extra(bars, step->text) : NULL;
    bool lacks_column = *step->text && !extra;
    size_t first = lacks_column ? bars->count : MIN(step->warm_up, bars->count);
    if (extra) inputs.column = extra->values;
    for (size_t t = 0; t < first; t++) values[t] = NAN;
#pragma omp parallel for schedule(static) if (bars->count > 50000)
    for (size_t t = first; t < bars->count; t++) values[t] = feature_narrow(step->of_bars(&inputs, t, step->spans));
}

static bool compute_in_market(const Computation *work, uint32_t index, uint32_t market, Error *error) {
    const FeatureStep *step = &work->program.steps[index];
    const Bars *bars = &work->request->markets[market];
    const float *a = series_of(work, step->a)[market], *b = series_of(work, step->b)[market];
    float *values = series_of(work, index)[market];
    if (step->kind == STEP_OF_BARS) compute_of_bars(step, bars, values);
    if (step->kind == STEP_MEAN) return running_mean(a, bars->count, step->spans[0], values, error);
    for (size_t t = 0; step->kind == STEP_PAIR && t < bars->count; t++)
        values[t] = feature_narrow(step->of_pair(a[t], b[t], step->spans[0]));
    return true;
}

/* The first tasks are the steps, of which those across markets have work to do. The others are the markets. */
static bool compute_level(void *context, size_t task, Error *error) {
    const Computation *work = context;
    const FeatureStep *steps = work->program.steps;
    if (task < work->program.count)
        return steps[task].level != work->level || !step_reads_across(&steps[task]) ||
               compute_across(&work->order, &steps[task], series_of(work, steps[task].a),
                              series_of(work, (uint32_t)task), error);
    for (uint32_t i = 0; i < work->program.count; i++)
        if (steps[i].level == work->level && !step_reads_across(&steps[i]))
            TRY(compute_in_market(work, i, (uint32_t)(task - work->program.count), error));
    return true;
}

/* Every market whose values of a column reach a feature must have it. */
static bool check_columns(const Computation *work, uint32_t index, const char *symbol, Error *error) {
    const FeatureStep *step = &work->program.steps[index];
    if (step->kind == STEP_PAIR) TRY(check_columns(work, step->b, symbol, error));
    if (step->kind != STEP_OF_BARS)
        return check_columns(work, step->a,
                             step->kind == STEP_OTHER  ? step->text
                             : step_reads_across(step) ? NULL
                                                       : symbol,
                             error);
    for (uint32_t m = 0; *step->text && m < work->request->market_count; m++) {
        const Bars *bars = &work->request->markets[m];
        bool is_read = symbol ? strcmp(symbol, bars->market) == 0 : !bars->is_input;
        if (is_read && !bars_find_extra(bars, step->text)) return fail_no_column(step->text, bars, error);
    }
    return true;
}

static bool table_create(FeatureTable *table, uint32_t feature_count, Range bars, bool with_deviation, Error *error) {
    *table = (FeatureTable){.feature_count = feature_count, .bars = bars};
    return ALLOCATE(table->values, (size_t)feature_count * bars.count, error) &&
           (!with_deviation || ALLOCATE(table->deviation, bars.count, error));
}

static bool place_series(Computation *work, uint32_t market, Error *error) {
    const FeatureRequest *request = work->request;
    size_t count = request->markets[market].count, spare_count = 0;
    if (market < work->tables->count) {
        FeatureTable *table = &work->tables->tables[market];
        TRY(table_create(table, request->set->count, (Range){0, (uint32_t)count}, request->with_deviation, error));
        if (table->deviation) series_of(work, work->program.deviation_step)[market] = table->deviation;
        for (uint32_t f = 0; f < table->feature_count; f++)
            series_of(work, work->program.step_of[f])[market] = table->values + f * count;
    }
    for (uint32_t step = 0; step < work->program.count; step++) spare_count += !series_of(work, step)[market];
    TRY(ALLOCATE(work->spare[market], spare_count * count, error));
    for (uint32_t step = 0, used = 0; step < work->program.count; step++)
        if (!series_of(work, step)[market]) series_of(work, step)[market] = work->spare[market] + used++ * count;
    return true;
}

/* Two features can be one step, as a feature and the deviation can. */
static void copy_shared_steps(const Computation *work, uint32_t market) {
    const FeatureTable *table = &work->tables->tables[market];
    for (uint32_t f = 0; f < table->feature_count + (table->deviation != NULL); f++) {
        bool is_feature = f < table->feature_count;
        float *own = is_feature ? table->values + (size_t)f * table->bars.count : table->deviation;
        const float *computed =
            series_of(work, is_feature ? work->program.step_of[f] : work->program.deviation_step)[market];
        if (own != computed) memcpy(own, computed, table->bars.count * sizeof *own);
    }
}

static bool compute(Computation *work, Error *error) {
    const FeatureRequest *request = work->request;
    uint32_t levels = 0, traded = 0;
    double bars = 0;
    while (traded < request->market_count && !request->markets[traded].is_input) traded++;
    TRY(feature_program_create(&work->program, request->set, request->with_deviation, error));
    for (uint32_t f = 0; f < request->set->count; f++) TRY(check_columns(work, work->program.step_of[f], NULL, error));
    TRY(ALLOCATE(work->tables->tables, traded, error));
    work->tables->count = traded;
    TRY(ALLOCATE(work->series, (size_t)work->program.count * request->market_count, error));
    TRY(ALLOCATE(work->spare, request->market_count, error));
    for (uint32_t m = 0; m < request->market_count; m++) {
        TRY(place_series(work, m, error));
        bars += request->market_count > 1 ? request->markets[m].count : 0; /* a lone market's bars share the threads */
    }
    if (feature_set_reads_across(request->set)) TRY(market_order_create(&work->order, request, traded, error));
    for (uint32_t step = 0; step < work->program.count; step++)
        levels = MAX(levels, work->program.steps[step].level + 1);
    for (; work->level < levels; work->level++)
        TRY(run_in_parallel(compute_level, work, (size_t)work->program.count + request->market_count, bars, error));
    for (uint32_t m = 0; m < traded; m++) copy_shared_steps(work, m);
    return true;
}

bool feature_tables_create(FeatureTables *tables, const FeatureRequest *request, Error *error) {
    Computation work = {.request = request, .tables = tables};
    *tables = (FeatureTables){0};
    bool ok = compute(&work, error);
    for (uint32_t m = 0; work.spare && m < request->market_count; m++) memory_free(work.spare[m]);
    memory_free(work.spare);
    memory_free(work.series);
    market_order_destroy(&work.order);
    feature_program_destroy(&work.program);
    return ok;
}

bool feature_tables_copy(FeatureTables *part, const FeatureTables *whole, const Range *bars, Error *error) {
    *part = (FeatureTables){0};
    TRY(ALLOCATE(part->tables, whole->count, error));
    part->count = whole->count;
    for (uint32_t m = 0; m < whole->count; m++) {
        const FeatureTable *from = &whole->tables[m];
        FeatureTable *to = &part->tables[m];
        size_t skipped = bars[m].first - from->bars.first, bytes = bars[m].count * sizeof(float);
        TRY(table_create(to, from->feature_count, bars[m], from->deviation, error));
        for (size_t f = 0; f < from->feature_count; f++)
            memcpy(to->values + f * to->bars.count, from->values + f * from->bars.count + skipped, bytes);
        if (from->deviation) memcpy(to->deviation, from->deviation + skipped, bytes);
    }
    return true;
}

void feature_tables_destroy(FeatureTables *tables) {
    for (uint32_t m = 0; m < tables->count; m++) {
        memory_free(tables->tables[m].values);
        memory_free(tables->tables[m].deviation);
    }
    memory_free(tables->tables);
    *tables = (FeatureTables){0};
}
