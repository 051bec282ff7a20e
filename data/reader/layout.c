#include "data/reader/layout.h"

#include <stdlib.h>
#include <string.h>

#include "data/base/memory.h"
#include "data/words.h"

Layout layout_start(const Detected *detected) {
    return (Layout){
        .detected = detected, .date = NO_COLUMN, .clock = NO_COLUMN, .close_time = NO_COLUMN, .symbol = NO_COLUMN};
}

void layout_destroy(Layout *layout) {
    for (uint32_t i = 0; i < layout->group_count; i++) memory_free(layout->groups[i].fields);
    memory_free(layout->groups);
    memory_free(layout->members);
    *layout = (Layout){0};
}

bool fail_listing_columns(const Detected *detected, const char *problem, const char *cure, Error *error) {
    Buffer names = {0};
    for (uint32_t i = 0; i < detected->column_count && names.size < 400; i++)
        if (*detected->columns[i].name)
            buffer_printf(&names, "%s%.60s", names.size ? ", " : "", detected->columns[i].name);
    error_set(error, ERROR_FAILED, "%s (the columns %s%s); %s", problem, names.size ? "are " : "have no names",
              names.size ? names.bytes : "", cure);
    buffer_destroy(&names);
    return false;
}

bool find_pick(const Detected *detected, const char *pick, const Group *group, uint32_t *column, Error *error) {
    *column = NO_COLUMN;
    if (strcmp(pick, "none") == 0) return true;
    for (uint32_t k = group ? group->member_count : detected->column_count; k-- > 0;) {
        uint32_t i = group ? group->members[k] : k;
        if (names_match(detected->columns[i].name, pick) &&
            (*column == NO_COLUMN || strcmp(detected->columns[*column].name, pick) != 0))
            *column = i;
    }
    unsigned long number = pick[count_digits(pick)] ? 0 : strtoul(pick, NULL, 10);
    if (number >= 1 && number <= detected->column_count) *column = (uint32_t)number - 1;
    if (*column != NO_COLUMN) return true;
    Error problem;
    error_set(&problem, ERROR_FAILED, "there is no column \"%.60s\"", pick);
    return fail_listing_columns(detected, problem.message, "give one of their names, or a number from 1", error);
}

static void describe_column(const Layout *layout, Role role, uint32_t column, Buffer *text) {
    if (column == NO_COLUMN) return;
    const char *name = layout->detected->columns[column].name;
    buffer_printf(text, "%s%s=", text->size ? "," : "", ROLE_NAMES[role]);
    if (*name)
        buffer_append_text(text, name);
    else
        buffer_printf(text, "%u", column + 1);
}

void layout_describe(const Layout *layout, Buffer *text) {
    if (layout->is_wide) {
        buffer_append_text(text, "wide");
        return;
    }
    describe_column(layout, layout->clock == NO_COLUMN ? ROLE_CLOCK : ROLE_DATE, layout->date, text);
    describe_column(layout, ROLE_CLOCK, layout->clock, text);
    describe_column(layout, ROLE_SYMBOL, layout->symbol, text);
    for (int role = 0; role < ROLE_SPREAD; role++)
        describe_column(layout, (Role)role, layout->groups[0].fields[role], text);
    describe_column(layout, ROLE_CLOSE_TIME, layout->stamps_are_ends ? layout->date : layout->close_time, text);
}
