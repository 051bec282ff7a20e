#include "app/formats/text/table.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "data/base/memory.h"
#include "data/base/text.h"

/* A longer cell sticks out, rather than padding every other row. */
enum { WIDEST_COLUMN = 100 };

void table_add(Table *table, const char *text) {
    append_for_terminal(&table->cells, text);
    buffer_append(&table->cells, "", 1);
}

void table_addf(Table *table, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    table_add(table, text);
}

void table_add_each(Table *table, const char *cells) {
    for (;; cells++) {
        size_t length = strcspn(cells, "|");
        table_addf(table, "%.*s", (int)length, cells);
        cells += length;
        if (!*cells) return;
    }
}

static void measure_columns(const Table *table, size_t column_count, size_t *widths) {
    for (size_t at = 0, cell = 0; at < table->cells.size; at += strlen(table->cells.bytes + at) + 1, cell++) {
        size_t width = text_width(table->cells.bytes + at), column = cell % column_count;
        widths[column] = MAX(widths[column], MIN(width, WIDEST_COLUMN));
    }
}

static bool add_rows(Page *page, const Table *table, size_t column_count, const size_t *widths, Buffer *line) {
    for (size_t at = 0, cell = 0; at < table->cells.size; at += strlen(table->cells.bytes + at) + 1, cell++) {
        const char *text = table->cells.bytes + at;
        size_t column = cell % column_count, width = text_width(text);
        int padding = width < widths[column] ? (int)(widths[column] - width) : 0;
        int before = table->alignment[column] == 'r' ? padding : 0;
        buffer_printf(line, "%*s%s%*s", before, "", text, padding - before + 2, "");
        if (column + 1 < column_count) continue;
        TRY(!line->failed);
        while (line->size > 0 && line->bytes[line->size - 1] == ' ') line->bytes[--line->size] = '\0';
        page_styled(page, cell < column_count ? STYLE_BOLD : STYLE_PLAIN, "%s", line->bytes);
        buffer_clear(line);
    }
    return true;
}

void page_table(Page *page, Table *table) {
    size_t column_count = strlen(table->alignment), *widths = NULL;
    Buffer line = {0};
    bool ok = !table->cells.failed && ALLOCATE(widths, column_count, &(Error){0});
    if (ok && column_count > 0) {
        measure_columns(table, column_count, widths);
        ok = add_rows(page, table, column_count, widths, &line);
    }
    if (!ok) page->text.failed = true;
    memory_free(widths);
    buffer_destroy(&line);
    buffer_destroy(&table->cells);
}
