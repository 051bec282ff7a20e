#include "data/reader/symbol_table.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "data/base/memory.h"
#include "data/c_locale.h"
#include "data/reader/market_names.h"
#include "data/reader/names.h"
#include "data/reader/not_csv.h"
#include "data/reader/numbers.h"
#include "data/reader/rows.h"
#include "data/words.h"

#define IGNORED UINT32_MAX
#define SYMBOLS (UINT32_MAX - 1)

enum { MOST_TITLE_LINES = 100, MOST_BYTES = 16 << 20 };

typedef struct {
    const SymbolColumn *columns;
    uint32_t column_count;
    SymbolTable *table;
    Source source;
    Rows rows;
    uint32_t width, symbol_cell;
    uint32_t *meanings; /* [width] a column's number, SYMBOLS or IGNORED */
    char decimal_mark;  /* or zero */
    NameIndex lines;    /* of the symbols so far */
} TableReader;

static uint32_t meaning_of(const TableReader *reader, const char *name) {
    for (uint32_t i = 0; i < reader->column_count; i++)
        if (names_match(name, reader->columns[i].name)) return i;
    return name_meaning(name).role == ROLE_SYMBOL ? SYMBOLS : IGNORED;
}

static bool is_skipped(const Rows *rows) {
    return (rows->filled == 0 && !rows->misquoted) || (*rows->text == '#' && (rows->count < 2 || rows->text[1] == ' '));
}

static bool fail_listing_columns(const TableReader *reader, Error *error) {
    error_set(error, ERROR_FAILED, "%s; the columns can be symbol", error->message);
    for (uint32_t i = 0; i < reader->column_count; i++)
        error_set(error, ERROR_FAILED, "%s, %s", error->message, reader->columns[i].name);
    return false;
}

/* The header is the first line with two cells and a known name, by the separator that gives it the most of those. */
static bool find_header(TableReader *reader, Error *error) {
    Rows *rows = &reader->rows;
    for (RowMark start = rows->next; start.lines_before < MOST_TITLE_LINES; start = rows->next) {
        uint32_t best = 0;
        char chosen = '\0';
        for (const char *separator = SEPARATORS; *separator; separator++) {
            rows->next = start;
            rows->separator = *separator;
            TRY(rows_next(rows, error));
            uint32_t known = 0;
            for (uint32_t i = 0; i < rows->filled; i++) known += meaning_of(reader, rows->cells[i]) != IGNORED;
            if (known <= best || rows->filled < 2 || is_skipped(rows) || (*separator == ' ' && known < rows->filled))
                continue;
            best = known;
            chosen = *separator;
        }
        if (rows->ended) break;
        if (!chosen) continue;
        rows->next = start;
        rows->separator = chosen;
        return rows_next(rows, error);
    }
    error_set(error, ERROR_FAILED, "%s, line 1: there is no header that names a symbol and a value", rows->name);
    return fail_listing_columns(reader, error);
}

static bool has_meaning(const TableReader *reader, uint32_t meaning, uint32_t cell_count) {
    for (uint32_t i = 0; i < cell_count; i++)
        if (reader->meanings[i] == meaning) return true;
    return false;
}

/* An unknown name may be a misspelling of an optional column, which would then be lost unseen. */
static bool ignores_other_columns(const TableReader *reader) {
    for (uint32_t i = 0; i < reader->column_count; i++)
        if (!reader->columns[i].is_required) return false;
    return true;
}

/* pandas writes its index first, with no name: the symbols, or else a count of the rows. */
static bool read_header(TableReader *reader, Error *error) {
    const Rows *rows = &reader->rows;
    reader->width = rows->filled;
    TRY(ALLOCATE(reader->meanings, reader->width, error));
    for (uint32_t i = 0; i < reader->width; i++) {
        uint32_t meaning = reader->meanings[i] = meaning_of(reader, rows->cells[i]);
        if (meaning == SYMBOLS) reader->symbol_cell = i;
        if (meaning != IGNORED && has_meaning(reader, meaning, i))
            return FAIL_AT_ROW(rows, error, "the column \"%.60s\" repeats another", rows->cells[i]);
        if (meaning != IGNORED || !*rows->cells[i] || ignores_other_columns(reader)) continue;
        FAIL_AT_ROW(rows, error, "the column \"%.60s\" is unknown", rows->cells[i]);
        return fail_listing_columns(reader, error);
    }
    if (!has_meaning(reader, SYMBOLS, reader->width) && *rows->cells[0])
        return FAIL_AT_ROW(rows, error, "there is no column \"symbol\"");
    for (uint32_t i = 0; i < reader->column_count; i++)
        if (reader->columns[i].is_required && !has_meaning(reader, i, reader->width))
            return FAIL_AT_ROW(rows, error, "there is no column \"%s\"", reader->columns[i].name);
    return true;
}

static bool holds_value(const TableReader *reader, uint32_t cell) { return reader->meanings[cell] < SYMBOLS; }

/* With no number to show the mark, a point is the decimal one unless semicolons part the cells. */
static bool find_decimal_mark(TableReader *reader, Error *error) {
    Rows *rows = &reader->rows;
    RowMark start = rows->next;
    while (!reader->decimal_mark && !rows->ended && rows->next.bytes_before <= MOST_BYTES) {
        TRY(rows_next(rows, error));
        for (uint32_t i = 0; i < MIN(rows->filled, reader->width) && !is_skipped(rows) && !reader->decimal_mark; i++)
            if (holds_value(reader, i)) reader->decimal_mark = decimal_mark_shown_by(rows->cells[i]);
    }
    rows->next = start;
    return true;
}

