/* The parts of a strategy's JSON. Private to this folder. Each reader validates, and names the key that is wrong. */
#pragma once

#include "app/core/strategy/strategy.h"
#include "app/formats/json/document.h"
#include "app/formats/json/json_reader.h"

/* The keys `rules`, `costs`, `session` and `reading`, of the open object or of the document. */
void terms_put_members(Json *json, const Strategy *strategy);
MUST_CHECK bool terms_from_json(json_t *document, Strategy *strategy, Error *error);

/* Reading completes a strategy that has all else. */
void committee_put_json(Json *json, const char *key, const Strategy *strategy);
MUST_CHECK bool committee_from_json(json_t *object, Strategy *strategy, Error *error);

/* Each leaves its result alone where the value is absent or null. */
MUST_CHECK bool number_from_json(json_t *value, const char *key, double least, double most, double *number,
                                 Error *error);
MUST_CHECK bool choice_from_json(json_t *value, const char *key, const char *const *names, int count, int *choice,
                                 Error *error);
