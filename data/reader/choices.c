#include "data/reader/choices.h"

#include <string.h>

#include "data/base/memory.h"
#include "data/words.h"

static bool parse_decimal(Choices *choices, const char *text, Error *error) {
    if (strcmp(text, ".") == 0 || equal_in_any_case(text, "point") || equal_in_any_case(text, "dot"))
        choices->decimal_mark = '.';
    if (strcmp(text, ",") == 0 || equal_in_any_case(text, "comma")) choices->decimal_mark = ',';
    return choices->decimal_mark || FAIL_USAGE(error, "`decimal` \"%s\" is unknown; use point or comma", text);
}

static bool parse_pick(Choices *choices, char *item, Error *error) {
    char *equals = strchr(item, '=');
    if (!equals || !equals[1])
        return FAIL_USAGE(error, "`columns`: \"%s\" is not of the form close=NAME or close=NUMBER", item);
    *equals = '\0';
    for (int role = 0; role < ROLE_COUNT; role++) {
        if (!*item || !names_match(item, ROLE_NAMES[role])) continue;
        if (choices->picks[role]) return FAIL_USAGE(error, "`columns` gives %s twice", ROLE_NAMES[role]);
        choices->picks[role] = equals + 1;
        return true;
    }
    return FAIL_USAGE(error,
                      "`columns`: there is no role \"%s\"; use time, date, open, high, low, close, adj-close, volume, "
                      "tick-volume, ask-open, ask-high, ask-low, ask-close, close-time or symbol",
                      item);
}

static bool parse_columns(Choices *choices, const char *text, Error *error) {
    choices->columns_text = memory_copy_text(text, error);
    TRY(choices->columns_text && ALLOCATE(choices->names, strlen(text) + 1, error));
    bool picks = strchr(text, '=') != NULL;
    for (char *item = choices->columns_text, *next; item; item = next) {
        next = strchr(item, ',');
        if (next) *next++ = '\0';
        if (strcmp(item, "wide") == 0 && (picks || strcmp(text, item) == 0))
            choices->is_wide = true;
        else if (picks)
            TRY(parse_pick(choices, item, error));
        else
            choices->names[choices->name_count++] = strcmp(item, "-") == 0 ? "" : item;
    }
    return true;
}

bool choices_create(Choices *choices, const ReadOptions *options, Error *error) {
    *choices = (Choices){.dates = ANY_DATE_FORMAT,
                         .encoding = is_given(options->encoding) ? options->encoding : NULL,
                         .block_size = options->block_size,
                         .join = options->join,
                         .allow_breaks = options->allow_breaks,
                         .spread = is_given(options->spread) ? options->spread : NULL,
                         .funding = is_given(options->funding) ? options->funding : NULL,
                         .resamples = is_given(options->resample),
                         .has_zone = is_given(options->time_zone)};
    return (!is_given(options->columns) || parse_columns(choices, options->columns, error)) &&
           (!is_given(options->date_format) || date_format_parse(options->date_format, &choices->dates, error)) &&
           (!is_given(options->decimal) || parse_decimal(choices, options->decimal, error)) &&
           (!choices->has_zone || zone_create(&choices->zone, options->time_zone, error)) &&
           selection_create(&choices->selection, options, &choices->zone, error) &&
           (!choices->resamples || bar_size_parse(options->resample, &choices->bar_size, error));
}

void choices_destroy(Choices *choices) {
    memory_free(choices->names);
    memory_free(choices->columns_text);
    selection_destroy(&choices->selection);
    zone_destroy(&choices->zone);
    *choices = (Choices){0};
}
