#include "app/formats/json/document.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "data/base/text.h"
#include "data/times.h"

void json_destroy(Json *json) {
    json_decref(json->root);
    *json = (Json){0};
}

/* Gives the text itself where it is valid, and NULL when memory has run out. */
static const char *as_utf8(const char *text, Buffer *room) {
    if (is_utf8(text)) return text;
    while (*text) {
        unsigned code;
        size_t length = utf8_decode(text, &code);
        buffer_append(room, length ? text : "\xef\xbf\xbd", length ? length : 3);
        text += length ? length : 1;
    }
    return room->failed ? NULL : room->bytes;
}

void json_put_value(Json *json, const char *key, json_t *value) {
    if (json->failed || !value) {
        json_decref(value);
        json->failed = true;
    } else if (json->depth == 0) {
        json_decref(json->root);
        json->root = value;
    } else if (key) {
        Buffer room = {0};
        json->failed = json_object_set_new_nocheck(json->open[json->depth - 1], as_utf8(key, &room), value) != 0;
        buffer_destroy(&room);
    } else {
        json->failed = json_array_append_new(json->open[json->depth - 1], value) != 0;
    }
}

static void begin(Json *json, const char *key, json_t *container) {
    json_put_value(json, key, container);
    if (json->depth >= DEEPEST_JSON) json->failed = true;
    if (!json->failed) json->open[json->depth] = container;
    json->depth++;
}

void json_begin_object(Json *json, const char *key) { begin(json, key, json_object()); }
void json_end_object(Json *json) { json->depth--; }
void json_begin_array(Json *json, const char *key) { begin(json, key, json_array()); }
void json_end_array(Json *json) { json->depth--; }

void json_put_null(Json *json, const char *key) { json_put_value(json, key, json_null()); }
void json_put_bool(Json *json, const char *key, bool value) { json_put_value(json, key, json_boolean(value)); }
void json_put_integer(Json *json, const char *key, int64_t value) { json_put_value(json, key, json_integer(value)); }

void json_put_text(Json *json, const char *key, const char *text) {
    Buffer room = {0};
    json_put_value(json, key, text ? json_string_nocheck(as_utf8(text, &room)) : json_null());
    buffer_destroy(&room);
}

void json_put_time(Json *json, const char *key, int64_t microseconds) {
    char text[TIME_TEXT_SIZE];
    json_put_text(json, key, time_format(microseconds, text));
}

void json_put_number(Json *json, const char *key, double value) {
    /* An integer has no negative zero. */
    bool is_whole = fabs(value) < 1e15 && value == trunc(value) && !(value == 0 && signbit(value));
    json_put_value(json, key,
                   !isfinite(value) ? json_null()
                   : is_whole       ? json_integer((json_int_t)value)
                                    : json_real(value));
}

void json_put_float(Json *json, const char *key, float value) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.9g", (double)value);
    json_put_number(json, key, strtod(digits, NULL));
}

static const char *copy_string(const char *at, Buffer *text) {
    const char *start = at++;
    while (*at != '"') {
        unsigned code = (unsigned char)*at;
        size_t length = *at == '\\' ? 2 : code < 0x7f ? 1 : utf8_decode(at, &code);
        if (code >= 0x7f && steers_terminal(code)) {
            buffer_append(text, start, (size_t)(at - start));
            buffer_printf(text, "\\u%04x", code);
            start = at + length;
        }
        at += length;
    }
    buffer_append(text, start, (size_t)(at + 1 - start));
    return at + 1;
}

/* Jansson writes 17 digits, where fewer mostly do. */
static const char *copy_number(const char *at, Buffer *text) {
    size_t length = strspn(at, "+-.0123456789eE");
    if (length > 12 && strspn(at, "-0123456789") < length)
        buffer_append_text(text, format_exact(strtod(at, NULL)).text);
    else
        buffer_append(text, at, length);
    return at + length;
}

static int collect(const char *bytes, size_t size, void *buffer) {
    buffer_append(buffer, bytes, size);
    return ((Buffer *)buffer)->failed ? -1 : 0;
}

void json_write(const Json *json, JsonLayout layout, Buffer *text) {
    static const size_t FLAGS[] = {[LAYOUT_COMPACT] = JSON_COMPACT, [LAYOUT_INDENTED] = JSON_INDENT(2)};
    Buffer dumped = {0};
    bool ok = !json->failed && json_dump_callback(json->root, collect, &dumped, FLAGS[layout] | JSON_ENCODE_ANY) == 0 &&
              !dumped.failed;
    if (!ok) text->failed = true;
    for (const char *at = dumped.bytes; ok && *at;) {
        size_t plain = strcspn(at, "\"-0123456789");
        buffer_append(text, at, plain);
        at += plain;
        if (*at) at = *at == '"' ? copy_string(at, text) : copy_number(at, text);
    }
    buffer_destroy(&dumped);
}
