/* The network as a Graphviz graph. */
#include <math.h>

#include "app/formats/export/export.h"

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

static void append_node(Buffer *file, const Wiring *wiring, uint32_t node) {
    const Row *row = &wiring->nodes[node];
    buffer_printf(file, "    node%u [label=\"", node);
    if (node >= wiring->first_output) buffer_printf(file, "%s\\n", DECISION_NAMES[node - wiring->first_output]);
    buffer_printf(file, "%s(%s %+.3g)\"%s];\n", ACTIVATION_NAMES[row->activation], AGGREGATION_NAMES[row->aggregation],
                  (double)row->bias, node >= wiring->first_output ? ", peripheries=2" : "");
}

static void append_link(Buffer *file, Connection link, uint32_t node) {
    bool from_input = is_input(link.source);
    buffer_printf(file, "    %s%u -> node%u [label=\"%.3g\", color=\"%s\", penwidth=%.2f];\n",
                  from_input ? "input" : "node", from_input ? link.source : link.source - FIRST_NODE_SOURCE, node,
                  (double)link.weight, link.weight < 0 ? "#d9622b" : "#2f6fde", 0.6 + fmin(fabsf(link.weight), 3));
}

void export_dot(const RunStrategy *champion, const Wiring *wiring, Buffer *file) {
    buffer_printf(file, "digraph champion {\n    rankdir=LR;\n    label=\"%s%s", champion_label(champion).text,
                  *champion->run_name ? ": " : "");
    append_label(file, champion->run_name);
    buffer_append_text(file, "\";\n");
    for (uint32_t i = 0; i < wiring->input_count; i++) {
        buffer_printf(file, "    input%u [shape=box, label=\"", wiring->inputs[i]);
        append_label(file, input_name(&champion->strategy.features, wiring->inputs[i]).text);
        buffer_append_text(file, "\"];\n");
    }
    for (uint32_t node = 0; node < wiring->node_count; node++) {
        append_node(file, wiring, node);
        for (uint32_t i = wiring->first_link[node]; i < wiring->first_link[node + 1]; i++)
            append_link(file, wiring->links[i], node);
    }
    buffer_append_text(file, "    {rank=sink;");
    for (uint32_t node = wiring->first_output; node < wiring->node_count; node++) buffer_printf(file, " node%u;", node);
    buffer_append_text(file, "}\n}\n");
}
