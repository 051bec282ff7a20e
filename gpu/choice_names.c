/* What the settings, the database and the exports call each choice. */
#include "gpu/evaluator.h"
#include "gpu/nodes.h"

const char *const DECISION_NAMES[DECISION_COUNT] = {"hold", "buy", "sell", "exit"};
const char *const POSITIONS_NAMES[POSITIONS_COUNT] = {"long-short", "long-only", "always-in", "neutral"};
const char *const QUOTES_NAMES[QUOTES_COUNT] = {"mid", "bid"};
const char *const BACKEND_NAMES[BACKEND_COUNT] = {"auto", "cuda", "cpu"};
const char *const VECTORS_NAMES[VECTORS_COUNT] = {"auto", "avx512", "avx2", "portable"};

#define NODE_NAME(constant, name, value) name,
const char *const ACTIVATION_NAMES[ACTIVATION_COUNT] = {ACTIVATIONS(NODE_NAME)};
const char *const AGGREGATION_NAMES[AGGREGATION_COUNT] = {"sum", OTHER_AGGREGATIONS(NODE_NAME)};
