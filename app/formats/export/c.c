/* The strategy as one C file: the program's own formulas and rules, the champion's tables, and c/step.h.
 * Numbers are written in hexadecimal, which is exact. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "app/formats/export/export.h"
#include "data/base/memory.h"

extern const char EXPORT_INTERFACE_H[], EXPORT_EXACT_C[], EXPORT_FORMULAS_H[], EXPORT_LANES_H[], EXPORT_NODES_H[],
    EXPORT_RULES_H[], EXPORT_FOLLOWER_H[], EXPORT_TABLES_H[], EXPORT_STEP_H[];

#define CONSTANT_NAME(constant, name, value) #constant,
static const char *const ACTIVATION_CONSTANTS[] = {ACTIVATIONS(CONSTANT_NAME)};
static const char *const AGGREGATION_CONSTANTS[] = {"AGGREGATION_SUM", OTHER_AGGREGATIONS(CONSTANT_NAME)};

_Static_assert(MAX_FEATURE_SPANS == 3, "c/tables.h has three spans");

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

/* Leaves out the lines that tie a file to the others. */
static void append_source(Buffer *file, const char *text) {
    buffer_append_text(file, "\n");
    for (size_t length; *text; text += length) {
        length = strcspn(text, "\n");
        length += text[length] == '\n';
        if (!starts_with(text, "#include \"") && !starts_with(text, "#pragma once")) buffer_append(file, text, length);
    }
}

/* Users' text appears only in such literals, where all but the plainest characters are octal. */
static void append_literal(Buffer *file, const char *text) {
    buffer_append_text(file, "\"");
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        buffer_printf(file, *at < 0x80 && (isalnum(*at) || strchr(" :_-.", *at)) ? "%c" : "\\%03o", *at);
    buffer_append_text(file, "\"");
}

static void append_columns(Buffer *file, const FeatureSet *features) {
    uint32_t count = 0;
    buffer_append_text(file, "static const char *const COLUMN_NAMES[] = {");
    for (const Feature *feature = features->features; feature < features->features + features->count; feature++) {
        if (!feature_column(feature)) continue;
        append_literal(file, feature_column(feature));
        buffer_append_text(file, ", ");
        count++;
    }
    buffer_printf(file, "NULL};\n#define COLUMN_COUNT %u\n", count);
}

static void append_features(Buffer *file, const Strategy *strategy) {
    buffer_append_text(file, "\nstatic const StrategyFeature FEATURES[FEATURE_COUNT] = {\n");
    for (uint32_t i = 0, columns = 0; i < strategy->features.count; i++) {
        const Feature *feature = &strategy->features.features[i];
        buffer_append_text(file, "    {");
        append_literal(file, feature->name);
        buffer_printf(file, ", %s, {%u, %u, %u}, %u, %a, %a},\n", feature_describe(feature->kind)->formula,
                      feature->spans[0], feature->spans[1], feature->spans[2], feature_column(feature) ? columns++ : 0,
                      strategy->scaling.centre[i], strategy->scaling.spread[i]);
    }
    buffer_append_text(file, "};\n");
}

static void append_network(Buffer *file, const Wiring *wiring) {
    buffer_append_text(file, "\nstatic const StrategyNode NODES[NODE_COUNT] = {\n");
    for (uint32_t i = 0; i < wiring->node_count; i++) {
        const Row *node = &wiring->nodes[i];
        buffer_printf(file, "    {%s, %s, %aF, %u}, /* %s, bias %.4g */\n", ACTIVATION_CONSTANTS[node->activation],
                      AGGREGATION_CONSTANTS[node->aggregation], (double)node->bias,
                      wiring->first_link[i + 1] - wiring->first_link[i],
                      i < wiring->first_output ? "hidden" : DECISION_NAMES[i - wiring->first_output],
                      (double)node->bias);
    }
    buffer_append_text(file, "};\n\nstatic const StrategyLink LINKS[] = {\n");
    for (uint32_t i = 0; i < wiring->first_link[wiring->node_count]; i++) {
        Connection link = wiring->links[i];
        if (is_input(link.source))
            buffer_printf(file, "    {INPUT(%u, %u), ", input_feature(link.source), input_lag(link.source));
        else
            buffer_printf(file, "    {NODE(%u), ", link.source - FIRST_NODE_SOURCE);
        buffer_printf(file, "%aF}, /* %.4g */\n", (double)link.weight, (double)link.weight);
    }
    buffer_append_text(file, "    {0, 0}, /* unused: an array may not be empty */\n};\n");
}

static void append_rules(Buffer *file, const Rules *rules) {
    const struct {
        const char *name;
        double value;
    } members[] = {{"costs.fee", rules->costs.fee},
                   {"costs.slippage", rules->costs.slippage},
                   {"stop_loss", rules->stop_loss},
                   {"take_profit", rules->take_profit},
                   {"costs.carry_long", rules->costs.carry_long},
                   {"costs.carry_short", rules->costs.carry_short}};
    buffer_printf(file, "\nstatic const Rules RULES = {\n    .positions = (Positions)%d, /* %s */\n",
                  (int)rules->positions, POSITIONS_NAMES[rules->positions]);
    for (size_t i = 0; i < COUNT_OF(members); i++)
        buffer_printf(file, "    .%s = %a, /* %g */\n", members[i].name, members[i].value, members[i].value);
    buffer_append_text(file, "};\n");
}

static void append_sizes(Buffer *file, const RunStrategy *champion, const Wiring *wiring) {
    const Strategy *strategy = &champion->strategy;
    buffer_printf(file, "\n/* The champion: %s, exported by evotrade %s. */\n#define RUN_NAME ",
                  champion_label(champion).text, EVOTRADE_VERSION);
    append_literal(file, champion->run_name);
    buffer_printf(file, "\n#define BAR_MICROSECONDS INT64_C(%" PRId64 ")\n#define FEATURE_LIMIT %a\n",
                  strategy->bar_size, (double)FEATURE_LIMIT);
    buffer_printf(file, "enum { FEATURE_COUNT = %u, WARM_UP = %u, WINDOW = %u, NODE_COUNT = %u, OUTPUT_COUNT = %u };\n",
                  strategy->features.count, feature_set_warm_up(&strategy->features), strategy->window,
                  wiring->node_count, wiring->node_count - wiring->first_output);
}

void export_c(const RunStrategy *champion, const Wiring *wiring, Buffer *file) {
    const char *const shared[] = {EXPORT_EXACT_C, EXPORT_FORMULAS_H, EXPORT_LANES_H, EXPORT_NODES_H,
                                  EXPORT_RULES_H, EXPORT_FOLLOWER_H, EXPORT_TABLES_H};
    buffer_append_text(file, EXPORT_INTERFACE_H);
    buffer_append_text(file, "\n#ifndef EVOTRADE_HEADER_ONLY\n");
    for (size_t i = 0; i < COUNT_OF(shared); i++) append_source(file, shared[i]);
    append_sizes(file, champion, wiring);
    append_columns(file, &champion->strategy.features);
    append_features(file, &champion->strategy);
    append_network(file, wiring);
    append_rules(file, &champion->strategy.rules);
    append_source(file, EXPORT_STEP_H);
    buffer_append_text(file, "#endif\n");
}
