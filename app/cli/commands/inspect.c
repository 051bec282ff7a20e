#include "app/cli/commands/hints.h"
#include "app/cli/commands/markets.h"
#include "app/cli/output/console.h"
#include "app/cli/output/json.h"
#include "app/cli/output/table.h"
#include "data/base/memory.h"
#include "data/base/text.h"
#include "data/times.h"

enum { PRINT_AFTER_BYTES = 1 << 16 };

/* What --bars and --features print. */
typedef struct {
    bool symbol, prices, spread, funding;
    FeatureSet features;
} CsvColumns;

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

static void append_header(Buffer *text, const CsvColumns *columns) {
    buffer_printf(text, "time%s%s", columns->symbol ? ",symbol" : "",
                  columns->prices ? ",open,high,low,close,volume" : "");
    buffer_printf(text, "%s%s", columns->spread ? ",spread" : "", columns->funding ? ",funding" : "");
    for (uint32_t i = 0; i < columns->features.count; i++) {
        buffer_append_text(text, ",");
        append_for_csv(text, columns->features.features[i].name);
    }
    buffer_append_text(text, "\n");
}

static void append_row(Buffer *text, const CsvColumns *columns, const Bars *bars, const FeatureTable *table, size_t t) {
    char time[TIME_TEXT_SIZE];
    buffer_append_text(text, time_format(bars->time[t], time));
    if (columns->symbol) {
        buffer_append_text(text, ",");
        append_for_csv(text, bars->market);
    }
    const double *fields[] = {bars->open, bars->high, bars->low, bars->close, bars->volume};
    for (size_t i = 0; columns->prices && i < COUNT_OF(fields); i++) {
        buffer_append_text(text, ",");
        buffer_append_text(text, format_exact(fields[i][t]).text);
    }
    if (columns->spread) buffer_printf(text, ",%s", bars->spread ? format_exact(bars->spread[t]).text : "");
    if (columns->funding) buffer_printf(text, ",%s", bars->funding ? format_exact(bars->funding[t]).text : "");
    for (size_t i = 0; i < table->feature_count; i++) {
        buffer_append_text(text, ",");
        if (t >= feature_warm_up(&columns->features.features[i]))
            buffer_printf(text, "%.9g", (double)table->values[i * table->bar_count + t]);
    }
    buffer_append_text(text, "\n");
}

static bool print_csv(const Reading *reading, const CsvColumns *columns, Error *error) {
    Buffer text = {0};
    append_header(&text, columns);
    bool ok = true;
    for (uint32_t m = 0; ok && m < reading->market_count; m++) {
        const Bars *bars = &reading->markets[m];
        FeatureTable table;
        ok = feature_table_create(&table, &columns->features, bars, error);
        for (size_t t = 0; ok && t < bars->count; t++) {
            append_row(&text, columns, bars, &table, t);
            if (text.size >= PRINT_AFTER_BYTES || t + 1 == bars->count) ok = print_buffer(&text, error);
        }
        feature_table_destroy(&table);
    }
    buffer_destroy(&text);
    return ok;
}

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
static bool print_json(const Reading *reading, Error *error) {
    Json json = JSON_INDENTED;
    json_begin_object(&json, NULL);
    put_market(&json, &reading->markets[0]);
    json_begin_array(&json, "warnings");
    for (uint32_t i = 0; i < reading->warning_count; i++) json_put_text(&json, NULL, reading->warnings[i]);
    json_end_array(&json);
    json_begin_array(&json, "markets");
    for (uint32_t i = 0; i < reading->market_count; i++) {
        json_begin_object(&json, NULL);
        put_market(&json, &reading->markets[i]);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_begin_array(&json, "files");
    for (uint32_t i = 0; i < reading->file_count; i++) put_file(&json, &reading->files[i]);
    json_end_array(&json);
    json_end_object(&json);
    return json_print(&json, error);
}

static void print_file(const FileSummary *file) {
    print_styled(STYLE_BOLD, "%s", file->name);
    print_line("  text     %s lines of %s, %s-separated, with a decimal %s", format_count(file->line_count).text,
               file->encoding, separator_name(file->separator), decimal_name(file->decimal_mark));
    if (file->header_line)
        print_line("  header   line %u", file->header_line);
    else
        print_line("  header   none");
    print_line("  dates    %s", file->dates);
    print_line("  columns  %s", file->columns);
    print_blank_line();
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

static bool print_remarks(const Bars *bars, Error *error) {
    if (bars_have_closes_only(bars)) print_line("%s has closes only, so trades fill at the next close", bars->market);
    Buffer names = {0};
    for (uint32_t i = 0; i < bars->extra_count; i++) {
        buffer_printf(&names, "%s%s", i ? ", " : "", bars->extras[i].name);
        if (bars->extras[i].missing) buffer_printf(&names, " (%u missing)", bars->extras[i].missing);
    }
    bool ok = buffer_check(&names, error);
    if (ok && names.size) print_line("%s has extra columns for --features column:NAME: %s", bars->market, names.bytes);
    buffer_destroy(&names);
    return ok;
}

static bool print_summary(const Reading *reading, Error *error) {
    for (uint32_t i = 0; i < reading->file_count; i++) print_file(&reading->files[i]);
    Table table = {.alignment = "lrlllrr"};
    table_add_each(&table, "market|bars|bar size|first time|last time|first close|last close");
    for (uint32_t i = 0; i < reading->market_count; i++) add_market(&table, &reading->markets[i]);
    TRY(table_print(&table, error));
    print_blank_line();
    for (uint32_t i = 0; i < reading->market_count; i++) TRY(print_remarks(&reading->markets[i], error));
    print_line("%u warning%s", reading->warning_count, reading->warning_count == 1 ? "" : "s");
    return true;
}

bool command_inspect(const Invocation *invocation, Error *error) {
    const Settings *settings = &invocation->settings;
    CsvColumns columns = {.prices = settings->bars};
    if (settings_given(settings, "features")) TRY(feature_set_parse(settings->features, &columns.features, error));
    bool as_csv = columns.prices || columns.features.count;
    if (as_csv && settings->json)
        return FAIL_USAGE(error, "--bars and --features print CSV, and do not go with --json");
    Reading reading;
    bool ok = read_arguments(invocation, &reading, error);
    columns.symbol = reading.market_count > 1;
    for (uint32_t m = 0; ok && columns.prices && m < reading.market_count; m++) {
        columns.spread |= reading.markets[m].spread != NULL;
        columns.funding |= reading.markets[m].funding != NULL;
    }
    ok = ok && (as_csv           ? print_csv(&reading, &columns, error)
                : settings->json ? print_json(&reading, error)
                                 : print_summary(&reading, error));
    if (ok && !as_csv && !settings->json) print_next("train", (const char *const *)invocation->words + 2);
    reading_destroy(&reading);
    return ok;
}
