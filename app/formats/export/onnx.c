/* The network as an ONNX model. The operations of gpu/lanes.h here add to a graph, so the table of gpu/nodes.h
 * writes it. */
#include "app/formats/export/export.h"
#include "app/formats/export/onnx_graph.h"

static Tensor apply(OnnxGraph *graph, const char *type, Tensor a, Tensor b, Tensor c) {
    return onnx_apply(graph, (Operation){.type = type, .operands = {a, b, c}});
}

static Tensor cast(OnnxGraph *graph, Tensor x, OnnxType type) {
    return onnx_apply(graph, (Operation){"Cast", {x}, "to", type});
}

#define UNARY(type, x) apply(graph, type, x, 0, 0)
#define BINARY(type, a, b) apply(graph, type, a, b, 0)
#define wide(x) cast(graph, x, ONNX_DOUBLE)
#define narrow(x) cast(graph, x, ONNX_FLOAT)
#define wide_constant(x) onnx_constant(graph, ONNX_DOUBLE, x)

/* ONNX has no fused multiply-add, and a runtime may estimate a reciprocal. Through doubles, both round as ours do. */
static Tensor multiply_add(OnnxGraph *graph, Tensor a, Tensor b, Tensor c) {
    return narrow(BINARY("Add", BINARY("Mul", wide(a), wide(b)), wide(c)));
}

static Tensor invert(OnnxGraph *graph, Tensor x) { return narrow(BINARY("Div", wide_constant(1), wide(x))); }

#define real(x) onnx_constant(graph, ONNX_FLOAT, x)
#define times(a, b) BINARY("Mul", a, b)
#define minimum(a, b) BINARY("Min", a, b)
#define maximum(a, b) BINARY("Max", a, b)
#define magnitude(x) UNARY("Abs", x)
#define less(a, b) BINARY("Less", a, b)
#define at_most(a, b) BINARY("LessOrEqual", a, b)
#define choose(mask, yes, no) apply(graph, "Where", mask, yes, no)
#define fused(a, b, c) multiply_add(graph, a, b, c)
#define reciprocal(x) invert(graph, x)

typedef struct {
    OnnxGraph graph;
    const Strategy *strategy;
    Tensor features; /* [bars, feature * window + lag] */
    Tensor nodes[MAX_NODES];
} Builder;

static Tensor column_of(OnnxGraph *graph, Tensor matrix, uint32_t index) {
    return onnx_apply(graph, (Operation){"Gather", {matrix, onnx_constant(graph, ONNX_INT64, index)}, "axis", 1});
}

static Tensor read_source(Builder *builder, uint32_t source) {
    if (!is_input(source)) return builder->nodes[source - FIRST_NODE_SOURCE];
    OnnxGraph *graph = &builder->graph;
    uint32_t feature = input_feature(source);
    double centre = builder->strategy->scaling.centre[feature], spread = builder->strategy->scaling.spread[feature];
    if (spread == 0) return real(0);
    Tensor value = column_of(graph, builder->features, feature * builder->strategy->window + input_lag(source));
    Tensor scaled = narrow(BINARY("Div", BINARY("Sub", wide(value), wide_constant(centre)), wide_constant(spread)));
    return within(scaled, FEATURE_LIMIT);
}

static Tensor aggregate(Builder *builder, const Row *node, const Connection *links, uint32_t count) {
    OnnxGraph *graph = &builder->graph;
    bool is_sum = node->aggregation == AGGREGATION_SUM || count == 0;
    Tensor total = is_sum ? real(node->bias) : 0;
    for (uint32_t i = 0; i < count; i++) {
        Tensor source = read_source(builder, links[i].source), weight = real(links[i].weight);
        Tensor term = is_sum ? fused(weight, source, total) : times(weight, source);
        if (is_sum || i == 0) total = term;
#define TAKE_IN(constant, name, value) \
    if (i > 0 && node->aggregation == (constant)) total = value;
        OTHER_AGGREGATIONS(TAKE_IN)
    }
    return is_sum ? total : BINARY("Add", total, real(node->bias));
}

static Tensor activate(OnnxGraph *graph, Activation activation, Tensor x) {
#define ACTIVATE(constant, name, value) \
    if (activation == (constant)) return value;
    ACTIVATIONS(ACTIVATE)
    return x;
}

/* An output that reads no input is one number, until it is expanded to a number for each bar. */
static void add_outputs(Builder *builder, const Wiring *wiring) {
    OnnxGraph *graph = &builder->graph;
    uint32_t count = wiring->node_count - wiring->first_output;
    Tensor shape = UNARY("Shape", column_of(graph, builder->features, 0));
    Operation join = {.type = "Concat", .attribute = "axis", .value = 1};
    for (uint32_t i = 0; i < count; i++)
        join.operands[i] = BINARY("Expand", builder->nodes[wiring->first_output + i], shape);
    Tensor outputs = onnx_apply(graph, join), best = onnx_apply(graph, (Operation){"ArgMax", {outputs}, "axis", 1});
    onnx_output(graph, &(OnnxPort){"decision", "0 hold, 1 buy, 2 sell, 3 exit", ONNX_INT64, 0, {0}},
                BINARY("Squeeze", best, onnx_constant(graph, ONNX_INT64, 1)));
    onnx_output(graph, &(OnnxPort){"outputs", "a value for each decision; the largest wins", ONNX_FLOAT, 1, {count}},
                outputs);
}

static void describe(OnnxGraph *graph, const RunStrategy *champion) {
    const FeatureSet *features = &champion->strategy.features;
    Json names = {0}, whole = {0};
    json_begin_array(&names, NULL);
    for (uint32_t i = 0; i < features->count; i++) json_put_text(&names, NULL, features->features[i].name);
    json_end_array(&names);
    onnx_describe(graph, "features", &names.text);
    champion_put_json(&whole, champion);
    onnx_describe(graph, "strategy", &whole.text);
}

void export_onnx(const RunStrategy *champion, const Wiring *wiring, Buffer *file) {
    _Static_assert((int)MAX_OUTPUTS <= (int)ONNX_MAX_OPERANDS, "one Concat joins the outputs");
    Builder builder = {.strategy = &champion->strategy};
    OnnxGraph *graph = &builder.graph;
    OnnxPort input = {"features",
                      "[bar, feature, lag], unscaled; lag 0 is the bar that has just closed",
                      ONNX_FLOAT,
                      2,
                      {champion->strategy.features.count, champion->strategy.window}};
    builder.features = UNARY("Flatten", onnx_input(graph, &input));
    for (uint32_t i = 0; i < wiring->node_count; i++) {
        const uint32_t *first = &wiring->first_link[i];
        Tensor total = aggregate(&builder, &wiring->nodes[i], wiring->links + first[0], first[1] - first[0]);
        builder.nodes[i] = activate(graph, wiring->nodes[i].activation, total);
    }
    add_outputs(&builder, wiring);
    describe(graph, champion);
    onnx_finish(graph, file);
}
