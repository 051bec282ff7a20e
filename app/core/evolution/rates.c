#include "app/core/evolution/rates.h"

#include "gpu/nodes.h"

const EvolutionSettings DEFAULT_EVOLUTION = {
    .population = 256,
    .initial_connections = 4,
    .max_nodes = 32,
    .max_connections = 128,
    .activations = 1U << ACTIVATION_CLAMPED | 1U << ACTIVATION_IDENTITY | 1U << ACTIVATION_STEP |
                   1U << ACTIVATION_RELU | 1U << ACTIVATION_ABS,
    .aggregations = 1U << AGGREGATION_SUM | 1U << AGGREGATION_PRODUCT,
    .lag_bias = 0.7,

    .add_connection_rate = 0.25,
    .remove_connection_rate = 0.15,
    .move_connection_rate = 0.2,
    .toggle_rate = 0.02,
    .add_node_rate = 0.08,
    .remove_node_rate = 0.05,
    .activation_rate = 0.15,
    .aggregation_rate = 0.1,
    .weight_rate = 0.3,
    .bias_rate = 0.2,
    .replace_rate = 0.1,
    .weight_power = 0.5,
    .bias_power = 0.2,
    .max_weight = 8,

    .crossover_rate = 0.5,
    .interspecies_rate = 0.01,
    .survival = 0.25,
    .elites = 1,
    .stagnation = 15,
    .kept_species = 2,

    .target_species = 10,
    .threshold = 1,
    .disjoint_weight = 1,
    .difference_weight = 0.3,

    .migration_interval = 50,
    .migrants = 1,
};
