/* The steps that shuffle bars and compute their features. */
#pragma once

#include "data/features/across.h"
#include "gpu/steps/tasks.h"

STEP_FUNCTION void shuffle_bars(const Shuffling *a, size_t task, char *memory) {
    const ShuffledColumn column = a->columns[task];
    (void)memory;
    FOR_EACH(i, 0, column.count)
        column.shuffled[i] = (column.scales ? column.scales[i] : 1) * column.real[column.sources[i]];
}

STEP_FUNCTION float *series_of(const FeatureWork *work, uint32_t market, uint32_t series) {
    const MarketSeries *own = &work->markets[market];
    return series < work->feature_count  ? own->table + (size_t)series * own->count
           : series < work->table_series ? own->deviation
                                         : own->spare + (size_t)(series - work->table_series) * own->count;
}

/* The value at the piece's first bar. */
STEP_FUNCTION float *values_at(const MarketSteps *a, Piece piece, StepPlace place, float *scratch) {
    return place.is_stored ? series_of(&a->work, piece.market, place.index) + piece.bars.first
                           : scratch + (size_t)(SUMMING_ROWS + place.index) * a->row_floats + a->longest_lead;
}

STEP_FUNCTION void compute_of_bars(const PlacedStep *step, const MarketSeries *market, uint32_t start, int first,
                                   int end, float *out) {
    FeatureInputs bars = market->bars;
    const uint32_t spans[MAX_FEATURE_SPANS] = {step->spans[0], step->spans[1], step->spans[2]};
    if (step->formula == OF_BARS_formula_column) bars.column = market->columns[step->source];
    bool lacks_column = step->formula == OF_BARS_formula_column && !bars.column;
    int known = lacks_column ? end : MIN(MAX(first, (int)step->warm_up - (int)start), end);
    FOR_EACH_ALIKE(i, first, known) out[i] = NAN;
#define COMPUTE(formula)                                                                                              \
    case OF_BARS_##formula:                                                                                           \
        FOR_EACH_ALIKE(i, known, end) out[i] = feature_narrow(formula(&bars, (size_t)((ptrdiff_t)start + i), spans)); \
        break;
    switch (step->formula) {
        BAR_FORMULAS(COMPUTE) /* NOLINT(bugprone-branch-clone): it cannot see into the loops of OpenMP */
    default: break;
    }
#undef COMPUTE
}

STEP_FUNCTION void compute_of_pair(const PlacedStep *step, const float *a, const float *b, int first, int end,
                                   float *out) {
    const uint32_t span = step->spans[0];
#define COMPUTE(formula)                                                                  \
    case OF_PAIR_##formula:                                                               \
        FOR_EACH_ALIKE(i, first, end) out[i] = feature_narrow(formula(a[i], b[i], span)); \
        break;
    switch (step->formula) {
        PAIR_FORMULAS(COMPUTE) /* NOLINT(bugprone-branch-clone): it cannot see into the loops of OpenMP */
    default: break;
    }
#undef COMPUTE
}

/* `blocks` holds the results over 1, 2, 4... values from each start in turn, and `totals` gathers those that make the
 * span. That is the order of combine_by_halves. */
STEP_FUNCTION void combine_spans(StepKind kind, const float *values, int span, int count, double *room,
                                 size_t row_floats, float *out) {
    double *blocks = room, *doubled = room + row_floats, *totals = room + 2 * row_floats;
    FOR_EACH_ALIKE(i, 0, count + span - 1) blocks[i] = values[i];
    for (int size = 1, gathered = 0; size <= span; size *= 2) {
        wait_for_all();
        if (span & size) {
            if (gathered == 0) {
                FOR_EACH_ALIKE(i, 0, count) totals[i] = blocks[i];
            } else {
                FOR_EACH_ALIKE(i, 0, count) totals[i] = combine_two(kind, blocks[i + gathered], totals[i]);
            }
            gathered += size;
        }
        if (2 * size > span) break;
        FOR_EACH_ALIKE(i, 0, count + span - 2 * size) doubled[i] = combine_two(kind, blocks[i + size], blocks[i]);
        double *read = blocks;
        blocks = doubled;
        doubled = read;
    }
    FOR_EACH_ALIKE(i, 0, count) out[i] = (float)(kind == STEP_MEAN ? totals[i] / span : totals[i]);
}

STEP_FUNCTION void compute_in_markets(const MarketSteps *a, size_t task, char *memory) {
    const Piece piece = a->pieces[task];
    float *scratch = (float *)memory;
    for (const PlacedStep *step = a->work.steps; step < a->work.steps + a->work.step_count; step++) {
        const float *x = values_at(a, piece, step->a, scratch), *y = values_at(a, piece, step->b, scratch);
        float *out = values_at(a, piece, step->out, scratch);
        int first = -(int)MIN(step->lead, piece.bars.first), end = (int)piece.bars.count, span = (int)step->spans[0];
        if (step->kind == STEP_OF_BARS) {
            compute_of_bars(step, &a->work.markets[piece.market], piece.bars.first, first, end, out);
        } else if (step->kind == STEP_PAIR) {
            compute_of_pair(step, x, y, first, end, out);
        } else if (step->kind == STEP_COPY) {
            FOR_EACH_ALIKE(i, first, end) out[i] = x[i];
        } else {
            int known = MIN(MAX(first, span - 1 - (int)piece.bars.first), end);
            FOR_EACH_ALIKE(i, first, known) out[i] = NAN;
#define COMBINE(constant)                                                                                   \
    if (step->kind == (constant) && known < end)                                                            \
        combine_spans(constant, x + known - (span - 1), span, end - known, (double *)memory, a->row_floats, \
                      out + known);
            COMBINE(STEP_MEAN) COMBINE(STEP_HIGHEST) COMBINE(STEP_LOWEST)
#undef COMBINE
        }
        wait_for_all();
    }
}

