#include "data/reader/selection.h"

#include <stdlib.h>
#include <string.h>

#include "data/base/memory.h"
#include "data/reader/market_names.h"
#include "data/stamps.h"
#include "data/words.h"

static char *trim(char *text) {
    text += strspn(text, " ");
    for (size_t length = strlen(text); length > 0 && text[length - 1] == ' ';) text[--length] = '\0';
    return text;
}

static bool add_symbols(Selection *selection, const char *list, bool are_inputs, Error *error) {
    char *rest = selection->texts[are_inputs] = memory_copy_text(list, error);
    TRY(rest);
    while (rest) {
        const char *name = trim(strsep(&rest, ","));
        if (!*name || name_index_find(&selection->numbers, name) != NO_NAME) continue;
        TRY(name_index_add(&selection->numbers, name, selection->count, error));
        selection->symbols[selection->count++] = (WantedSymbol){name, are_inputs};
    }
    return true;
}

/* An end takes in the whole of the year, month or day that it names. */
static bool parse_bound(const char *text, bool is_end, const Zone *zone, TimeBound *bound, Error *error) {
    Stamp stamp = {0};
    if (count_digits(text) == 4 && !text[4]) {
        bound->local = time_from_months(12 * (strtol(text, NULL, 10) + is_end));
    } else if (stamp_parse(text, ORDER_UNKNOWN, &stamp) && stamp.plain && stamp.clock.offset_kind != OFFSET_NAMED) {
        bound->local = stamp.days[__builtin_ctz(stamp.orders)] * MICROSECONDS_A_DAY + stamp.clock.microseconds;
        if (is_end)
            bound->local = stamp.has_clock  ? bound->local + 1
                           : stamp.is_month ? time_from_months(time_to_months(bound->local) + 1)
                                            : bound->local + MICROSECONDS_A_DAY;
    } else {
        return FAIL_USAGE(error, "`%s` \"%.60s\" is not a time such as 2024, 2024-01-31 or 2024-01-31T14:30:00Z",
                          is_end ? "end" : "start", text);
    }
    bound->utc = stamp.clock.offset_kind == OFFSET_GIVEN ? bound->local - stamp.clock.offset * MICROSECONDS_A_SECOND
                                                         : zone_to_utc(zone, bound->local);
    return true;
}

bool selection_create(Selection *selection, const ReadOptions *options, const Zone *zone, Error *error) {
    const char *symbols = options->symbols ? options->symbols : "", *inputs = options->inputs ? options->inputs : "";
    *selection = (Selection){.takes_all = !*symbols,
                             .has_span = is_given(options->start) || is_given(options->end),
                             .start = {INT64_MIN, INT64_MIN},
                             .end = {INT64_MAX, INT64_MAX}};
    TRY(ALLOCATE(selection->symbols, strlen(symbols) + strlen(inputs), error) &&
        add_symbols(selection, inputs, true, error) && add_symbols(selection, symbols, false, error));
    if (*symbols && selection->count == 0) return FAIL_USAGE(error, "`symbols` names no symbol");
    TRY((!is_given(options->start) || parse_bound(options->start, false, zone, &selection->start, error)) &&
        (!is_given(options->end) || parse_bound(options->end, true, zone, &selection->end, error)));
    return selection->start.utc < selection->end.utc ||
           FAIL_USAGE(error, "`start` %.60s is after `end` %.60s", options->start, options->end);
}

void selection_destroy(Selection *selection) {
    memory_free(selection->symbols);
    memory_free(selection->texts[0]);
    memory_free(selection->texts[1]);
    name_index_destroy(&selection->numbers);
    *selection = (Selection){0};
}

uint32_t selection_find(const Selection *selection, const char *symbol, const char *path) {
    if (symbol) return name_index_find(&selection->numbers, symbol);
    char stem[STEM_SIZE];
    file_stem(path, stem);
    const char *names[] = {path, base_name(path), stem};
    uint32_t found = NO_NAME;
    for (size_t i = 0; i < COUNT_OF(names) && found == NO_NAME; i++)
        found = name_index_find(&selection->numbers, names[i]);
    return found;
}
