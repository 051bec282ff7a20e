#include "app/formats/json/validation_json.h"

#include "app/formats/json/results_json.h"
#include "app/formats/json/verdict_json.h"

void permutations_put_members(Json *json, const PermutationOutcome *permutations) {
    verdict_put_members(json, &permutations->verdict);
    json_put_integer(json, "permutations", permutations->count);
    json_begin_array(json, "statistics");
    for (uint32_t i = 0; i < permutations->count; i++) json_put_number(json, NULL, permutations->statistics[i]);
    json_end_array(json);
}

void walk_put_members(Json *json, const WalkOutcome *walk) {
    verdict_put_members(json, &walk->verdict);
    json_put_integer(json, "walk_id", walk->id);
    json_put_bool(json, "anchored", walk->anchored);
    summary_put_json(json, PERIOD_NAMES[PERIOD_TEST], &walk->joined);
    json_begin_array(json, "folds");
    for (uint32_t i = 0; i < walk->fold_count; i++) {
        if (!walk->folds[i].run_id) continue;
        json_begin_object(json, NULL);
        json_put_integer(json, "fold", i + 1);
        json_put_integer(json, "run_id", walk->folds[i].run_id);
        json_put_time(json, "trained_from", walk->folds[i].trained_from);
        for (int period = 0; period < PERIOD_COUNT; period++)
            summary_put_json(json, PERIOD_NAMES[period], &walk->folds[i].periods[period]);
        json_end_object(json);
    }
    json_end_array(json);
}

void validations_put_members(Json *json, const Conclusions *conclusions) {
    if (conclusions->permutations.count) {
        json_begin_object(json, "permutation_test");
        permutations_put_members(json, &conclusions->permutations);
        json_end_object(json);
    } else {
        json_put_null(json, "permutation_test");
    }
    if (conclusions->walk.id) {
        json_begin_object(json, "walk_forward");
        walk_put_members(json, &conclusions->walk);
        json_end_object(json);
    } else {
        json_put_null(json, "walk_forward");
    }
}
