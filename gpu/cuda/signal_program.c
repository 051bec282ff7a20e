#include "gpu/cuda/signal_program.h"

#include <math.h>

#include "data/base/memory.h"
#include "gpu/nodes.h"

enum { NO_SCRATCH = UINT8_MAX };

typedef struct {
    const ProgramPlaces *places;
    SignalStep *steps;
    ProgramSize size;
    /* For each of the network's slots: the step that last made its value, and its plane once it has needed one. */
    uint8_t writer[MOST_SCRATCH], scratch[MOST_SCRATCH];
} StepCompiler;

_Static_assert(MOST_STEPS <= UINT8_MAX + 1, "a step's number fits a byte");

static SignalStep *add_step(StepCompiler *compiler, uint32_t form, float bias) {
    SignalStep *step = &compiler->steps[compiler->size.steps++];
    *step = (SignalStep){.form = (uint8_t)form, .bias = bias};
    compiler->size.cost += 2;
    return step;
}

/* A hidden value is stored only once a step is found to load it. */
static uint8_t place_of(StepCompiler *compiler, uint32_t source) {
    const ProgramPlaces *places = compiler->places;
    if (source < FIRST_SLOT_SOURCE)
        return places->input_places[input_plane(places->shape, source / MAX_WINDOW, source % MAX_WINDOW)];
    uint32_t slot = source - FIRST_SLOT_SOURCE;
    if (compiler->scratch[slot] == NO_SCRATCH) compiler->scratch[slot] = (uint8_t)compiler->size.scratch++;
    SignalStep *writer = &compiler->steps[compiler->writer[slot]];
    writer->flags |= STEP_STORES;
    return writer->store = (uint8_t)(places->first_scratch + compiler->scratch[slot]);
}

static void add_sources(StepCompiler *compiler, SignalStep *step, const Connection *connections, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        step->sources[i] = place_of(compiler, connections[i].source);
        step->weights[i] = connections[i].weight;
        compiler->size.cost++;
    }
}

static void compile_sum(StepCompiler *compiler, Row row, const Connection *connections, uint32_t count,
                        bool ends_held) {
    if (ends_held && count - 1 <= STEP_SOURCES) {
        SignalStep *step = add_step(compiler, FORM_SUM_AND_HELD + count - 1, row.bias);
        add_sources(compiler, step, connections, count - 1);
        step->held_weight = connections[count - 1].weight;
        return;
    }
    uint32_t done = count <= STEP_SOURCES ? count : STEP_SOURCES - count % 2; /* leaves whole pairs */
    add_sources(compiler, add_step(compiler, FORM_SUM + done, row.bias), connections, done);
    for (; done < count; done += 2)
        add_sources(compiler, add_step(compiler, FORM_MORE_OF_SUM, 0), connections + done, 2);
}

static void compile_product(StepCompiler *compiler, Row row, const Connection *connections, bool ends_held,
                            bool output) {
    bool saturates = row.activation == ACTIVATION_STEP || row.activation == ACTIVATION_CLAMPED ||
                     (output && ONLY_CLAMPS(row.activation));
    SignalStep *step = add_step(compiler, ends_held ? FORM_PRODUCT_WITH_HELD : FORM_PRODUCT, row.bias);
    add_sources(compiler, step, connections, ends_held ? 1 : 2);
    step->held_weight = connections[1].weight;
    if (!saturates || fabsf(row.bias) > NODE_LIMIT - 1) step->flags |= STEP_LIMITS_PRODUCT;
}

/* Adding a bias of zero before the last term changes no value. */
static void compile_terms(StepCompiler *compiler, Row row, const Connection *connections, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t form = i ? FORM_NEXT_TERM + (uint32_t)row.aggregation : FORM_FIRST_TERM;
        add_sources(compiler, add_step(compiler, form, i + 1 == count ? row.bias : 0), connections + i, 1);
    }
}

static void add_activation(StepCompiler *compiler, SignalStep *step, Activation activation) {
    step->activation = (uint8_t)activation;
    step->flags |= activation == ACTIVATION_RELU   ? STEP_IS_RELU
                   : activation == ACTIVATION_STEP ? STEP_IS_STEP
                                                   : STEP_ACTIVATES;
    compiler->size.cost++;
}

ProgramSize signal_program_compile(PackedNetwork network, const ProgramPlaces *places, SignalStep *steps) {
    if (network.slot_count > MOST_SCRATCH) return (ProgramSize){0};
    StepCompiler compiler = {.places = places, .steps = steps};
    for (uint32_t slot = 0; slot < network.slot_count; slot++) compiler.scratch[slot] = NO_SCRATCH;
    for (uint32_t i = 0; i < network.row_count; i++) {
        Row row = network.rows[i];
        const Connection *connections = network.connections + network.first_connection[i];
        uint32_t count = network.first_connection[i + 1] - network.first_connection[i];
        if (compiler.size.steps + MAX(count, 1) > MOST_STEPS) return (ProgramSize){0};
        bool output = i + 1 == network.row_count;
        bool ends_held =
            i && count && connections[count - 1].source == FIRST_SLOT_SOURCE + (uint32_t)network.rows[i - 1].slot;
        if (row.aggregation == AGGREGATION_SUM || count == 0)
            compile_sum(&compiler, row, connections, count, ends_held);
        else if (row.aggregation == AGGREGATION_PRODUCT && count == 2)
            compile_product(&compiler, row, connections, ends_held, output);
        else
            compile_terms(&compiler, row, connections, count);

        SignalStep *last = &steps[compiler.size.steps - 1];
        if (!output || !ONLY_CLAMPS(row.activation)) add_activation(&compiler, last, row.activation);
        if (output)
            last->flags |= STEP_IS_LAST;
        else
            compiler.writer[row.slot] = (uint8_t)(compiler.size.steps - 1);
    }
    return compiler.size;
}
