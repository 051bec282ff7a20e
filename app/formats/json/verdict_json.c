#include "app/formats/json/verdict_json.h"

void verdict_put_members(Json *json, const Verdict *verdict) {
    json_put_text(json, "verdict", FINDING_NAMES[verdict->finding]);
    json_put_text(json, "reason", verdict->reason);
    json_put_number(json, "p_value", verdict->evidence[EVIDENCE_P_VALUE]);
    json_begin_object(json, "evidence");
    for (int i = 0; i < EVIDENCE_COUNT; i++) json_put_number(json, EVIDENCE_NAMES[i], verdict->evidence[i]);
    json_end_object(json);
    json_begin_array(json, "caveats");
    for (uint32_t i = 0; i < verdict->caveat_count; i++) json_put_text(json, NULL, verdict->caveats[i]);
    json_end_array(json);
}
