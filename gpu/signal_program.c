#include "gpu/signal_program.h"

#include <string.h>

#include "data/base/memory.h"
#include "data/features/features.h"
#include "gpu/nodes.h"

enum { MOST_ROWS = 1024, TABLE_SIZE = 2 * MOST_PLANES };

typedef struct {
    uint32_t window, input_count, table_mask;
    uint32_t *inputs;
    uint16_t table[TABLE_SIZE]; /* by a hash of each input: its plane plus one */

    PackedNetwork network;
    SignalStep *next;
    uint16_t writer[MOST_ROWS]; /* [slot]: the row that last made its value */
    bool is_stored[MOST_ROWS];  /* [row] */
} Compiler;

static uint32_t plane_of(Compiler *compiler, uint32_t source) {
    if (source >= FIRST_SLOT_SOURCE) return compiler->input_count + source - FIRST_SLOT_SOURCE;
    uint32_t input = source / MAX_WINDOW * compiler->window + source % MAX_WINDOW;
    for (uint32_t probe = input;; probe++) {
        uint16_t *cell = &compiler->table[probe & compiler->table_mask];
        if (*cell == 0) {
            compiler->inputs[compiler->input_count++] = input;
            *cell = (uint16_t)compiler->input_count;
        }
        if (compiler->inputs[*cell - 1] == input) return *cell - 1U;
    }
}

static void add_step(Compiler *compiler, uint32_t form, float bias, const Connection *links, uint32_t count,
                     uint32_t b) {
    uint32_t a = count > 0 ? plane_of(compiler, links[0].source) : 0;
    if (count > 1) b = plane_of(compiler, links[1].source);
    *compiler->next++ = (SignalStep){form | (a | b << PLANE_BITS) << FORM_BITS, bias, count > 0 ? links[0].weight : 0,
                                     count > 1 ? links[1].weight : 0};
}

static const Connection *links_of(const Compiler *compiler, uint32_t row, uint32_t *count) {
    const uint32_t *first = compiler->network.first_connection + row;
    *count = first[1] - first[0];
    return compiler->network.connections + first[0];
}

/* Whether a row is a gate, or a clamped sum, of one or two values, which takes one step. */
static bool is_one_step(const Compiler *compiler, uint32_t index) {
    Row row = compiler->network.rows[index];
    uint32_t count;
    links_of(compiler, index, &count);
    return row.aggregation == AGGREGATION_SUM &&
           (row.activation == ACTIVATION_GATE || row.activation == ACTIVATION_CLAMPED) && (count == 1 || count == 2);
}

static void add_one_step(Compiler *compiler, uint32_t index, uint32_t times) {
    Row row = compiler->network.rows[index];
    uint32_t count;
    const Connection *links = links_of(compiler, index, &count);
    add_step(compiler, times + (row.activation == ACTIVATION_GATE ? FORM_GATE_1 : FORM_UNIT_1) + count - 1, row.bias,
             links, count, 0);
}

/* Whether a link brings such a row, which a product can then work out as it goes, since its sources are still there. */
static bool is_factor(const Compiler *compiler, Connection link) {
    if (link.source < FIRST_SLOT_SOURCE || link.weight != 1) return false;
    uint32_t index = compiler->writer[link.source - FIRST_SLOT_SOURCE], count;
    const Connection *links = links_of(compiler, index, &count);
    bool is_ready = is_one_step(compiler, index);
    for (uint32_t i = 0; is_ready && i < count; i++)
        is_ready = links[i].source < FIRST_SLOT_SOURCE || compiler->writer[links[i].source - FIRST_SLOT_SOURCE] < index;
    return is_ready;
}

/* A product's factors leave out its limit, so they come first or after a term that has been held to it. */
static bool takes_as_factor(const Compiler *compiler, Row row, const Connection *links, uint32_t i) {
    bool may_pass_limit = i == 1 && !is_factor(compiler, links[0]) &&
                          (links[0].source >= FIRST_SLOT_SOURCE || fabsf(links[0].weight) * FEATURE_LIMIT > NODE_LIMIT);
    return row.aggregation == AGGREGATION_PRODUCT && !may_pass_limit && is_factor(compiler, links[i]);
}

/* Returns whether the value surely lies within +-1. */
static bool compile_aggregation(Compiler *compiler, uint32_t index) {
    Row row = compiler->network.rows[index];
    uint32_t count;
    const Connection *links = links_of(compiler, index, &count);
    if (row.aggregation == AGGREGATION_SUM || count == 0) {
        add_step(compiler, FORM_START + MIN(count, 2), row.bias, links, MIN(count, 2), 0);
        for (uint32_t i = 2; i < count; i++) add_step(compiler, FORM_MORE, 0, links + i, 1, 0);
        return false;
    }
    bool is_small = row.bias == 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!takes_as_factor(compiler, row, links, i)) {
            add_step(compiler, i ? FORM_TAKE_IN : FORM_SUM_1, -0.0F, links + i, 1, i ? row.aggregation : 0);
            is_small = false;
            continue;
        }
        add_one_step(compiler, compiler->writer[links[i].source - FIRST_SLOT_SOURCE], i ? FORM_TIMES : 0);
    }
    if (row.bias != 0) add_step(compiler, FORM_BIAS, row.bias, NULL, 0, 0);
    return is_small;
}

