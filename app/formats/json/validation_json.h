#pragma once

#include "app/core/verdict/conclusions.h"
#include "app/formats/json/document.h"

/* Each adds to the open object. */
void permutations_put_members(Json *json, const PermutationOutcome *permutations);
void walk_put_members(Json *json, const WalkOutcome *walk);

/* Adds `permutation_test` and `walk_forward`: each is one of those objects, or null. */
void validations_put_members(Json *json, const Conclusions *conclusions);
