/* Reads JSON, with Jansson. */
#pragma once

#include <jansson.h>

#include "data/base/error.h"

/* The caller passes `document` to json_decref. */
MUST_CHECK bool parse_json(const char *text, json_t **document, Error *error);

/* Fills the variables that a json_unpack format names. */
MUST_CHECK bool unpack_json(json_t *value, Error *error, const char *format, ...);
