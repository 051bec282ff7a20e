#include "data/reader/contents.h"

#include "data/base/memory.h"
#include "data/reader/size_limits.h"

bool contents_start(Contents *contents, const char *name, bool is_table, Error *error) {
    contents->summary.name = memory_copy_text(name, error);
    contents->origin = (Origin){.name = contents->summary.name, .unit = is_table ? "row" : "line"};
    contents->is_table = is_table;
    contents->warnings = (ReadWarnings){.origins = &contents->origin, .origin_count = 1};
    return contents->summary.name != NULL;
}

void contents_destroy(Contents *contents) {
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

bool contents_describe(Contents *contents, const Layout *layout, Error *error) {
    Buffer columns = {0};
    layout_describe(layout, &columns);
    contents->summary.columns = columns.bytes;
    TRY(buffer_check(&columns, error));
    return !layout->extras_left_out ||
           warnings_add(&contents->warnings, FLAW_TOO_MANY_COLUMNS, error,
                        "%s: only the first %d extra columns are kept", contents->origin.name, MOST_EXTRA_COLUMNS);
}