static void find_stored_rows(Compiler *compiler) {
    memset(compiler->is_stored, 0, compiler->network.row_count * sizeof *compiler->is_stored);
    for (uint32_t index = 0, count; index < compiler->network.row_count; index++) {
        Row row = compiler->network.rows[index];
        const Connection *links = links_of(compiler, index, &count);
        for (uint32_t i = 0; i < count; i++)
            if (links[i].source >= FIRST_SLOT_SOURCE && !takes_as_factor(compiler, row, links, i))
                compiler->is_stored[compiler->writer[links[i].source - FIRST_SLOT_SOURCE]] = true;
        compiler->writer[row.slot] = (uint16_t)index;
    }
}

static uint32_t form_of(const SignalStep *step) { return step->code % (1 << FORM_BITS); }

/* With no store among its steps, it reads only inputs. */
static void mark_if_product(Compiler *compiler, SignalStep *first) {
    const SignalStep *last = compiler->next - 1;
    bool starts_with_input =
        form_of(first) == FORM_SUM_1 && last->code == (FORM_ACTIVATE | ACTIVATION_CLAMPED << (FORM_BITS + PLANE_BITS));
    for (const SignalStep *step = first + starts_with_input; step <= last - starts_with_input; step++)
        if (form_of(step) >= FORM_START || (step > first && form_of(step) < FORM_TIMES)) return;
    compiler->next -= starts_with_input;
    first->code |= ONLY_FACTORS;
}

/* Returns the scratch planes that it needs. */
static uint32_t compile_network(Compiler *compiler) {
    uint32_t output = compiler->network.row_count - 1, scratch = 0;
    SignalStep *first = compiler->next;
    find_stored_rows(compiler);
    for (uint32_t index = 0; index < compiler->network.row_count; index++) {
        Row row = compiler->network.rows[index];
        bool is_needed = index == output || compiler->is_stored[index];
        if (is_needed && is_one_step(compiler, index)) {
            add_one_step(compiler, index, 0);
        } else if (is_needed) {
            bool is_small = compile_aggregation(compiler, index);
            if (index < output || !ONLY_CLAMPS(row.activation))
                add_step(compiler, FORM_ACTIVATE, 0, NULL, 0, row.activation);
            if (index == output && !(is_small && ONLY_CLAMPS(row.activation)))
                add_step(compiler, FORM_ACTIVATE, 0, NULL, 0, ACTIVATION_CLAMPED);
        }
        if (compiler->is_stored[index])
            add_step(compiler, FORM_STORE, 0, &(Connection){FIRST_SLOT_SOURCE + row.slot, 0}, 1, 0);
        if (compiler->is_stored[index]) scratch = MAX(scratch, row.slot + 1U);
        compiler->writer[row.slot] = (uint16_t)index;
    }
    mark_if_product(compiler, first);
    compiler->next[-1].code |= LAST_STEP;
    return scratch;
}

size_t most_steps(const Networks *networks, Range some) {
    const uint32_t *first_row = networks->first_row + some.first;
    return 4 * (size_t)(first_row[some.count] - first_row[0]) + networks->first_connection[first_row[some.count]] -
           networks->first_connection[first_row[0]];
}

bool signal_programs_compile(const Networks *networks, Range some, uint32_t window, uint32_t *inputs, SignalStep *steps,
                             uint32_t first, uint32_t *first_step, ProgramSize *size, Error *error) {
    Compiler compiler; /* not zeroed: it is sized for the largest network there can be */
    const uint32_t *first_row = networks->first_row + some.first;
    uint32_t first_link = networks->first_connection[first_row[0]],
             end = networks->first_connection[first_row[some.count]], table_size = 2, scratch = 0;
    while (table_size < MIN(2 * (end - first_link), TABLE_SIZE)) table_size *= 2;
    compiler.window = window;
    compiler.input_count = 0;
    compiler.table_mask = table_size - 1;
    compiler.inputs = inputs;
    compiler.next = steps;
    memset(compiler.table, 0, table_size * sizeof *compiler.table);
    for (uint32_t i = first_link; i < end; i++) {
        if (compiler.input_count + MOST_ROWS == MOST_PLANES)
            return FAIL(error, "the networks read over %d inputs; lower `window`", MOST_PLANES - MOST_ROWS);
        plane_of(&compiler, networks->connections[i].source);
    }
    for (uint32_t i = 0; i < some.count; i++) {
        first_step[i] = first + (uint32_t)(compiler.next - steps);
        compiler.network = network_at(networks, some.first + i);
        uint32_t needed = compile_network(&compiler);
        scratch = MAX(scratch, needed);
    }
    *size = (ProgramSize){compiler.input_count, compiler.input_count + scratch};
    return true;
}
