/* Permutation tests and walks forward as the commands print them. */
#pragma once

#include "app/cli/output/json.h"
#include "app/workflow/validation/stored.h"

/* Each adds the verdict's keys and its own to the open object. */
void permutations_put_members(Json *json, const StoredPermutations *stored);
void walk_put_members(Json *json, const StoredWalk *walk);

MUST_CHECK bool print_permutations(const StoredPermutations *stored, Error *error);
MUST_CHECK bool print_walk(const StoredWalk *walk, Error *error);

/* For a run's results: `permutation_test` and `walk_forward`, null where it has had none, or their verdicts as text. */
void validations_put_json(Json *json, const Conclusions *conclusions);
void print_validations(const Conclusions *conclusions);
