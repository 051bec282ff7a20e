#include "data/reader/layout.h"

#include <stdlib.h>
#include <string.h>

#include "data/base/memory.h"
#include "data/reader/name_index.h"
#include "data/reader/size_limits.h"
#include "data/words.h"

enum { PRICE_COUNT = ROLE_CLOSE + 1 };

static bool is_key(const Layout *layout, uint32_t column) {
    return column == layout->date || column == layout->clock || column == layout->symbol;
}

static bool is_free(const Layout *layout, const Group *group, uint32_t column) {
    for (int role = 0; role < NUMBER_ROLE_COUNT; role++)
        if (group->fields[role] == column) return false;
    return !is_key(layout, column);
}

static bool fail_listing_columns(const Detected *detected, const char *problem, const char *cure, Error *error) {
    Buffer names = {0};
    for (uint32_t i = 0; i < detected->column_count && names.size < 400; i++)
        if (*detected->columns[i].name)
            buffer_printf(&names, "%s%.60s", names.size ? ", " : "", detected->columns[i].name);
    error_set(error, ERROR_FAILED, "%s (the columns %s%s); %s", problem, names.size ? "are " : "have no names",
              names.size ? names.bytes : "", cure);
    buffer_destroy(&names);
    return false;
}

/* Among the group's columns, or among all if it is NULL. */
static bool find_pick(const Detected *detected, const char *pick, const Group *group, uint32_t *column, Error *error) {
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

/* A number is a time only where a name, or its place and steady march, says so. */
static TimeForm time_form(const Column *column, uint32_t place, bool named) {
    bool marches = place < 2 && column->meaning.role == ROLE_NONE && MIN(column->rises, column->falls) <= 2;
    if (column_is(column, CELL_NUMBER) && !named && !marches) return FORM_UNKNOWN;
    if (column_is(column, CELL_DATE)) return FORM_CALENDAR;
    if (column_is(column, CELL_EPOCH)) return FORM_EPOCH;
    if (named && column_is(column, CELL_SERIAL)) return FORM_SERIAL;
    bool some_dates = column->cells[CELL_DATE] > 0 && !column_is(column, CELL_NUMBER);
    return some_dates && (named || place == 0) ? FORM_CALENDAR : FORM_UNKNOWN;
}

static int date_score(const Column *column, uint32_t place, const Choices *choices) {
    bool named = is_named_as_time(column);
    TimeForm form = time_form(column, place, named || (place == 0 && choices->dates.form == FORM_SERIAL));
    if (form == FORM_UNKNOWN) return 0;
    int naming = named && column->meaning.fit != FIT_QUALIFIED ? 3 : place == 0 && form == FORM_CALENDAR ? 2 : named;
    bool tells_time_of_day = form == FORM_EPOCH || column->cells[CELL_TIMED];
    return 1 + 4 * (form == choices->dates.form) + 2 * naming +
           (named && naming == 3 ? tells_time_of_day : form == FORM_CALENDAR);
}

static bool find_date(Layout *layout, const Choices *choices, Error *error) {
    const Detected *detected = layout->detected;
    const char *pick = choices->picks[ROLE_DATE] ? choices->picks[ROLE_DATE] : choices->picks[ROLE_CLOCK];
    if (pick) TRY(find_pick(detected, pick, NULL, &layout->date, error));
    int best = 0;
    for (uint32_t i = 0; !pick && i < detected->column_count; i++) {
        int score = date_score(&detected->columns[i], i, choices);
        if (score > best) layout->date = i;
        best = MAX(best, score);
    }
    if (layout->date == NO_COLUMN)
        return fail_listing_columns(detected, "no column holds dates",
                                    "name one, as in `columns=time=1`, and give `date-format` if they are unusual",
                                    error);
    const Column *column = &detected->columns[layout->date];
    layout->form = time_form(column, layout->date, true);
    bool overridden =
        choices->dates.form != FORM_UNKNOWN && (column_is(column, CELL_NUMBER) || layout->form == FORM_UNKNOWN);
    if (overridden && (choices->dates.form != FORM_CALENDAR || column->longest <= 8))
        layout->form = choices->dates.form;
    if (layout->form == FORM_UNKNOWN) layout->form = FORM_CALENDAR;
    return true;
}

static bool find_clock(Layout *layout, const Choices *choices, Error *error) {
    const Detected *detected = layout->detected;
    if (choices->picks[ROLE_DATE] && choices->picks[ROLE_CLOCK])
        return find_pick(detected, choices->picks[ROLE_CLOCK], NULL, &layout->clock, error);
    const Column *date = &detected->columns[layout->date];
    if (layout->form == FORM_EPOCH || date->cells[CELL_TIMED]) return true;
    for (uint32_t i = 0; i < detected->column_count && layout->clock == NO_COLUMN; i++) {
        const Column *column = &detected->columns[i];
        bool named = column->meaning.role == ROLE_CLOCK, beside = i == layout->date + 1 && !*column->name;
        bool digits = column_is(column, CELL_NUMBER) && column->largest <= 240000000;
        bool bare_hhmmss = beside && column_is(date, CELL_NUMBER) && column_is(column, CELL_HHMMSS);
        if (i != layout->date && (((named || beside) && column_is(column, CELL_CLOCK)) || bare_hhmmss ||
                                  (named && digits && column->meaning.fit == FIT_EXACT)))
            layout->clock = i;
    }
    return true;
}

static bool find_symbol(Layout *layout, const Choices *choices, Error *error) {
    const Detected *detected = layout->detected;
    if (choices->picks[ROLE_SYMBOL])
        return find_pick(detected, choices->picks[ROLE_SYMBOL], NULL, &layout->symbol, error);
    Fit best = FIT_NONE;
    for (uint32_t i = 0; i < detected->column_count; i++) {
        const Column *column = &detected->columns[i];
        bool is_text =
            column->cells[CELL_FILLED] && !column_is(column, CELL_NUMBER) && !column_is(column, CELL_WEEKDAY);
        Fit fit = column->meaning.role == ROLE_SYMBOL ? column->meaning.fit : FIT_NONE;
        if (i == 0 && !detected->header_line && !choices->name_count) fit = FIT_VAGUE;
        if (is_key(layout, i) || fit <= best || (!is_text && fit != FIT_EXACT)) continue;
        layout->symbol = i;
        best = fit;
    }
    return true;
}

/* Two prices that fit equally, such as a bid and an ask, are the user's to choose between. */
static bool find_by_name(const Layout *layout, const Group *group, Role role, bool adjusted, uint32_t *found,
                         Error *error) {
    const Column *columns = layout->detected->columns;
    uint32_t best = NO_COLUMN, rival = NO_COLUMN;
    for (uint32_t k = 0; k < group->member_count; k++) {
        uint32_t i = group->members[k];
        Meaning meaning = columns[i].meaning;
        if (meaning.role != role || meaning.adjusted != adjusted || !is_free(layout, group, i)) continue;
        if (meaning.fit < FIT_SECOND && !column_is(&columns[i], CELL_NUMBER)) continue;
        if (best == NO_COLUMN || meaning.fit > columns[best].meaning.fit) {
            best = i;
            rival = NO_COLUMN;
        } else if (meaning.fit == columns[best].meaning.fit) {
            rival = i;
        }
    }
    *found = best;
    if (rival == NO_COLUMN || role > ROLE_CLOSE) return true;
    return FAIL(error, "both \"%.60s\" and \"%.60s\" could be the %s; choose, as in `columns=%s=%u`",
                columns[best].name, columns[rival].name, ROLE_NAMES[role],
                adjusted && role == ROLE_CLOSE ? "adj-close" : ROLE_NAMES[role], best + 1);
}

/* "SPY.Open" goes with "SPY.Close", or with a high and a low that can be checked. "VIX open" beside "Close" is another
 * series, and trades must not fill at it. */
static void release_stray_prices(const Column *columns, const char *const *picks, uint32_t *fields) {
    if (fields[ROLE_CLOSE] == NO_COLUMN || columns[fields[ROLE_CLOSE]].meaning.fit == FIT_QUALIFIED) return;
    if (fields[ROLE_OPEN] != NO_COLUMN && fields[ROLE_HIGH] != NO_COLUMN && fields[ROLE_LOW] != NO_COLUMN) return;
    for (int role = 0; role < ROLE_CLOSE; role++)
        if (!picks[role] && fields[role] != NO_COLUMN && columns[fields[role]].meaning.fit == FIT_QUALIFIED)
            fields[role] = NO_COLUMN;
}

static bool assign_by_name(const Layout *layout, Group *group, const Choices *choices, Error *error) {
    uint32_t *fields = group->fields;
    const char *const *picks = choices->picks;
    for (int role = 0; role < NUMBER_ROLE_COUNT; role++)
        if (picks[role]) TRY(find_pick(layout->detected, picks[role], group, &fields[role], error));
    if (!picks[ROLE_CLOSE]) {
        TRY(find_by_name(layout, group, ROLE_CLOSE, false, &fields[ROLE_CLOSE], error));
        if (!picks[ROLE_ADJUSTED_CLOSE])
            TRY(find_by_name(layout, group, ROLE_CLOSE, true, &fields[ROLE_ADJUSTED_CLOSE], error));
    }
    if (fields[ROLE_CLOSE] == NO_COLUMN) {
        fields[ROLE_CLOSE] = fields[ROLE_ADJUSTED_CLOSE];
        fields[ROLE_ADJUSTED_CLOSE] = NO_COLUMN;
    }
    /* Raw opens do not go with a close that is adjusted already. */
    bool adjusted = fields[ROLE_CLOSE] != NO_COLUMN && layout->detected->columns[fields[ROLE_CLOSE]].meaning.adjusted;
    for (int role = 0; role < ROLE_CLOSE; role++)
        if (!picks[role]) TRY(find_by_name(layout, group, (Role)role, adjusted, &fields[role], error));
    release_stray_prices(layout->detected->columns, picks, fields);
    if (!picks[ROLE_VOLUME] && (adjusted || fields[ROLE_ADJUSTED_CLOSE] != NO_COLUMN))
        TRY(find_by_name(layout, group, ROLE_VOLUME, true, &fields[ROLE_VOLUME], error));
    if (!picks[ROLE_VOLUME] && fields[ROLE_VOLUME] == NO_COLUMN)
        TRY(find_by_name(layout, group, ROLE_VOLUME, false, &fields[ROLE_VOLUME], error));
    if (picks[ROLE_VOLUME] || picks[ROLE_TICK_VOLUME]) return true;
    return find_by_name(layout, group, ROLE_TICK_VOLUME, false, &fields[ROLE_TICK_VOLUME], error);
}

/* With no name to go by, one column of numbers is the close, and four or more are open, high, low, close and volume. */
static bool assign_by_position(Layout *layout, Group *group, Error *error) {
    const Detected *detected = layout->detected;
    uint32_t numeric[ROLE_VOLUME + 1], count = 0, *fields = group->fields;
    for (uint32_t k = 0; k < group->member_count && count < COUNT_OF(numeric); k++) {
        uint32_t i = group->members[k];
        const Column *column = &detected->columns[i];
        bool is_index = i < layout->date && (!*column->name || column->steps_of_one + 1 >= column->cells[CELL_NUMBER]);
        bool may_be_price = column->meaning.role == ROLE_NONE && column->cells[CELL_NUMBER] && !is_index;
        if (may_be_price && is_free(layout, group, i)) numeric[count++] = i;
    }
    bool some_named = fields[ROLE_OPEN] != NO_COLUMN || fields[ROLE_HIGH] != NO_COLUMN || fields[ROLE_LOW] != NO_COLUMN;
    if (some_named || (count != 1 && (count < PRICE_COUNT || detected->header_line)))
        return fail_listing_columns(detected, "cannot tell which column is the close",
                                    "pick it, as in `columns=close=NAME`, or name them all in order, as in "
                                    "`columns=time,open,high,low,close,volume`",
                                    error);
    layout->by_position = count > 1;
    for (uint32_t i = 0; i < count; i++)
        if (count == 1 || fields[i] == NO_COLUMN) fields[count == 1 ? ROLE_CLOSE : i] = numeric[i];
    return true;
}

/* "Close time" does, and "time to expiry" does not. */
static bool holds_times(const Column *column, uint32_t place) {
    return is_named_as_time(column) && (column->meaning.fit == FIT_EXACT || !column->cells[CELL_NUMBER] ||
                                        time_form(column, place, true) != FORM_UNKNOWN);
}

static void add_extras(Layout *layout, Group *group) {
    const Column *columns = layout->detected->columns;
    for (uint32_t k = 0; k < group->member_count; k++) {
        uint32_t i = group->members[k];
        const Column *column = &columns[i];
        bool numeric = !column->cells[CELL_FILLED] || 2 * column->cells[CELL_NUMBER] > column->cells[CELL_FILLED];
        if (!*column->name || !numeric || holds_times(column, i) || !is_free(layout, group, i)) continue;
        if (group->field_count < NUMBER_ROLE_COUNT + MOST_EXTRA_COLUMNS)
            group->fields[group->field_count++] = i;
        else
            layout->extras_left_out = true;
    }
}

static bool assign_roles(Layout *layout, Group *group, const Choices *choices, Error *error) {
    TRY(ALLOCATE(group->fields, NUMBER_ROLE_COUNT + MIN(group->member_count, MOST_EXTRA_COLUMNS), error));
    for (; group->field_count < NUMBER_ROLE_COUNT; group->field_count++) group->fields[group->field_count] = NO_COLUMN;
    TRY(assign_by_name(layout, group, choices, error));
    if (group->fields[ROLE_CLOSE] == NO_COLUMN) TRY(assign_by_position(layout, group, error));
    add_extras(layout, group);
    return true;
}

static bool find_groups(Layout *layout, NameIndex *tickers, Error *error) {
    const Detected *detected = layout->detected;
    for (uint32_t i = 0; i < detected->column_count; i++) {
        const char *ticker = detected->columns[i].ticker;
        if (!ticker || is_key(layout, i)) continue;
        TRY(name_index_add(tickers, ticker, layout->group_count, error));
        layout->group_count = (uint32_t)tickers->count;
        Group *group = &layout->groups[name_index_find(tickers, ticker)];
        group->ticker = ticker;
        group->member_count++;
    }
    for (uint32_t g = 0, used = 0; g < layout->group_count; g++) {
        layout->groups[g].members = layout->members + used;
        used += layout->groups[g].member_count;
        layout->groups[g].member_count = 0;
    }
    if (layout->group_count == 0) layout->groups[layout->group_count++].members = layout->members;
    for (uint32_t i = 0; i < detected->column_count; i++) {
        const char *ticker = detected->columns[i].ticker;
        if (tickers->count && (!ticker || is_key(layout, i))) continue;
        Group *group = &layout->groups[tickers->count ? name_index_find(tickers, ticker) : 0];
        layout->members[group->members - layout->members + group->member_count++] = i;
    }
    return true;
}

bool layout_assign_numbers(Layout *layout, const Choices *choices, Error *error) {
    uint32_t width = layout->detected->column_count;
    NameIndex tickers = {0};
    bool ok = ALLOCATE(layout->groups, width, error) && ALLOCATE(layout->members, width, error) &&
              find_groups(layout, &tickers, error);
    name_index_destroy(&tickers);
    for (uint32_t g = 0; ok && g < layout->group_count; g++)
        ok = assign_roles(layout, &layout->groups[g], choices, error);
    if (ok && layout->groups[0].ticker) layout->symbol = NO_COLUMN;
    return ok;
}

bool layout_create(Layout *layout, const Detected *detected, const Choices *choices, Error *error) {
    *layout = (Layout){.detected = detected, .date = NO_COLUMN, .clock = NO_COLUMN, .symbol = NO_COLUMN};
    return find_date(layout, choices, error) && find_clock(layout, choices, error) &&
           find_symbol(layout, choices, error) && layout_assign_numbers(layout, choices, error);
}

void layout_destroy(Layout *layout) {
    for (uint32_t i = 0; i < layout->group_count; i++) memory_free(layout->groups[i].fields);
    memory_free(layout->groups);
    memory_free(layout->members);
    *layout = (Layout){0};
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
    describe_column(layout, layout->clock == NO_COLUMN ? ROLE_CLOCK : ROLE_DATE, layout->date, text);
    describe_column(layout, ROLE_CLOCK, layout->clock, text);
    describe_column(layout, ROLE_SYMBOL, layout->symbol, text);
    for (int role = 0; role < NUMBER_ROLE_COUNT; role++)
        describe_column(layout, (Role)role, layout->groups[0].fields[role], text);
}
