#include "gpu/feature_plan.h"

#include <string.h>

#include "data/base/memory.h"

#define NOWHERE UINT32_MAX

typedef struct {
    uint32_t phase; /* a step across markets ends the one before this */
    uint32_t lead, last_reader;
    uint32_t series, row; /* where it is stored, and its row of scratch; or NOWHERE */
} StepUse;

typedef struct {
    FeaturePlan *plan;
    const FeatureRequest *request;
    StepUse *uses;
    uint32_t *row_free_after; /* [scratch row]: the step that last reads it */
} Planner;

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

/* Every market whose values of a column reach a feature must have it. */
static bool check_columns(const Planner *work, uint32_t index, const char *symbol, Error *error) {
    const FeatureStep *step = &work->plan->program.steps[index];
    if (step->kind == STEP_PAIR) TRY(check_columns(work, step->b, symbol, error));
    if (step->kind != STEP_OF_BARS)
        return check_columns(work, step->a,
                             step->kind == STEP_OTHER  ? step->text
                             : step_reads_across(step) ? NULL
                                                       : symbol,
                             error);
    for (uint32_t m = 0; step_reads_column(step) && m < work->request->market_count; m++) {
        const Bars *bars = &work->request->markets[m];
        bool is_read = symbol ? strcmp(symbol, bars->market) == 0 : !bars->is_input;
        if (is_read && !bars_find_extra(bars, step->text)) return fail_no_column(step->text, bars, error);
    }
    return true;
}

static bool find_other(const FeatureRequest *request, const char *symbol, uint32_t *other, Error *error) {
    for (*other = 0; *other < request->market_count; ++*other)
        if (strcmp(request->markets[*other].market, symbol) == 0) return true;
    return FAIL(error,
                "a feature reads of:%s, but no market has that symbol; give its bars, and name it in `inputs` "
                "if it is not to be traded",
                symbol);
}

static uint32_t step_of_series(const Planner *work, uint32_t series) {
    return series < work->request->set->count ? work->plan->program.step_of[series]
                                              : work->plan->program.deviation_step;
}

/* The steps of longer bars are run beforehand, and their result is read as a column is. */
static uint32_t source_count(const FeatureStep *step) {
    return step->kind == STEP_OF_BARS || step->kind == STEP_LONGER ? 0 : step->kind == STEP_PAIR ? 2 : 1;
}

/* Returns the number of phases. */
static uint32_t find_uses(const Planner *work) {
    FeaturePlan *plan = work->plan;
    const FeatureStep *steps = plan->program.steps;
    StepUse *uses = work->uses;
    uint32_t last_phase = 0;
    for (uint32_t i = 0; i < plan->program.count; i++) {
        uint32_t phase = source_count(&steps[i])
                             ? MAX(uses[steps[i].a].phase, source_count(&steps[i]) > 1 ? uses[steps[i].b].phase : 0)
                             : 0;
        uses[i] = (StepUse){phase + step_reads_across(&steps[i]), 0, i, NOWHERE, NOWHERE};
        last_phase = MAX(last_phase, uses[i].phase);
    }
    for (uint32_t series = plan->table_series; series-- > 0;) uses[step_of_series(work, series)].series = series;
    for (uint32_t i = plan->program.count; i-- > 0;) {
        if (step_reads_across(&steps[i]) && uses[i].series == NOWHERE)
            uses[i].series = plan->table_series + plan->spare_series++;
        for (uint32_t k = 0; k < source_count(&steps[i]); k++) {
            StepUse *source = &uses[k ? steps[i].b : steps[i].a];
            uint32_t lead = uses[i].lead + (step_has_span(&steps[i]) ? steps[i].spans[0] - 1 : 0);
            plan->longest_lead = MAX(plan->longest_lead, lead);
            if (source->phase == uses[i].phase) {
                source->lead = MAX(source->lead, lead);
                source->last_reader = MAX(source->last_reader, i);
            } else if (source->series == NOWHERE) {
                source->series = plan->table_series + plan->spare_series++;
            }
        }
    }
    return last_phase + 1;
}

static StepPlace place_of(const Planner *work, uint32_t index, uint32_t phase) {
    const StepUse *use = &work->uses[index];
    return use->phase == phase && use->row != NOWHERE ? (StepPlace){false, use->row} : (StepPlace){true, use->series};
}

