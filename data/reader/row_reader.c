#include "data/reader/row_reader.h"

#include <math.h>
#include <string.h>

#include "data/base/memory.h"
#include "data/reader/numbers.h"
#include "data/reader/size_limits.h"
#include "data/words.h"

enum { MOST_TOTAL_ROWS = 12 };

void records_destroy(Records *records) {
    memory_free(records->items);
    memory_free(records->values);
    buffer_destroy(&records->symbols);
    *records = (Records){0};
}

static void count_flaw(RowReader *reader, Flaw flaw) {
    tally_add(&reader->tallies[flaw], (Tally){1, reader->rows.line});
}

static bool fail_time(const RowReader *reader, Error *error) {
    const char *text = rows_cell(&reader->rows, reader->layout->date);
    if (!*text) return FAIL_AT_ROW(&reader->rows, error, "the row has a price but no time");
    return FAIL_AT_ROW(&reader->rows, error, "cannot read \"%.60s\" as a time; mend it, or give `date-format`", text);
}

/* A second header is harmless only if it keeps the columns where they were. */
static bool check_header(RowReader *reader, bool *is_header, Error *error) {
    const Rows *rows = &reader->rows;
    uint32_t roles = 0;
    for (uint32_t i = 0; i < rows->filled; i++) {
        Meaning meaning = name_meaning(rows->cells[i]);
        if (meaning.fit >= FIT_QUALIFIED && meaning.role < ROLE_SYMBOL) roles |= 1U << meaning.role;
    }
    *is_header =
        __builtin_popcount(roles) >= 2 && roles & ((1U << ROLE_VOLUME) - 1) && rows->count + 1 >= reader->needed_cells;
    if (!*is_header || reader->notation.choices->name_count) return true;
    for (uint32_t role = 0; role < ROLE_ASK_OPEN; role++) {
        uint32_t column = reader->layout->groups[0].fields[role];
        if (column == NO_COLUMN) continue;
        const Column *first = &reader->layout->detected->columns[column];
        Meaning was = *first->name ? first->meaning : name_meaning(ROLE_NAMES[role]),
                is = name_meaning(rows_cell(rows, column));
        if (is.role != was.role || is.adjusted != was.adjusted)
            return FAIL_AT_ROW(rows, error,
                               "a second header has other columns than the first; save each part as a file "
                               "of its own, and read them with `join`");
    }
    return true;
}

static bool skip_timeless_row(RowReader *reader, Error *error) {
    const Rows *rows = &reader->rows;
    double price;
    bool has_price = false;
    for (uint32_t g = 0; g < reader->layout->group_count && rows->count >= reader->needed_cells; g++)
        has_price |= number_parse_any(rows_cell(rows, reader->layout->groups[g].fields[ROLE_CLOSE]), &price);
    if (has_price) {
        if (reader->timeless_rows++ == 0) fail_time(reader, &reader->timeless_error);
        if (is_digit(*rows_cell(rows, reader->layout->date))) return fail_time(reader, error);
        if (reader->timeless_rows > MOST_TOTAL_ROWS) return FAIL(error, "%s", reader->timeless_error.message);
    }
    bool has_digit = false, is_header;
    for (uint32_t i = 0; i < rows->filled; i++) has_digit |= strpbrk(rows->cells[i], "0123456789") != NULL;
    if (!reader->saw_bar && (!has_digit || !is_digit(*rows->cells[0]))) return true;
    TRY(check_header(reader, &is_header, error));
    count_flaw(reader, is_header ? FLAW_REPEATED_HEADER : FLAW_TEXT_ROW);
    return true;
}

/* Rows that share their symbol with the one before share its text too. */
static uint32_t keep_symbol(Records *records, const char *symbol) {
    uint32_t last = records->count ? records->items[records->count - 1].market : 0;
    if (records->symbols.size && strcmp(records->symbols.bytes + last, symbol) == 0) return last;
    uint32_t start = (uint32_t)records->symbols.size;
    buffer_append(&records->symbols, symbol, strlen(symbol) + 1);
    return start;
}

