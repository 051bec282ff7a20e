/* The strategy in the report: a champion's network and rule, or a committee's members and what drives them. */
#include "app/core/strategy/formula.h"
#include "app/core/strategy/wiring.h"
#include "app/formats/report/chart.h"
#include "app/formats/report/report.h"

/* Its links are [source, weight], where the inputs are numbered first and the nodes after them. */
static void put_node(Json *json, const Wiring *wiring, uint32_t index) {
    const Row *node = &wiring->nodes[index];
    json_begin_object(json, NULL);
    if (index >= wiring->first_output) json_put_text(json, "output", DECISION_NAMES[index - wiring->first_output]);
    json_put_text(json, "activation", ACTIVATION_NAMES[node->activation]);
    json_put_text(json, "aggregation", AGGREGATION_NAMES[node->aggregation]);
    json_put_float(json, "bias", node->bias);
    json_begin_array(json, "links");
    for (uint32_t i = wiring->first_link[index]; i < wiring->first_link[index + 1]; i++) {
        Connection link = wiring->links[i];
        uint32_t source = is_input(link.source) ? 0 : wiring->input_count + link.source - FIRST_NODE_SOURCE;
        while (is_input(link.source) && wiring->inputs[source] != link.source) source++;
        json_begin_array(json, NULL);
        json_put_integer(json, NULL, source);
        put_rounded(json, link.weight);
        json_end_array(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static bool put_network(Json *json, const Strategy *strategy, Error *error) {
    Wiring wiring;
    bool ok = wiring_create(&wiring, &strategy->genome, error);
    json_begin_array(json, "inputs");
    for (uint32_t i = 0; ok && i < wiring.input_count; i++)
        json_put_text(json, NULL, input_name(&strategy->features, wiring.inputs[i]).text);
    json_end_array(json);
    json_begin_array(json, "nodes");
    for (uint32_t i = 0; ok && i < wiring.node_count; i++) put_node(json, &wiring, i);
    json_end_array(json);
    wiring_destroy(&wiring);
    return ok;
}

static bool put_champion(Json *json, const Strategy *strategy, Buffer *formula, Error *error) {
    json_begin_object(json, "network");
    TRY(put_network(json, strategy, error));
    json_begin_object(json, "rule");
    for (Decision output = 0; output < output_count_for(strategy->terms.rules.positions); output++) {
        buffer_clear(formula);
        TRY(append_output_formula(formula, strategy, output, error));
        json_put_text(json, DECISION_NAMES[output], formula->bytes);
    }
    json_end_object(json);
    json_end_object(json);
    return true;
}

static bool put_member(Json *json, const Strategy *strategy, const Member *member, Buffer *formula, Error *error) {
    buffer_clear(formula);
    TRY(append_member_formula(formula, strategy, member, error));
    json_begin_object(json, NULL);
    json_put_text(json, "kind", MEMBER_KIND_NAMES[member->kind]);
    json_put_number(json, "weight", member->weight);
    json_put_number(json, "score", member->held_out_score);
    json_put_bool(json, "hedged", member->hedged);
    json_put_text(json, "formula", formula->bytes);
    json_end_object(json);
    return true;
}

static bool put_committee(Json *json, const Strategy *strategy, Buffer *formula, Error *error) {
    const Committee *committee = &strategy->committee;
    json_begin_object(json, "committee");
    json_put_integer(json, "size", committee->count);
    json_put_number(json, "holding", committee->holding);
    json_begin_array(json, "members");
    for (const Member *member = committee->members; member < committee->members + committee->count; member++)
        if (member->weight > 0) TRY(put_member(json, strategy, member, formula, error));
    json_end_array(json);
    json_begin_array(json, "drivers");
    for (uint32_t i = 0; i < strategy->features.count; i++) {
        json_begin_array(json, NULL);
        json_put_text(json, NULL, strategy->features.features[i].name);
        json_put_number(json, NULL, committee->drivers[i]);
        json_end_array(json);
    }
    json_end_array(json);
    json_end_object(json);
    return true;
}

bool report_put_strategy(Json *json, const Strategy *strategy, Error *error) {
    Buffer formula = {0};
    bool ok = strategy->model == MODEL_CHAMPION ? put_champion(json, strategy, &formula, error)
                                                : put_committee(json, strategy, &formula, error);
    buffer_destroy(&formula);
    return ok;
}
