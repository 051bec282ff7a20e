#include "app/workflow/settings/stored.h"

#include <stdio.h>
#include <string.h>

#include "data/base/text.h"

static bool is_stored_in(const Setting *setting, const char *section) {
    return setting->keeping != NOT_STORED && (!section || strcmp(setting->section, section) == 0);
}

static void put_setting(Json *json, const Setting *setting, const char *value) {
    char key[64];
    snprintf(key, sizeof key, "%s", setting->name);
    for (char *dash = key; (dash = strchr(dash, '-')) != NULL;) *dash = '_';
    if (!*value || (setting->kind == KIND_LEVEL && strcmp(value, "none") == 0))
        json_put_null(json, key);
    else if (setting->kind == KIND_TEXT || setting->choices)
        json_put_text(json, key, value);
    else
        json_put_raw(json, key, value);
}

void settings_put_json(Json *json, const char *key, const Settings *settings, const char *section) {
    Buffer value = {0};
    json_begin_object(json, key);
    for (const Setting *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        if (!is_stored_in(setting, section)) continue;
        buffer_clear(&value);
        setting_format(setting, settings, &value);
        json->text.failed |= value.failed;
        if (!value.failed) put_setting(json, setting, value.bytes);
    }
    json_end_object(json);
    buffer_destroy(&value);
}

static const char *text_of(const Setting *setting, json_t *value, ShortText *room) {
    switch (json_typeof(value)) {
    case JSON_STRING: return json_string_value(value);
    case JSON_TRUE: return "true";
    case JSON_FALSE: return "false";
    case JSON_NULL: return setting->kind == KIND_TEXT ? "" : "none";
    case JSON_REAL: *room = format_exact(json_real_value(value)); return room->text;
    case JSON_INTEGER:
        snprintf(room->text, sizeof room->text, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        return room->text;
    default: return NULL;
    }
}

bool settings_read_json(json_t *object, const char *section, Settings *settings, Error *error) {
    const char *key;
    json_t *value;
    if (!json_is_object(object)) return FAIL(error, "the settings are not an object");
    json_object_foreach(object, key, value) {
        ShortText room;
        const Setting *setting = setting_find(key);
        if (!setting || !is_stored_in(setting, section))
            return FAIL(error, "the setting %s is unknown; it may be from a newer evotrade", key);
        const char *text = text_of(setting, value, &room);
        if (!text) return FAIL(error, "%s is not a plain value", key);
        if (!setting_assign(setting, settings, text, error)) return FAIL(error, "%s: %s", key, error->message);
    }
    return true;
}

bool settings_parse_stored(const char *text, Settings *settings, Error *error) {
    json_t *object;
    settings_set_defaults(settings);
    bool ok = parse_json(text, &object, error) && settings_read_json(object, NULL, settings, error);
    json_decref(object);
    if (!ok) error_add_context(error, "cannot read the run's settings");
    return ok;
}