static bool add_record(RowReader *reader, uint32_t group_number, LocalTime time, Records *records, Error *error) {
    const Layout *layout = reader->layout;
    const Group *group = &layout->groups[group_number];
    if (records->count == records->capacity) TRY(RESERVE(records->items, records->capacity, records->count + 1, error));
    if (records->value_count + group->stored_count > records->value_capacity)
        TRY(RESERVE(records->values, records->value_capacity, records->value_count + group->stored_count, error));
    double *first = records->values + records->value_count, *value = first;
    bool is_blank = is_side_by_side(layout);
    for (uint32_t k = 0; k < group->stored_count; k++, value++) {
        uint32_t field = group->stored[k], column = group->fields[field];
        if (column == NO_COLUMN)
            *value = NAN;
        else if (field == ROLE_CLOSE_TIME)
            *value = notation_length(&reader->notation, column, time);
        else
            TRY(notation_number(&reader->notation, column, field < NUMBER_ROLE_COUNT, value, error));
        if (is_blank && (field == ROLE_CLOSE || field == ROLE_FUNDING)) is_blank = isnan(*value);
    }
    if (is_blank) return true;
    uint32_t market =
        layout->symbol == NO_COLUMN ? group_number : keep_symbol(records, rows_cell(&reader->rows, layout->symbol));
    records->items[records->count++] =
        (Record){.time = time.local, .offset = time.offset, .line = reader->rows.line, .market = market};
    records->value_count += (size_t)(value - first);
    return true;
}

static bool read_bar(RowReader *reader, LocalTime time, Records *records, Error *error) {
    const Rows *rows = &reader->rows;
    uint32_t width = reader->layout->detected->column_count;
    if (reader->timeless_rows) return FAIL(error, "%s", reader->timeless_error.message);
    if (rows->filled > width)
        return FAIL_AT_ROW(rows, error,
                           "the row has %u cells where the others have %u; is a number split by the separator?",
                           rows->filled, width);
    reader->saw_bar = reader->block_has_bar = true;
    reader->trailing_empty_rows = 0;
    if (rows->count < reader->needed_cells) {
        count_flaw(reader, FLAW_SHORT_ROW);
        return true;
    }
    for (uint32_t g = 0; g < reader->layout->group_count; g++) TRY(add_record(reader, g, time, records, error));
    return true;
}

static bool read_row(RowReader *reader, Records *records, Error *error) {
    const Rows *rows = &reader->rows;
    const Detected *detected = reader->layout->detected;
    if (!reader->saw_bar && rows->line <= MAX(detected->header_line, detected->ticker_line)) return true;
    if (rows->misquoted) return FAIL_AT_ROW(rows, error, "a quote is not closed on its line, or stands inside a cell");
    if (rows->filled == 0) {
        if (reader->saw_bar) count_flaw(reader, FLAW_EMPTY_ROW);
        reader->trailing_empty_rows += reader->saw_bar;
        return true;
    }
    LocalTime time;
    bool found;
    TRY(notation_time(&reader->notation, &time, &found, error));
    return found ? read_bar(reader, time, records, error) : skip_timeless_row(reader, error);
}

static uint32_t count_needed_cells(const Layout *layout) {
    uint32_t last = MAX(layout->date, layout->clock == NO_COLUMN ? 0 : layout->clock);
    for (uint32_t g = 0; g < layout->group_count; g++) {
        for (int role = 0; role < ROLE_SPREAD; role++) {
            uint32_t column = layout->groups[g].fields[role];
            if (column != NO_COLUMN && layout->detected->columns[column].cells[CELL_FILLED]) last = MAX(last, column);
        }
    }
    return last + 1;
}

void row_reader_start(RowReader *reader, const Layout *layout, const Choices *choices) {
    reader->layout = layout;
    reader->notation = notation_start(&reader->rows, layout, choices);
    reader->needed_cells = count_needed_cells(layout);
}

bool row_reader_read(RowReader *reader, const TextBlock *block, Records *records, Error *error) {
    records->count = records->value_count = 0;
    buffer_clear(&records->symbols);
    RowMark *next = &reader->rows.next;
    for (next->block = block, next->position = 0; next->position < block->text.size;)
        TRY(rows_next(&reader->rows, error) && read_row(reader, records, error));
    return buffer_check(&records->symbols, error);
}

void row_reader_copy(RowReader *copy, const RowReader *reader) {
    *copy = (RowReader){.layout = reader->layout,
                        .rows = {.name = reader->rows.name, .separator = reader->rows.separator},
                        .notation = reader->notation,
                        .needed_cells = reader->needed_cells,
                        .saw_bar = true};
    copy->notation.rows = &copy->rows;
}

bool row_reader_follow(RowReader *reader, const Notation *start, const RowReader *copy) {
    RowMark *next = &reader->rows.next;
    if (!reader->saw_bar || reader->timeless_rows || copy->timeless_rows ||
        next->lines_before + copy->rows.line > MOST_LINES ||
        !notation_follow(&reader->notation, start, &copy->notation))
        return false;
    tallies_add(reader->tallies, copy->tallies, next->lines_before);
    if (copy->block_has_bar) reader->trailing_empty_rows = 0;
    reader->trailing_empty_rows += copy->trailing_empty_rows;
    next->lines_before += copy->rows.line;
    return true;
}
