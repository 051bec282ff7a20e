#include "app/cli/output/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "app/cli/output/console.h"
#include "data/base/text.h"

static void append_string(Buffer *buffer, const char *text) {
    buffer_append_text(buffer, "\"");
    while (*text) {
        unsigned code;
        size_t length = utf8_decode(text, &code);
        if (length == 0)
            buffer_append_text(buffer, "\\ufffd");
        else if (code == '"' || code == '\\')
            buffer_printf(buffer, "\\%c", *text);
        else if (code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x2069))
            buffer_printf(buffer, "\\u%04x", code);
        else
            buffer_append(buffer, text, length);
        text += length ? length : 1;
    }
    buffer_append_text(buffer, "\"");
}

static void start_line(Json *json, uint32_t depth) { buffer_printf(&json->text, "\n%*s", 2 * (int)depth, ""); }

static void begin_value(Json *json, const char *key) {
    bool indented = json->depth > 0 && json->depth <= json->indented_depth;
    if (json->after_value) buffer_append_text(&json->text, json->indented_depth && !indented ? ", " : ",");
    if (indented) start_line(json, json->depth);
    if (key) {
        append_string(&json->text, key);
        buffer_append_text(&json->text, json->indented_depth ? ": " : ":");
    }
    json->after_value = true;
}

void json_put_raw(Json *json, const char *key, const char *value) {
    begin_value(json, key);
    buffer_append_text(&json->text, value);
}

static void begin(Json *json, const char *key, const char *bracket) {
    json_put_raw(json, key, bracket);
    json->depth++;
    json->after_value = false;
}

static void end(Json *json, const char *bracket) {
    if (json->after_value && json->depth <= json->indented_depth) start_line(json, json->depth - 1);
    buffer_append_text(&json->text, bracket);
    json->depth--;
    json->after_value = true;
}

void json_begin_object(Json *json, const char *key) { begin(json, key, "{"); }
void json_end_object(Json *json) { end(json, "}"); }
void json_begin_array(Json *json, const char *key) { begin(json, key, "["); }
void json_end_array(Json *json) { end(json, "]"); }
void json_put_null(Json *json, const char *key) { json_put_raw(json, key, "null"); }
void json_put_bool(Json *json, const char *key, bool value) { json_put_raw(json, key, value ? "true" : "false"); }

void json_put_text(Json *json, const char *key, const char *text) {
    json_put_raw(json, key, text ? "" : "null");
    if (text) append_string(&json->text, text);
}

/* "-0" would be read as an integer, which has no sign. */
static void put_digits(Json *json, const char *key, double value, const char *digits) {
    json_put_raw(json, key, !isfinite(value) ? "null" : value == 0 && signbit(value) ? "-0.0" : digits);
}

void json_put_number(Json *json, const char *key, double value) {
    ShortText digits = format_exact(value);
    put_digits(json, key, value, digits.text);
}

void json_put_float(Json *json, const char *key, float value) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.9g", (double)value);
    put_digits(json, key, value, digits);
}

void json_put_integer(Json *json, const char *key, int64_t value) {
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    json_put_raw(json, key, digits);
}

bool json_print(Json *json, Error *error) {
    buffer_append_text(&json->text, "\n");
    bool ok = print_buffer(&json->text, error);
    buffer_destroy(&json->text);
    return ok;
}