static bool read_value(const TableReader *reader, const char *text, const SymbolColumn *column, double *value,
                       Error *error) {
    const Rows *rows = &reader->rows;
    if (number_is_blank(text))
        return !column->is_required || FAIL_AT_ROW(rows, error, "the value of %s is missing", column->name);
    char mark = reader->decimal_mark;
    if (!mark && (rows->separator == ',' || !strpbrk(text, rows->separator == ';' ? ".," : ","))) mark = '.';
    if (!mark && number_parse_any(text, value))
        return FAIL_AT_ROW(
            rows, error,
            "the %s \"%.60s\" is ambiguous; write it with no mark between thousands, or with more decimals",
            column->name, text);
    if (!mark || !number_parse(text, mark, value))
        return FAIL_AT_ROW(rows, error, "cannot read the %s \"%.60s\" as a number", column->name, text);
    if (*value >= column->least && *value <= column->most) return true;
    if (column->least == DBL_MIN && *value <= 0)
        return FAIL_AT_ROW(rows, error, "the %s %.60s is not above zero", column->name, text);
    return FAIL_AT_ROW(rows, error, "the %s %.60s is %s %g", column->name, text,
                       *value < column->least ? "below" : "above",
                       *value < column->least ? column->least : column->most);
}

static bool read_row(TableReader *reader, Error *error) {
    const Rows *rows = &reader->rows;
    SymbolTable *table = reader->table;
    const char *symbol = rows_cell(rows, reader->symbol_cell);
    if (rows->misquoted) return FAIL_AT_ROW(rows, error, "a quote is not closed on its line, or stands inside a cell");
    if (rows->filled > reader->width)
        return FAIL_AT_ROW(rows, error,
                           "the row has %u cells where the header has %u; is a number split by the separator?",
                           rows->filled, reader->width);
    if (rows->count < 2) return FAIL_AT_ROW(rows, error, "the row is not a symbol and its values");
    if (!*symbol) return FAIL_AT_ROW(rows, error, "the symbol is missing");
    uint32_t earlier = name_index_find(&reader->lines, symbol);
    if (earlier != NO_NAME) return FAIL_AT_ROW(rows, error, "%.100s is repeated from line %u", symbol, earlier);
    TRY(RESERVE(table->rows, table->capacity, table->row_count + 1, error));
    SymbolRow *row = &table->rows[table->row_count++];
    *row = (SymbolRow){.symbol = memory_copy_text(symbol, error), .line = rows->line};
    TRY(row->symbol && ALLOCATE(row->values, reader->column_count, error) &&
        name_index_add(&reader->lines, row->symbol, row->line, error));
    for (uint32_t i = 0; i < reader->column_count; i++) row->values[i] = NAN;
    for (uint32_t i = 0; i < reader->width; i++) {
        uint32_t column = reader->meanings[i];
        if (holds_value(reader, i))
            TRY(read_value(reader, rows_cell(rows, i), &reader->columns[column], &row->values[column], error));
        else if (column == IGNORED && i > 0 && *rows_cell(rows, i) && !ignores_other_columns(reader))
            return FAIL_AT_ROW(rows, error, "column %u has a value but no name", i + 1);
    }
    return true;
}

static bool read_rows(TableReader *reader, ByteStream *stream, Error *error) {
    Rows *rows = &reader->rows;
    TRY(check_is_csv(stream, error) && source_create(&reader->source, stream, NULL, 0, error));
    *rows = rows_start(&reader->source);
    TRY(find_header(reader, error) && read_header(reader, error) && find_decimal_mark(reader, error));
    for (;;) {
        TRY(rows_next(rows, error));
        if (rows->ended) return true;
        if (rows->next.bytes_before > MOST_BYTES)
            return FAIL(error, "%s is longer than the limit of %d MiB", rows->name, MOST_BYTES >> 20);
        if (!is_skipped(rows)) TRY(read_row(reader, error));
    }
}

bool read_symbol_table(const char *path, const SymbolColumn *columns, uint32_t column_count, SymbolTable *table,
                       Error *error) {
    *table = (SymbolTable){0};
    locale_t previous = uselocale(c_locale());
    TableReader reader = {.columns = columns, .column_count = column_count, .table = table};
    ByteStream *stream = byte_stream_open(path, error);
    bool ok = stream && read_rows(&reader, stream, error);
    name_index_destroy(&reader.lines);
    memory_free(reader.meanings);
    rows_destroy(&reader.rows);
    source_destroy(&reader.source);
    byte_stream_close(stream);
    uselocale(previous);
    return ok;
}

void symbol_table_destroy(SymbolTable *table) {
    for (size_t i = 0; i < table->row_count; i++) {
        memory_free(table->rows[i].symbol);
        memory_free(table->rows[i].values);
    }
    memory_free(table->rows);
    *table = (SymbolTable){0};
}

bool symbol_table_match(const SymbolTable *table, const Bars *markets, uint32_t market_count, uint32_t *markets_of_rows,
                        Error *error) {
    MarketIndex index;
    bool ok = market_index_create(&index, markets, market_count, error);
    for (size_t i = 0; ok && i < table->row_count; i++)
        markets_of_rows[i] = name_index_find(&index.numbers, table->rows[i].symbol);
    market_index_destroy(&index);
    return ok;
}
