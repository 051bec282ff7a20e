#include "app/formats/json/genome_json.h"

#include <math.h>
#include <string.h>

#include "gpu/rules.h"

static void put_node(Json *json, const NodeGene *node) {
    json_begin_object(json, NULL);
    json_put_integer(json, "id", node->id);
    if (node->id - FIRST_OUTPUT_ID < DECISION_COUNT)
        json_put_text(json, "output", DECISION_NAMES[node->id - FIRST_OUTPUT_ID]);
    json_put_float(json, "bias", node->bias);
    json_put_text(json, "activation", ACTIVATION_NAMES[node->activation]);
    json_put_text(json, "aggregation", AGGREGATION_NAMES[node->aggregation]);
    json_end_object(json);
}

static void put_connection(Json *json, const ConnectionGene *connection, const FeatureSet *features) {
    json_begin_object(json, NULL);
    if (is_input(connection->from)) {
        json_put_text(json, "feature", features->features[input_feature(connection->from)].name);
        json_put_integer(json, "lag", input_lag(connection->from));
    } else {
        json_put_integer(json, "from", connection->from);
    }
    json_put_integer(json, "to", connection->to);
    json_put_float(json, "weight", connection->weight);
    json_put_bool(json, "enabled", connection->enabled);
    json_end_object(json);
}

void genome_put_json(Json *json, const char *key, const Genome *genome, const FeatureSet *features) {
    json_begin_object(json, key);
    json_begin_array(json, "nodes");
    for (uint32_t i = 0; i < genome->node_count; i++) put_node(json, &genome->nodes[i]);
    json_end_array(json);
    json_begin_array(json, "connections");
    for (uint32_t i = 0; i < genome->connection_count; i++) put_connection(json, &genome->connections[i], features);
    json_end_array(json);
    json_end_object(json);
}

static bool read_name(const char *name, const char *const *names, uint16_t count, uint16_t *index, Error *error) {
    for (*index = 0; *index < count; ++*index)
        if (strcmp(names[*index], name) == 0) return true;
    return FAIL(error, "no kind of node is named \"%s\"", name);
}

static bool read_node_id(json_int_t number, uint32_t *id, Error *error) {
    *id = (uint32_t)number;
    return (number >= FIRST_OUTPUT_ID && number <= UINT32_MAX) || FAIL(error, "a node's id is missing or out of range");
}

static bool read_weight(double number, float *weight, Error *error) {
    if (!(fabs(number) <= MAX_WEIGHT)) return FAIL(error, "the weight or bias %g is out of range", number);
    *weight = (float)number;
    return true;
}

static bool read_node(json_t *object, NodeGene *node, Error *error) {
    json_int_t id;
    double bias;
    const char *activation, *aggregation;
    return unpack_json(object, error, "{s:I s:F s:s s:s}", "id", &id, "bias", &bias, "activation", &activation,
                       "aggregation", &aggregation) &&
           read_node_id(id, &node->id, error) && read_weight(bias, &node->bias, error) &&
           read_name(activation, ACTIVATION_NAMES, ACTIVATION_COUNT, &node->activation, error) &&
           read_name(aggregation, AGGREGATION_NAMES, AGGREGATION_COUNT, &node->aggregation, error);
}

static bool read_input(const char *name, json_int_t lag, const FeatureSet *features, uint32_t *id, Error *error) {
    if (lag < 0 || lag >= MAX_WINDOW) return FAIL(error, "a lag of %s is missing or out of range", name);
    for (uint32_t feature = 0; feature < features->count; feature++) {
        *id = input_id(feature, (uint32_t)lag);
        if (strcmp(features->features[feature].name, name) == 0) return true;
    }
    return FAIL(error, "a connection reads %s, which is not among the features", name);
}

static bool read_connection(json_t *object, const FeatureSet *features, ConnectionGene *connection, Error *error) {
    json_int_t from = -1, lag = -1, to;
    const char *feature = NULL;
    double weight;
    int enabled;
    TRY(unpack_json(object, error, "{s?s s?I s?I s:I s:F s:b}", "feature", &feature, "lag", &lag, "from", &from, "to",
                    &to, "weight", &weight, "enabled", &enabled));
    connection->enabled = enabled != 0;
    TRY(feature ? read_input(feature, lag, features, &connection->from, error)
                : read_node_id(from, &connection->from, error));
    return read_node_id(to, &connection->to, error) && read_weight(weight, &connection->weight, error);
}

bool genome_read_json(json_t *object, const FeatureSet *features, Shape shape, Genome *genome, Error *error) {
    json_t *nodes, *connections;
    *genome = (Genome){0};
    TRY(unpack_json(object, error, "{s:o s:o}", "nodes", &nodes, "connections", &connections));
    size_t node_count = json_array_size(nodes), connection_count = json_array_size(connections);
    if (!json_is_array(nodes) || !json_is_array(connections) || node_count > MAX_NODES ||
        connection_count > MAX_CONNECTIONS)
        return FAIL(error, "a genome has lists of at most %d nodes and %d connections", MAX_NODES, MAX_CONNECTIONS);
    TRY(genome_create(genome, (uint32_t)node_count, (uint32_t)connection_count, error));
    for (size_t i = 0; i < node_count; i++) TRY(read_node(json_array_get(nodes, i), &genome->nodes[i], error));
    for (size_t i = 0; i < connection_count; i++)
        TRY(read_connection(json_array_get(connections, i), features, &genome->connections[i], error));
    return genome_validate(genome, shape, error);
}
