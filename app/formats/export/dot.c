/* A champion's network, or those of a committee's members that have a weight, as a Graphviz graph. */
#include <math.h>

#include "app/core/strategy/wiring.h"
#include "app/formats/export/export.h"
#include "data/base/text.h"

/* Graphviz reads backslash codes and HTML entities in a label. */
static void append_label(Buffer *file, const char *text) {
    Buffer plain = {0};
    append_for_terminal(&plain, text);
    file->failed |= plain.failed;
    for (size_t i = 0; i < plain.size; i++) {
        char c = plain.bytes[i];
        if (c == '"' || c == '\\') buffer_append_text(file, "\\");
        buffer_append(file, &c, 1);
        if (c == '&') buffer_append_text(file, "amp;");
    }
    buffer_destroy(&plain);
}

/* The members share their inputs, and number their nodes on from one another's. */
typedef struct {
    Buffer *file;
    const Strategy *strategy;
    uint32_t node_count;
    bool has_input[MAX_FEATURES * MAX_WINDOW];
} Drawing;

static void append_node(const Drawing *drawing, const Wiring *wiring, uint32_t node) {
    const Row *row = &wiring->nodes[node];
    bool decides = node >= wiring->first_output && drawing->strategy->model == MODEL_CHAMPION;
    buffer_printf(drawing->file, "    node%u [label=\"", drawing->node_count + node);
    if (decides) buffer_printf(drawing->file, "%s\\n", DECISION_NAMES[node - wiring->first_output]);
    buffer_printf(drawing->file, "%s(%s %+.3g)\"%s];\n", ACTIVATION_NAMES[row->activation],
                  AGGREGATION_NAMES[row->aggregation], (double)row->bias, decides ? ", peripheries=2" : "");
}

static void append_link(const Drawing *drawing, Connection link, uint32_t node) {
    bool from_input = is_input(link.source);
    buffer_printf(drawing->file, "    %s%u -> node%u [label=\"%.3g\", color=\"%s\", penwidth=%.2f];\n",
                  from_input ? "input" : "node",
                  from_input ? link.source : drawing->node_count + link.source - FIRST_NODE_SOURCE,
                  drawing->node_count + node, (double)link.weight, link.weight < 0 ? "#d9622b" : "#2f6fde",
                  0.6 + fmin(fabsf(link.weight), 3));
}

static void append_wiring(Drawing *drawing, const Wiring *wiring) {
    for (const uint32_t *input = wiring->inputs; input < wiring->inputs + wiring->input_count; input++) {
        if (drawing->has_input[*input]) continue;
        drawing->has_input[*input] = true;
        buffer_printf(drawing->file, "    input%u [shape=box, label=\"", *input);
        append_label(drawing->file, input_name(&drawing->strategy->features, *input).text);
        buffer_append_text(drawing->file, "\"];\n");
    }
    for (uint32_t node = 0; node < wiring->node_count; node++) {
        append_node(drawing, wiring, node);
        for (uint32_t i = wiring->first_link[node]; i < wiring->first_link[node + 1]; i++)
            append_link(drawing, wiring->links[i], node);
    }
    drawing->node_count += wiring->node_count;
}

static bool append_network(Drawing *drawing, const Genome *genome, Error *error) {
    Wiring wiring;
    bool ok = wiring_create(&wiring, genome, error);
    if (ok) append_wiring(drawing, &wiring);
    wiring_destroy(&wiring);
    return ok;
}

static bool append_champion(Drawing *drawing, Error *error) {
    TRY(append_network(drawing, &drawing->strategy->genome, error));
    buffer_append_text(drawing->file, "    {rank=sink;");
    for (uint32_t back = output_count_for(drawing->strategy->terms.rules.positions); back > 0; back--)
        buffer_printf(drawing->file, " node%u;", drawing->node_count - back);
    buffer_append_text(drawing->file, "}\n");
    return true;
}

static bool append_committee(Drawing *drawing, Error *error) {
    const Committee *committee = &drawing->strategy->committee;
    buffer_append_text(drawing->file, "    signal [peripheries=2];\n");
    for (const Member *member = committee->members; member < committee->members + committee->count; member++) {
        if (member->weight == 0) continue;
        if (member->kind == MEMBER_NETWORK)
            TRY(append_network(drawing, &member->genome, error));
        else
            buffer_printf(drawing->file, "    node%u [label=\"%s\"];\n", drawing->node_count++,
                          MEMBER_KIND_NAMES[member->kind]);
        buffer_printf(drawing->file, "    node%u -> signal [label=\"%.1f%%%s\", penwidth=%.2f];\n",
                      drawing->node_count - 1, 100 * member->weight, member->hedged ? ", hedged" : "",
                      0.6 + 6 * member->weight);
    }
    return true;
}

bool export_dot(Buffer *file, const RunStrategy *run, Error *error) {
    Drawing drawing = {.file = file, .strategy = &run->strategy};
    buffer_printf(file, "digraph %s {\n    rankdir=LR;\n    label=\"%s%s", MODEL_NAMES[run->strategy.model],
                  run_strategy_label(run).text, *run->run_name ? ": " : "");
    append_label(file, run->run_name);
    buffer_printf(file, "\\nverdict: %s\";\n", run_strategy_verdict(run));
    TRY(run->strategy.model == MODEL_CHAMPION ? append_champion(&drawing, error) : append_committee(&drawing, error));
    buffer_append_text(file, "}\n");
    return buffer_check(file, error);
}
