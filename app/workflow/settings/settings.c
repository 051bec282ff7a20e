#include "app/workflow/settings/settings.h"

#include <assert.h>
#include <string.h>

#include "data/base/text.h"

void settings_set_defaults(Settings *settings) {
    *settings = (Settings){.evolution = DEFAULT_EVOLUTION, .fitness = DEFAULT_FITNESS};
    for (const Setting *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        Error error;
        bool valid = !setting->initial || setting_assign(setting, settings, setting->initial, &error);
        assert(valid);
        (void)valid;
    }
    memset(settings->given, 0, sizeof settings->given);
}

static bool same_name(const char *name, const char *written) {
    for (; *name; name++, written++)
        if (*name != (*written == '_' ? '-' : *written)) return false;
    return !*written;
}

const Setting *setting_find(const char *name) {
    for (size_t i = 0; i < SETTING_COUNT; i++)
        if (same_name(SETTINGS[i].name, name)) return &SETTINGS[i];
    return NULL;
}

void setting_unknown(const char *name, const char *prefix, const char *command, Error *error) {
    Suggestion suggestion = {.word = name};
    for (size_t i = 0; i < SETTING_COUNT; i++)
        if (!command || setting_applies(&SETTINGS[i], command)) suggestion_consider(&suggestion, SETTINGS[i].name);
    error_set(error, ERROR_USAGE, "unknown setting %s%s", prefix, name);
    if (suggestion.best)
        error_set(error, ERROR_USAGE, "%s; did you mean %s%s?", error->message, prefix, suggestion.best);
}

bool setting_applies(const Setting *setting, const char *command) {
    for (const char *word = setting->commands; *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        if (*word == '*' || (length == strlen(command) && memcmp(word, command, length) == 0)) return true;
        word += length;
    }
    return false;
}

bool setting_equal(const Setting *setting, const Settings *a, const Settings *b) {
    const char *first = (const char *)a + setting->offset, *second = (const char *)b + setting->offset;
    return (setting->kind == KIND_TEXT ? strcmp(first, second) : memcmp(first, second, setting->size)) == 0;
}

void setting_copy(const Setting *setting, Settings *to, const Settings *from) {
    memcpy((char *)to + setting->offset, (const char *)from + setting->offset, setting->size);
}

bool settings_given(const Settings *settings, const char *name) {
    const Setting *setting = setting_find(name);
    assert(setting);
    return settings->given[setting - SETTINGS];
}

ReadOptions settings_read_options(const Settings *settings) {
    return (ReadOptions){.columns = settings->columns,
                         .date_format = settings->date_format,
                         .decimal = settings->decimal,
                         .encoding = settings->encoding,
                         .time_zone = settings->time_zone,
                         .join = settings->join,
                         .spread = settings->spread,
                         .funding = settings->funding,
                         .start = settings->start,
                         .end = settings->end,
                         .symbols = settings->symbols,
                         .inputs = settings->inputs,
                         .resample = settings->resample};
}
