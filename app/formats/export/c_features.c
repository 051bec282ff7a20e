/* The features of an exported C file: its columns, its steps and their scaling. */
#include <string.h>

#include "app/formats/export/c_text.h"
#include "data/base/memory.h"
#include "data/features/program.h"

_Static_assert(MAX_FEATURE_SPANS == 3, "c/tables.h has three spans");

static const char *const STEP_CONSTANTS[] = {
    [STEP_OF_BARS] = "STEP_OF_BARS", [STEP_PAIR] = "STEP_PAIR", [STEP_MEAN] = "STEP_MEAN",
    [STEP_COMMON] = "STEP_COMMON",   [STEP_RANK] = "STEP_RANK", [STEP_OTHER] = "STEP_OTHER",
};

static bool reads_column(const FeatureStep *step) { return step->kind == STEP_OF_BARS && *step->text; }

/* Gives its place, or -1 for a name that is empty. */
static int append_column(Buffer *file, const char *name, int *count) {
    if (!*name) return -1;
    append_c_literal(file, name);
    buffer_append_text(file, ", ");
    return (*count)++;
}

static void append_columns(Buffer *file, const FeatureProgram *program, const BarSettings *reading) {
    int count = 0;
    buffer_append_text(file, "\nstatic const char *const COLUMN_NAMES[] = {");
    for (const FeatureStep *step = program->steps; step < program->steps + program->count; step++)
        if (reads_column(step)) append_column(file, step->text, &count);
    int spread = append_column(file, reading->spread, &count), funding = append_column(file, reading->funding, &count);
    buffer_printf(file, "NULL};\n#define COLUMN_COUNT %d\nenum { SPREAD_COLUMN = %d, FUNDING_COLUMN = %d };\n", count,
                  spread, funding);
}

/* As many as the longest mean of the step takes. */
static uint32_t values_kept(const FeatureProgram *program, uint32_t index) {
    uint32_t count = 1;
    for (const FeatureStep *step = program->steps; step < program->steps + program->count; step++)
        if (step->kind == STEP_MEAN && step->a == index) count = MAX(count, step->spans[0]);
    return count;
}

static bool find_market(const SteppedMarkets *markets, const char *symbol, uint32_t *index, Error *error) {
    for (*index = 0; *index < markets->count; ++*index)
        if (strcmp(markets->symbols[*index], symbol) == 0) return true;
    return FAIL(error, "a feature reads of:%s, which is not among the strategy's symbols", symbol);
}

static bool append_steps(Buffer *file, const FeatureProgram *program, const SteppedMarkets *markets, Error *error) {
    size_t values = 0;
    buffer_append_text(file, "\nstatic const StrategyStep STEPS[] = {\n");
    for (uint32_t i = 0, columns = 0; i < program->count; i++) {
        const FeatureStep *step = &program->steps[i];
        uint32_t source = reads_column(step) ? columns++ : 0, kept = values_kept(program, i);
        if (step->kind == STEP_OTHER) TRY(find_market(markets, step->text, &source, error));
        buffer_printf(file, "    {%s, %u, %u, {%u, %u, %u}, %u, %s, %s, %u, %zu, %zu},\n", STEP_CONSTANTS[step->kind],
                      step->a, step->b, step->spans[0], step->spans[1], step->spans[2], step->warm_up,
                      step->of_bars ? step->formula_name : "NULL", step->of_pair ? step->formula_name : "NULL", source,
                      values, values + kept - 1);
        values += kept;
    }
    buffer_printf(file, "};\nenum { STEP_COUNT = %u, STEP_VALUE_COUNT = %zu, DEVIATION_STEP = %u };\n", program->count,
                  values, program->deviation_step);
    return true;
}

static void append_scaling(Buffer *file, const Strategy *strategy, const FeatureProgram *program) {
    uint32_t bars_kept = strategy->committee.trend_bars;
    for (const FeatureStep *step = program->steps; step < program->steps + program->count; step++)
        if (step->kind == STEP_OF_BARS) bars_kept = MAX(bars_kept, step->warm_up);
    buffer_append_text(file, "\nstatic const StrategyFeature FEATURES[] = {\n");
    for (uint32_t i = 0; i < strategy->features.count; i++) {
        buffer_append_text(file, "    {");
        append_c_literal(file, strategy->features.features[i].name);
        buffer_printf(file, ", %u, %a, %a},\n", program->step_of[i], strategy->scaling.centre[i],
                      strategy->scaling.spread[i]);
    }
    buffer_printf(file, "};\nenum { FEATURE_COUNT = %u, WINDOW = %u, BARS_KEPT = %u };\n#define FEATURE_LIMIT %a\n",
                  strategy->features.count, strategy->window, bars_kept, (double)FEATURE_LIMIT);
}

bool append_feature_tables(Buffer *file, const Strategy *strategy, const SteppedMarkets *markets, Error *error) {
    FeatureProgram program;
    bool ok = feature_program_create(&program, &strategy->features, strategy->model == MODEL_COMMITTEE, error) &&
              append_steps(file, &program, markets, error);
    if (ok) {
        append_columns(file, &program, &strategy->reading);
        append_scaling(file, strategy, &program);
    }
    feature_program_destroy(&program);
    return ok;
}
