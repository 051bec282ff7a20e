#include "app/formats/text/table.h"
#include "app/workflow/inspect/bar_rows.h"
#include "app/workflow/markets/market_warnings.h"
#include "app/workflow/markets/task_markets.h"
#include "data/base/memory.h"
#include "data/base/text.h"
#include "data/times.h"
#include <string.h>

static const char *separator_name(char separator) {
    switch (separator) {
    case ',': return "comma";
    case ';': return "semicolon";
    case '\t': return "tab";
    case '|': return "pipe";
    default: return "space";
    }
}

static const char *decimal_name(char mark) { return mark == ',' ? "comma" : "point"; }

static void put_market(Json *json, const Bars *bars) {
    char text[TIME_TEXT_SIZE];
    int64_t step = bars_typical_step(bars);
    json_put_text(json, "market", bars->market);
    json_put_integer(json, "bars", bars->count);
    json_put_text(json, "first_time", time_format(bars->time[0], text));
    json_put_text(json, "last_time", time_format(bars->time[bars->count - 1], text));
    json_put_text(json, "last_close_time", time_format(bars->close_time[bars->count - 1], text));
    json_put_bool(json, "last_is_unfinished", bars->last_is_unfinished);
    json_put_bool(json, "is_input", bars->is_input);
    json_put_number(json, "first_close", bars->close[0]);
    json_put_number(json, "last_close", bars->close[bars->count - 1]);
    if (step)
        json_put_number(json, "bar_seconds", (double)step / (double)MICROSECONDS_A_SECOND);
    else
        json_put_null(json, "bar_seconds");
    json_put_bool(json, "closes_only", bars_have_closes_only(bars));
    json_begin_array(json, "extra_columns");
    for (uint32_t i = 0; i < bars->extra_count; i++) {
        json_begin_object(json, NULL);
        json_put_text(json, "name", bars->extras[i].name);
        json_put_integer(json, "missing", bars->extras[i].missing);
        json_end_object(json);
    }
    json_end_array(json);
}

static void put_file(Json *json, const FileSummary *file) {
    json_begin_object(json, NULL);
    json_put_text(json, "file", file->name);
    json_put_integer(json, "lines", file->line_count);
    json_put_text(json, "encoding", file->encoding);
    json_put_text(json, "separator", separator_name(file->separator));
    json_put_text(json, "decimal", decimal_name(file->decimal_mark));
    json_put_text(json, "dates", file->dates);
    if (file->header_line)
        json_put_integer(json, "header_line", file->header_line);
    else
        json_put_null(json, "header_line");
    json_put_text(json, "columns", file->columns);
    json_end_object(json);
}

/* The first market's keys stand at the top too, so that a script for one market needs no list. */
static void put_reading(Json *json, const Reading *reading) {
    put_market(json, &reading->markets[0]);
    json_begin_array(json, "markets");
    for (uint32_t i = 0; i < reading->market_count; i++) {
        json_begin_object(json, NULL);
        put_market(json, &reading->markets[i]);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "files");
    for (uint32_t i = 0; i < reading->file_count; i++) put_file(json, &reading->files[i]);
    json_end_array(json);
}

static void page_file(Page *page, const FileSummary *file) {
    page_styled(page, STYLE_BOLD, "%s", file->name);
    page_line(page, "  text     %s lines of %s, %s-separated, with a decimal %s", format_count(file->line_count).text,
              file->encoding, separator_name(file->separator), decimal_name(file->decimal_mark));
    if (file->header_line)
        page_line(page, "  header   line %u", file->header_line);
    else
        page_line(page, "  header   none");
    page_line(page, "  dates    %s", file->dates);
    page_line(page, "  columns  %s", file->columns);
    page_blank_line(page);
}

static void add_market(Table *table, const Bars *bars) {
    char text[TIME_TEXT_SIZE];
    table_add(table, bars->market);
    table_add(table, format_count(bars->count).text);
    table_add(table, bars->count > 1 ? duration_format(bars_typical_step(bars), text) : "-");
    table_add(table, time_format(bars->time[0], text));
    table_add(table, time_format(bars->time[bars->count - 1], text));
    table_addf(table, "%.8g", bars->close[0]);
    table_addf(table, "%.8g", bars->close[bars->count - 1]);
}

static bool page_remarks(Page *page, const Bars *bars, Error *error) {
    if (bars_have_closes_only(bars))
        page_line(page, "%s has closes only, so trades fill at the next close", bars->market);
    Buffer names = {0};
    for (uint32_t i = 0; i < bars->extra_count; i++) {
        buffer_printf(&names, "%s%s", i ? ", " : "", bars->extras[i].name);
        if (bars->extras[i].missing) buffer_printf(&names, " (%u missing)", bars->extras[i].missing);
    }
    bool ok = buffer_check(&names, error);
    if (ok && names.size)
        page_line(page, "%s has extra columns for `features=column:NAME`: %s", bars->market, names.bytes);
    buffer_destroy(&names);
    return ok;
}

static bool page_reading(Task *task, const Reading *reading, Error *error) {
    enum { MOST_SHOWN = 5 };
    Page *page = &task->page;
    uint32_t shown = task->settings.each_market ? UINT32_MAX : MOST_SHOWN;
    for (uint32_t i = 0; task->argument_count && i < MIN(reading->file_count, shown); i++)
        page_file(page, &reading->files[i]);
    Table table = {.alignment = "lrlllrr"};
    table_add_each(&table, "market|bars|bar size|first time|last time|first close|last close");
    for (uint32_t i = 0; i < reading->market_count; i++) add_market(&table, &reading->markets[i]);
    page_table(page, &table);
    page_blank_line(page);
    for (uint32_t i = 0; i < MIN(reading->market_count, shown); i++)
        TRY(page_remarks(page, &reading->markets[i], error));
    if (MAX(reading->market_count, reading->file_count) > shown)
        page_line(page, "Files and remarks are shown for the first %u; `each-market` shows all", shown);
    page_line(page, "%zu warning%s", task->warnings.count, task->warnings.count == 1 ? "" : "s");
    return true;
}

static bool inspect(Task *task, Reading *reading, Error *error) {
    const Settings *settings = &task->settings;
    FeatureSet features = {0};
    if (settings_given(settings, "features") && strcmp(settings->features, CHOSEN_FEATURES) != 0)
        TRY(feature_set_parse(settings->features, &features, error));
    if (*settings->add_features) TRY(feature_set_add(&features, settings->add_features, error));
    bool as_rows = settings->bars || features.count;
    if (as_rows && settings->json)
        return FAIL_USAGE(error, "`bars` and `features` print CSV, and do not go with `json`");
    TRY(read_task_markets(task, AS_READ, true, reading, error) &&
        warn_of_flawed_data(task, reading->markets, reading->market_count, NULL, error));
    const char *words = strstr(task->description, " inspect "); /* of a command line, all of which suit `train` too */
    if (words && !as_rows && !settings->json)
        task_hint(task, "Next: `train` %s%s", words + strlen(" inspect "),
                  reading->market_count > 1 ? " `model=committee`" : "");
    put_reading(&task->json, reading);
    return as_rows ? give_bar_rows(task, reading, &features, error) : page_reading(task, reading, error);
}

bool inspect_command(Task *task, Error *error) {
    Reading reading = {0};
    bool ok = inspect(task, &reading, error);
    reading_destroy(&reading);
    return ok;
}
