/* Writes JSON into a buffer. `key` names a member of an object, and is NULL elsewhere.
 * The text is valid UTF-8 and holds no control code, whatever went in. */
#pragma once

#include <stdint.h>

#include "data/base/buffer.h"

/* Starts as {0} for one line, or with `indented_depth` levels laid out a member to a line. */
typedef struct {
    Buffer text;
    uint32_t indented_depth;
    uint32_t depth;
    bool after_value;
} Json;

/* For a command's --json. */
#define JSON_INDENTED ((Json){.indented_depth = UINT32_MAX})

void json_begin_object(Json *json, const char *key);
void json_end_object(Json *json);
void json_begin_array(Json *json, const char *key);
void json_end_array(Json *json);

/* NULL text, and a number that is not finite, are written as null. Numbers read back exactly. */
void json_put_text(Json *json, const char *key, const char *text);
void json_put_number(Json *json, const char *key, double value);
void json_put_float(Json *json, const char *key, float value);
void json_put_integer(Json *json, const char *key, int64_t value);
void json_put_bool(Json *json, const char *key, bool value);
void json_put_null(Json *json, const char *key);
/* `value` is JSON already. */
void json_put_raw(Json *json, const char *key, const char *value);

/* Writes the document and a newline to stdout, and frees it. */
MUST_CHECK bool json_print(Json *json, Error *error);
