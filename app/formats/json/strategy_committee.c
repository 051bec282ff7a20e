/* A committee as JSON: its members, its sizing, and what drives it. */
#include <math.h>

#include "app/formats/json/genome_json.h"
#include "app/formats/json/strategy_parts.h"
#include "data/base/memory.h"

/* Far beyond any fitted figure, and small enough that no product of them overflows. */
#define LARGEST 1e30

typedef struct {
    const char *key;
    size_t offset;
    double least, most;
} SizingKey;

static const SizingKey SIZING_KEYS[] = {
    {"risk_a_bar", offsetof(Sizing, risk), 0, LARGEST},
    {"max_leverage", offsetof(Sizing, max_leverage), 0, LARGEST},
    {"buffer", offsetof(Sizing, buffer), 0, LARGEST},
    {"correlation", offsetof(Sizing, correlation), 0, 1},
    {"least_deviation", offsetof(Sizing, least_deviation), 0, LARGEST},
    {"usual_signal", offsetof(Sizing, usual_signal), 0, LARGEST},
    {"calibration", offsetof(Sizing, calibration), 0, LARGEST},
    {"common_plain", offsetof(Sizing, common[0]), -LARGEST, LARGEST},
    {"common_mixed", offsetof(Sizing, common[1]), -LARGEST, LARGEST},
    {"common_hedged", offsetof(Sizing, common[2]), -LARGEST, LARGEST},
    {"own_plain", offsetof(Sizing, own[0]), -LARGEST, LARGEST},
    {"own_mixed", offsetof(Sizing, own[1]), -LARGEST, LARGEST},
    {"own_hedged", offsetof(Sizing, own[2]), -LARGEST, LARGEST},
};
_Static_assert(SIGNAL_PRODUCTS == 3, "each product has two keys");

static double *figure_in(Sizing *sizing, const SizingKey *figure) {
    return (double *)((char *)sizing + figure->offset);
}

static void put_member(Json *json, const Member *member, const Strategy *strategy) {
    json_begin_object(json, NULL);
    json_put_text(json, "kind", MEMBER_KIND_NAMES[member->kind]);
    json_put_bool(json, "hedged", member->hedged);
    json_put_number(json, "weight", member->weight);
    json_put_number(json, "factor", member->factor);
    json_put_number(json, "held_out_score", member->held_out_score);
    if (member->kind == MEMBER_NETWORK) {
        json_put_integer(json, "island", member->island);
        json_put_integer(json, "place", member->place);
        json_put_value(json, "genome", genome_to_json(&member->genome, strategy));
    }
    json_end_object(json);
}

void committee_put_json(Json *json, const char *key, const Strategy *strategy) {
    const Committee *committee = &strategy->committee;
    Sizing sizing = committee->sizing;
    json_begin_object(json, key);
    json_put_number(json, "score", committee->score);
    json_put_integer(json, "trend_bars", committee->trend_bars);
    json_begin_object(json, "sizing");
    for (size_t i = 0; i < COUNT_OF(SIZING_KEYS); i++)
        json_put_number(json, SIZING_KEYS[i].key, *figure_in(&sizing, &SIZING_KEYS[i]));
    json_end_object(json);
    json_put_number(json, "holding", committee->holding);
    json_begin_array(json, "drivers");
    for (uint32_t i = 0; i < strategy->features.count; i++) json_put_number(json, NULL, committee->drivers[i]);
    json_end_array(json);
    json_begin_array(json, "members");
    for (uint32_t i = 0; i < committee->count; i++) put_member(json, &committee->members[i], strategy);
    json_end_array(json);
    json_end_object(json);
}

static bool read_number(json_t *object, const char *key, double least, double most, double *number, Error *error) {
    *number = NAN;
    return number_from_json(json_object_get(object, key), key, least, most, number, error) &&
           (!isnan(*number) || FAIL(error, "%s is missing", key));
}

static bool read_member(json_t *object, const Strategy *strategy, Member *member, Error *error) {
    json_t *kind_name, *score = NULL, *genome;
    json_int_t island, place;
    int kind = MEMBER_NETWORK, hedged;
    member->held_out_score = NAN;
    TRY(unpack_json(object, error, "{s:o s:b s?o}", "kind", &kind_name, "hedged", &hedged, "held_out_score", &score) &&
        choice_from_json(kind_name, "kind of member", MEMBER_KIND_NAMES, MEMBER_KIND_COUNT, &kind, error) &&
        number_from_json(score, "held_out_score", -LARGEST, LARGEST, &member->held_out_score, error) &&
        read_number(object, "weight", 0, 1, &member->weight, error) &&
        read_number(object, "factor", -LARGEST, LARGEST, &member->factor, error));
    member->kind = (MemberKind)kind;
    member->hedged = hedged;
    if (member->kind != MEMBER_NETWORK) return true;
    TRY(unpack_json(object, error, "{s:I s:I s:o}", "island", &island, "place", &place, "genome", &genome));
    if (island < 0 || island > INT32_MAX || place < 0 || place > INT32_MAX)
        return FAIL(error, "a member's island or place is out of range");
    member->island = (uint32_t)island;
    member->place = (uint32_t)place;
    return genome_from_json(genome, strategy, &member->genome, error);
}

bool committee_from_json(json_t *object, Strategy *strategy, Error *error) {
    Committee *committee = &strategy->committee;
    json_t *sizing, *members, *drivers;
    json_int_t trend_bars;
    TRY(unpack_json(object, error, "{s:I s:o s:o s:o}", "trend_bars", &trend_bars, "sizing", &sizing, "drivers",
                    &drivers, "members", &members) &&
        read_number(object, "score", -LARGEST, LARGEST, &committee->score, error) &&
        read_number(object, "holding", -LARGEST, LARGEST, &committee->holding, error));
    if (trend_bars < 1 || trend_bars > LONGEST_FEATURE_SPAN) return FAIL(error, "trend_bars is out of range");
    committee->trend_bars = (uint32_t)trend_bars;
    committee->sizing.positions = strategy->terms.rules.positions;
    for (const SizingKey *figure = SIZING_KEYS; figure < SIZING_KEYS + COUNT_OF(SIZING_KEYS); figure++)
        TRY(read_number(sizing, figure->key, figure->least, figure->most, figure_in(&committee->sizing, figure),
                        error));
    for (uint32_t i = 0; i < strategy->features.count; i++)
        TRY(number_from_json(json_array_get(drivers, i), "a driver", -LARGEST, LARGEST, &committee->drivers[i], error));
    if (json_array_size(members) == 0) return FAIL(error, "the committee has no members");
    TRY(ALLOCATE(committee->members, json_array_size(members), error));
    committee->count = (uint32_t)json_array_size(members);
    for (uint32_t i = 0; i < committee->count; i++)
        TRY(read_member(json_array_get(members, i), strategy, &committee->members[i], error));
    return true;
}
