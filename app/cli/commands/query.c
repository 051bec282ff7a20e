#include <inttypes.h>
#include <math.h>

#include "app/cli/commands/commands.h"
#include "app/cli/output/console.h"
#include "app/cli/output/json.h"
#include "app/cli/output/table.h"
#include "data/base/memory.h"
#include "data/base/text.h"
#include "storage/query.h"

/* CSV and JSON are printed as they come; a table is aligned, and printed, a page at a time. */
enum { PAGE_SIZE = 1 << 22 };

typedef struct {
    Buffer cell, csv, alignment;
    Json json;
    Table table;
} Printer;

static bool spell_cell(Printer *printer, const Cell *cell, bool in_full, Error *error) {
    Buffer *text = &printer->cell;
    buffer_clear(text);
    buffer_append_text(text, "");
    if (cell->kind == CELL_INTEGER) buffer_printf(text, "%" PRId64, cell->integer);
    if (cell->kind == CELL_REAL && in_full) buffer_append_text(text, format_exact(cell->real).text);
    if (cell->kind == CELL_REAL && !in_full) buffer_printf(text, "%.10g", cell->real);
    if (cell->kind == CELL_TEXT) buffer_append_text(text, cell->bytes);
    for (size_t i = 0; cell->kind == CELL_BLOB && i < cell->size; i++)
        buffer_printf(text, "%02x", (unsigned char)cell->bytes[i]);
    return buffer_check(text, error);
}

static bool take_for_csv(void *context, bool is_heading, const Cell *cells, size_t count, Error *error) {
    Printer *printer = context;
    for (size_t i = 0; i < count; i++) {
        TRY(spell_cell(printer, &cells[i], true, error));
        const char *text = is_heading ? cells[i].name : printer->cell.bytes;
        append_for_csv(&printer->csv, text);
        if (count == 1 && !*text) buffer_append_text(&printer->csv, "\"\""); /* readers skip an empty line */
        buffer_append_text(&printer->csv, i + 1 < count ? "," : "\n");
    }
    return print_buffer(&printer->csv, error);
}

static bool take_for_json(void *context, bool is_heading, const Cell *cells, size_t count, Error *error) {
    Printer *printer = context;
    Json *json = &printer->json;
    if (is_heading) {
        json_begin_array(json, NULL);
        return true;
    }
    json_begin_object(json, NULL);
    for (const Cell *cell = cells; cell < cells + count; cell++) {
        if (cell->kind == CELL_INTEGER) {
            json_put_integer(json, cell->name, cell->integer);
        } else if (cell->kind == CELL_REAL) {
            json_put_number(json, cell->name, cell->real);
        } else {
            TRY(spell_cell(printer, cell, true, error));
            json_put_text(json, cell->name, cell->kind == CELL_NULL ? NULL : printer->cell.bytes);
        }
    }
    json_end_object(json);
    return print_buffer(&json->text, error);
}

static bool take_for_table(void *context, bool is_heading, const Cell *cells, size_t count, Error *error) {
    Printer *printer = context;
    Table *table = &printer->table;
    if (is_heading) {
        buffer_append_text(&printer->alignment, "");
        for (size_t i = 0; i < count; i++) buffer_append_text(&printer->alignment, "l");
        TRY(buffer_check(&printer->alignment, error));
        table->alignment = printer->alignment.bytes;
    }
    if (table->cells.size >= PAGE_SIZE) TRY(table_print(table, error));
    bool starts_page = table->cells.size == 0;
    for (size_t i = 0; starts_page && i < count; i++) table_add(table, cells[i].name);
    for (size_t i = 0; !is_heading && i < count; i++) {
        TRY(spell_cell(printer, &cells[i], false, error));
        table_add(table, printer->cell.bytes);
        if (cells[i].kind == CELL_INTEGER || cells[i].kind == CELL_REAL) printer->alignment.bytes[i] = 'r';
    }
    return true;
}

static bool print_query(Database *database, const char *sql, const Settings *settings, Printer *printer, Error *error) {
    if (settings->csv) return database_query(database, sql, (QuerySink){take_for_csv, printer}, error);
    if (!settings->json)
        return database_query(database, sql, (QuerySink){take_for_table, printer}, error) &&
               table_print(&printer->table, error);
    TRY(database_query(database, sql, (QuerySink){take_for_json, printer}, error));
    json_end_array(&printer->json);
    return json_print(&printer->json, error);
}

bool command_query(const Invocation *invocation, Error *error) {
    const Settings *settings = &invocation->settings;
    if (settings->csv && settings->json) return FAIL_USAGE(error, "choose one of --csv and --json");
    Database *database;
    TRY(database_open(settings->db, OPEN_READ, &database, error));
    Printer printer = {.json = {.indented_depth = 1}};
    bool ok =
        print_query(database, invocation->argument_count ? invocation->arguments[0] : NULL, settings, &printer, error);
    Buffer *buffers[] = {&printer.cell, &printer.csv, &printer.alignment, &printer.json.text, &printer.table.cells};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_destroy(buffers[i]);
    database_close(database);
    return ok;
}