/* Counting takes more comparisons than a sort, but they go by whole vectors or warps. */
STEP_FUNCTION void rank_values(const AcrossSteps *a, const PlacedStep *step, const MarketEvent *events, uint32_t count,
                               const float *known, uint32_t known_count) {
    enum { AT_ONCE = LANES > 1 ? 4 : 1, GROUP = AT_ONCE * LANES };
    FOR_EACH(group, 0, (count + GROUP - 1) / GROUP) {
        const MarketEvent *own = events + (size_t)group * GROUP;
        const uint32_t size = MIN(count - (uint32_t)group * GROUP, (uint32_t)GROUP);
        float values[GROUP] = {0}, counts[2][GROUP];
        Real below[AT_ONCE], above[AT_ONCE];
        for (uint32_t i = 0; i < size; i++) values[i] = series_of(&a->work, own[i].market, step->a.index)[own[i].bar];
        UNROLLED for (size_t k = 0; k < AT_ONCE; k++) below[k] = above[k] = real(0);
        PARTLY_UNROLLED for (uint32_t m = 0; m < known_count; m++) UNROLLED for (size_t k = 0; k < AT_ONCE; k++) {
            below[k] = plus_one_where(less(real(known[m]), load(values + k * LANES)), below[k]);
            above[k] = plus_one_where(less(load(values + k * LANES), real(known[m])), above[k]);
        }
        UNROLLED for (size_t k = 0; k < AT_ONCE; k++) store(counts[0] + k * LANES, below[k]),
            store(counts[1] + k * LANES, above[k]);
        for (uint32_t i = 0; i < size; i++)
            if (own[i].flags & HAS_CLOSED)
                series_of(&a->work, own[i].market, step->out.index)[own[i].bar] =
                    rank_of(values[i], counts[0][i], counts[1][i], known_count);
    }
}

/* With the bits of mean_among. */
STEP_FUNCTION float mean_in_group(const AcrossSteps *a, const float *latest, uint32_t group) {
    double sum = 0;
    uint32_t count = 0;
    for (uint32_t place = a->links[group].first; place < a->market_count; place = a->links[place].next) {
        sum += latest[place] == latest[place] ? (double)latest[place] : 0;
        count += latest[place] == latest[place];
    }
    return count ? (float)(sum / count) : NAN;
}

STEP_FUNCTION void compute_across(const AcrossSteps *a, size_t task, char *memory) {
    const PlacedStep *step = &a->work.steps[task / a->run_count];
    const EventRun run = a->runs[task % a->run_count];
    const uint32_t needed = step->kind == STEP_OTHER ? IS_KNOWN : IS_COUNTED;
    uint32_t *known_count = (uint32_t *)memory;
    float *shared = (float *)memory + 1, *latest = shared + 1, *known = latest + a->market_count;
    FOR_EACH(m, 0, a->market_count) latest[m] = NAN;
    for (uint32_t row = 0; row < run.row_count; row++) {
        const MarketEvent *events = run.events + run.first_event[row];
        const uint32_t count = run.first_event[row + 1] - run.first_event[row];
        wait_for_all();
        FOR_EACH(i, 0, count)
            latest[a->order[events[i].market]] =
                events[i].flags & needed ? series_of(&a->work, events[i].market, step->a.index)[events[i].bar] : NAN;
        wait_for_all();
        if (step->kind == STEP_RANK) {
            const uint32_t listed = list_known(latest, a->market_count, known, known_count);
            rank_values(a, step, events, count, known, listed);
            continue;
        }
        if (step->kind == STEP_GROUP) {
            FOR_EACH(group, 0, a->market_count) known[group] = mean_in_group(a, latest, (uint32_t)group);
        } else
            FOR_EACH(i, 0, 1)
                *shared =
                    step->kind == STEP_OTHER ? latest[a->order[step->source]] : mean_among(latest, a->market_count);
        wait_for_all();
        FOR_EACH(i, 0, count)
            if (events[i].flags & HAS_CLOSED)
                series_of(&a->work, events[i].market, step->out.index)[events[i].bar] =
                    step->kind == STEP_GROUP ? known[a->links[a->order[events[i].market]].group] : *shared;
    }
    wait_for_all();
}

STEP_FUNCTION void measure_features(const Measuring *a, size_t task, char *memory) {
    const Piece piece = a->pieces[task];
    const MarketSeries *market = &a->markets[piece.market];
    (void)memory;
    FOR_EACH(feature, 0, a->feature_count) {
        const float *values = market->table + (size_t)feature * market->count + piece.bars.first;
        uint32_t i = 0, count = 0;
        while (i + 1 < piece.bars.count && values[i] != values[i]) i++;
        double first = values[i], sum = 0, squares = 0;
        for (; i < piece.bars.count; i++) {
            double distance = values[i] == values[i] ? values[i] - first : 0;
            count += values[i] == values[i];
            sum += distance;
            squares += distance * distance;
        }
        const Moments moments = {(double)count, first, sum, squares};
        a->moments[task * a->feature_count + (size_t)feature] = moments;
    }
}

STEP_FUNCTION void add_up(const Adding *a, size_t task, char *memory) {
    const size_t first = task * SUMS_A_TASK;
    (void)memory;
    FOR_EACH(i, 0, MIN(a->count - first, (size_t)SUMS_A_TASK)) {
        const float *terms = a->terms + (first + (size_t)i) * a->step;
        double sum = 0;
        PARTLY_UNROLLED for (size_t j = 0; j < a->term_count; j++) sum += terms[j * a->term_step];
        a->sums[first + (size_t)i] = (float)sum;
    }
}