static bool place_step(Planner *work, uint32_t index, Error *error) {
    FeaturePlan *plan = work->plan;
    const FeatureStep *step = &plan->program.steps[index];
    StepUse *use = &work->uses[index];
    PlacedStep placed = {
        step->kind, step->formula, {step->spans[0], step->spans[1], step->spans[2]}, step->warm_up, .lead = use->lead};
    if (!step_reads_across(step) && (use->series == NOWHERE || use->lead > 0)) {
        for (use->row = 0; use->row < plan->scratch_rows && work->row_free_after[use->row] >= index;) use->row++;
        plan->scratch_rows = MAX(plan->scratch_rows, use->row + 1);
        work->row_free_after[use->row] = use->last_reader;
    }
    placed.a = placed.b = placed.out = place_of(work, index, use->phase);
    if (source_count(step) > 0) placed.a = place_of(work, step->a, use->phase);
    if (source_count(step) > 1) placed.b = place_of(work, step->b, use->phase);
    if (step->kind == STEP_GROUP && !work->request->groups)
        return FAIL_USAGE(error, "the prefix in-group: needs `groups`, a file of symbol,group rows");
    if (step->kind == STEP_OTHER) TRY(find_other(work->request, step->text, &placed.source, error));
    if (step->kind == STEP_LONGER)
        placed.kind = STEP_OF_BARS, placed.formula = OF_BARS_formula_column, placed.warm_up = 0;
    if (step_reads_column(step) || step->kind == STEP_LONGER) {
        placed.source = (uint32_t)(plan->columns.size / sizeof index);
        BUFFER_PUT(&plan->columns, index);
    }
    BUFFER_PUT(&plan->steps, placed);
    return true;
}

/* Two features can be one step, as a feature and the deviation can. */
static void place_copies(const Planner *work, uint32_t index) {
    const StepUse *use = &work->uses[index];
    StepPlace from = place_of(work, index, use->phase);
    for (uint32_t series = 0; series < work->plan->table_series + work->plan->spare_series; series++) {
        bool is_its = series == use->series
                          ? !from.is_stored
                          : series < work->plan->table_series && step_of_series(work, series) == index;
        PlacedStep copy = {STEP_COPY, .a = from, .b = from, .out = {true, series}};
        if (is_its) BUFFER_PUT(&work->plan->steps, copy);
    }
}

static bool place_phase(Planner *work, uint32_t number, Error *error) {
    FeaturePlan *plan = work->plan;
    uint32_t ends[3] = {(uint32_t)(plan->steps.size / sizeof(PlacedStep))};
    memset(work->row_free_after, 0, plan->program.count * sizeof *work->row_free_after);
    for (uint32_t across = 0; across < 2; across++) {
        for (uint32_t i = 0; i < plan->program.count; i++) {
            if (work->uses[i].phase != number + across || plan->program.steps[i].size) continue;
            if (step_reads_across(&plan->program.steps[i]) == across) TRY(place_step(work, i, error));
            if (!across) place_copies(work, i);
        }
        ends[across + 1] = (uint32_t)(plan->steps.size / sizeof(PlacedStep));
    }
    FeaturePhase phase = {{ends[0], ends[1] - ends[0]}, {ends[1], ends[2] - ends[1]}};
    BUFFER_PUT(&plan->phases, phase);
    return true;
}

bool feature_plan_create(FeaturePlan *plan, const FeatureRequest *request, Error *error) {
    Planner work = {plan, request, NULL, NULL};
    *plan = (FeaturePlan){.table_series = request->set->count + request->with_deviation};
    bool ok = feature_program_create(&plan->program, request->set, request->with_deviation, error) &&
              ALLOCATE(work.uses, plan->program.count, error) &&
              ALLOCATE(work.row_free_after, plan->program.count, error);
    for (uint32_t f = 0; ok && f < request->set->count; f++)
        ok = !feature_column(&request->set->features[f]) || check_columns(&work, plan->program.step_of[f], NULL, error);
    for (uint32_t phase = 0, count = ok ? find_uses(&work) : 0; ok && phase < count; phase++)
        ok = place_phase(&work, phase, error);
    memory_free(work.uses);
    memory_free(work.row_free_after);
    return ok && buffer_check(&plan->steps, error) && buffer_check(&plan->phases, error) &&
           buffer_check(&plan->columns, error);
}

void feature_plan_destroy(FeaturePlan *plan) {
    feature_program_destroy(&plan->program);
    buffer_destroy(&plan->steps);
    buffer_destroy(&plan->phases);
    buffer_destroy(&plan->columns);
}
