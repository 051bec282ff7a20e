#include "data/reader/contents.h"

#include <string.h>
#include <time.h>

#include "data/base/memory.h"
#include "data/reader/bar_order.h"
#include "data/reader/number_columns.h"
#include "data/reader/size_limits.h"

bool contents_start(Contents *contents, const char *name, bool is_table, Error *error) {
    contents->summary.name = memory_copy_text(name, error);
    contents->origin = (Origin){.name = contents->summary.name, .unit = is_table ? "row" : "line"};
    contents->is_table = is_table;
    contents->written = (int64_t)time(NULL) * MICROSECONDS_A_SECOND;
    contents->warnings = (ReadWarnings){.origins = &contents->origin, .origin_count = 1};
    return contents->summary.name != NULL;
}

void contents_destroy(Contents *contents) {
    memory_free(contents->path);
    buffer_destroy(&contents->fitting_columns);
    buffer_destroy(&contents->unwanted_names);
    zone_destroy(&contents->zone);
    file_summary_destroy(&contents->summary);
    warnings_destroy(&contents->warnings);
    series_list_destroy(&contents->list);
    *contents = (Contents){0};
}

bool contents_add_series(Contents *contents, const char *symbol, const Layout *layout, const Group *group,
                         Error *error) {
    TRY(series_list_add(&contents->list, symbol, layout, group, error));
    contents->list.items[contents->list.count - 1].warnings =
        (ReadWarnings){.origins = &contents->origin, .origin_count = 1};
    return true;
}

static bool warn_of_layout(Contents *contents, const Layout *layout, const Choices *choices, Error *error) {
    ReadWarnings *warnings = &contents->warnings;
    const char *name = contents->origin.name;
    if (layout->is_wide && !choices->is_wide && !contents->is_table) /* a frame of closes is nothing unusual */
        TRY(warnings_add(warnings, FLAW_WIDE_TABLE, error,
                         "%s: no column is named as the close, so each of the %u is taken for a market's closes; "
                         "`columns=wide` confirms that",
                         name, layout->group_count));
    if (layout->may_be_wide && !choices->picks[ROLE_CLOSE])
        TRY(warnings_add(warnings, FLAW_WIDE_TABLE, error,
                         "%s: only \"%.60s\" is taken for a price, since the other columns start empty; if each is a "
                         "market, give `columns=wide`",
                         name, layout->detected->columns[layout->groups->fields[ROLE_CLOSE]].name));
    return !layout->extras_left_out ||
           warnings_add(warnings, FLAW_TOO_MANY_COLUMNS, error, "%s: only the first %d extra columns are kept", name,
                        MOST_EXTRA_COLUMNS);
}

bool contents_lay_out(Contents *contents, Layout *layout, const Choices *choices, Error *error) {
    if (!find_number_columns(layout, choices, error)) {
        if (contents->is_table)
            error_add_context(error, "%s", contents->origin.name);
        else
            warnings_locate(
                &contents->warnings,
                layout->detected->header_line ? layout->detected->header_line : layout->detected->first_line, error);
        return false;
    }
    contents->is_wide = layout->is_wide;
    /* The order that fits is no help where it is the one in use. */
    uint32_t order[ROLE_CLOSE + 1];
    if (!is_side_by_side(layout) && find_bar_order(layout->detected, layout->date, order) &&
        (layout->by_position || memcmp(order, layout->groups->fields, sizeof order) != 0))
        describe_fitting_order(layout, &contents->fitting_columns);
    return buffer_check(&contents->fitting_columns, error) && warn_of_layout(contents, layout, choices, error);
}

bool contents_describe(Contents *contents, const Layout *layout, Error *error) {
    Buffer columns = {0};
    layout_describe(layout, &columns);
    contents->summary.columns = columns.bytes;
    return buffer_check(&columns, error);
}

Contents *contents_list_add(ContentsList *list, const char *path, Error *error) {
    Contents *contents;
    if (!memory_reserve(&list->items, &list->capacity, list->count + 1, sizeof(Contents *), error) ||
        !ALLOCATE(contents, 1, error))
        return NULL;
    list->items[list->count++] = contents;
    contents->path = memory_copy_text(path, error);
    return contents->path ? contents : NULL;
}

void contents_list_destroy(ContentsList *list) {
    for (size_t i = 0; i < list->count; i++) {
        contents_destroy(list->items[i]);
        memory_free(list->items[i]);
    }
    memory_free(list->items);
    *list = (ContentsList){0};
}
