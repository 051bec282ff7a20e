#include "app/core/strategy/formula.h"

#include "app/core/strategy/wiring.h"

/* A node that several others read is written out for each, so a formula can grow far faster than its network. */
enum { LONGEST_FORMULA = 400 };

typedef struct {
    Buffer *text;
    size_t end;
    const Wiring *wiring;
    const FeatureSet *features;
} FormulaWriter;

static void write_node(const FormulaWriter *writer, uint32_t node, bool is_operand);

static void write_source(const FormulaWriter *writer, uint32_t source) {
    if (!is_input(source)) {
        write_node(writer, source - FIRST_NODE_SOURCE, true);
        return;
    }
    buffer_append_text(writer->text, writer->features->features[input_feature(source)].name);
    if (input_lag(source)) buffer_printf(writer->text, "[t-%u]", input_lag(source));
}

static void write_number(Buffer *text, double value, bool is_first) {
    buffer_printf(text, "%s%.2g", is_first ? (value < 0 ? "-" : "") : value < 0 ? " - " : " + ", fabs(value));
}

static void write_total(const FormulaWriter *writer, uint32_t node) {
    const Row *row = &writer->wiring->nodes[node];
    const Connection *links = writer->wiring->links + writer->wiring->first_link[node];
    uint32_t count = writer->wiring->first_link[node + 1] - writer->wiring->first_link[node];
    Aggregation aggregation = count > 1 ? row->aggregation : AGGREGATION_SUM;
    bool is_call = aggregation != AGGREGATION_SUM && aggregation != AGGREGATION_PRODUCT;
    double product = 1;
    for (uint32_t i = 0; i < count; i++) product *= links[i].weight;
    if (is_call) buffer_printf(writer->text, "%s(", AGGREGATION_NAMES[aggregation]);
    for (uint32_t i = 0; i < count && writer->text->size < writer->end && !writer->text->failed; i++) {
        if (i > 0 && aggregation != AGGREGATION_SUM) buffer_append_text(writer->text, is_call ? ", " : " *");
        if (aggregation != AGGREGATION_PRODUCT || i == 0)
            write_number(writer->text, aggregation == AGGREGATION_PRODUCT ? product : links[i].weight,
                         i == 0 || is_call);
        buffer_append_text(writer->text, " ");
        write_source(writer, links[i].source);
    }
    if (writer->text->size >= writer->end) return;
    if (is_call) buffer_append_text(writer->text, ")");
    if (row->bias != 0 || count == 0) write_number(writer->text, row->bias, count == 0);
}

static void write_node(const FormulaWriter *writer, uint32_t node, bool is_operand) {
    Activation activation = writer->wiring->nodes[node].activation;
    const char *name = activation == ACTIVATION_CLAMPED    ? "clamp"
                       : activation == ACTIVATION_IDENTITY ? ""
                                                           : ACTIVATION_NAMES[activation];
    if (*name || is_operand) buffer_printf(writer->text, "%s(", name);
    write_total(writer, node);
    if ((*name || is_operand) && writer->text->size < writer->end) buffer_append_text(writer->text, ")");
}

/* `clamps` says that the output is then kept within 1, which some activations see to themselves. */
static bool append_formula(Buffer *text, const Strategy *strategy, const Genome *genome, uint32_t output, bool clamps,
                           Error *error) {
    Wiring wiring;
    bool ok = wiring_create(&wiring, genome, error);
    if (ok) {
        FormulaWriter writer = {text, text->size + LONGEST_FORMULA, &wiring, &strategy->features};
        Activation activation = wiring.nodes[wiring.first_output + output].activation;
        clamps = clamps && (activation == ACTIVATION_IDENTITY || activation == ACTIVATION_RELU ||
                            activation == ACTIVATION_ABS || activation == ACTIVATION_SQUARE);
        buffer_append_text(text, clamps ? "clamp(" : "");
        write_node(&writer, wiring.first_output + output, false);
        buffer_append_text(text, text->size >= writer.end ? " ..." : clamps ? ")" : "");
    }
    wiring_destroy(&wiring);
    return ok && buffer_check(text, error);
}

bool append_member_formula(Buffer *text, const Strategy *strategy, const Member *member, Error *error) {
    if (member->kind == MEMBER_NETWORK) return append_formula(text, strategy, &member->genome, 0, true, error);
    if (member->kind == MEMBER_HOLD) buffer_append_text(text, "hold");
    if (member->kind == MEMBER_TREND) buffer_printf(text, "trend: sign(return:%u)", strategy->committee.trend_bars);
    return buffer_check(text, error);
}

bool append_output_formula(Buffer *text, const Strategy *strategy, Decision output, Error *error) {
    return append_formula(text, strategy, &strategy->genome, output, false, error);
}
