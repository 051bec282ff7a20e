#include "data/reader/csv_file.h"

#include <stdlib.h>
#include <string.h>

#include "data/base/memory.h"
#include "data/reader/jobs.h"
#include "data/reader/key_columns.h"
#include "data/reader/name_index.h"
#include "data/reader/not_csv.h"
#include "data/reader/row_reader.h"
#include "data/reader/size_limits.h"

/* The threads share so many blocks at a time, while one of them loads as many more. */
enum { BATCH_BLOCKS = 64 };

typedef struct {
    const TextBlock *text;
    RowReader copy;
    bool is_read; /* by the copy */
    Records records;
    uint32_t lines_before; /* to add to the records' lines */
} BatchBlock;

typedef struct {
    Contents *contents;
    Source source;
    Detected detected;
    Layout layout;
    RowReader reader;
    NameIndex symbols;
    uint32_t current_series;
    size_t *totals, total_capacity; /* each series' rows with those of the batch */
    size_t block_count;
    BatchBlock blocks[BATCH_BLOCKS];
} CsvFile;

/* An empty cell continues the symbol above it. */
static bool choose_series(CsvFile *file, const char *symbol, uint32_t line, Error *error) {
    SeriesList *list = &file->contents->list;
    if (!*symbol && list->count) return true;
    file->current_series = name_index_find(&file->symbols, symbol);
    if (file->current_series != NO_NAME) return true;
    if (list->count >= MOST_SYMBOLS && file->layout.symbol_is_doubtful) {
        file->current_series = 0;
        return true;
    }
    if (list->count >= MOST_SYMBOLS)
        return FAIL_AT(&file->contents->warnings, line, error, "there are more symbols than the limit of %d",
                       MOST_SYMBOLS);
    uint32_t added = file->current_series = (uint32_t)list->count;
    TRY(RESERVE(file->totals, file->total_capacity, added + 1, error) &&
        contents_add_series(file->contents, *symbol ? symbol : NULL, &file->layout, file->layout.groups, error));
    file->totals[added] = 0;
    return !*symbol || name_index_add(&file->symbols, list->items[added].symbol, added, error);
}

/* Turns each record's `market` into the number of its series, and gives it the next row there. */
static bool assign_rows(CsvFile *file, BatchBlock *block, Error *error) {
    Records *records = &block->records;
    uint32_t last_symbol = UINT32_MAX;
    for (size_t i = 0; i < records->count; i++) {
        Record *record = &records->items[i];
        if (file->layout.symbol != NO_COLUMN) {
            if (record->market != last_symbol)
                TRY(choose_series(file, records->symbols.bytes + record->market, block->lines_before + record->line,
                                  error));
            last_symbol = record->market;
            record->market = file->current_series;
        }
        record->row = (uint32_t)file->totals[record->market]++;
    }
    return true;
}

static bool load_or_read_block(void *context, size_t index, Error *error) {
    CsvFile *file = context;
    if (index == 0) {
        source_load(&file->source, file->block_count + BATCH_BLOCKS);
        return true;
    }
    /* On the stack, since neighbours in the array would share cache lines. */
    BatchBlock *block = &file->blocks[index - 1];
    Records records = block->records;
    RowReader copy;
    row_reader_copy(&copy, &file->reader);
    block->is_read = row_reader_read(&copy, block->text, &records, error);
    block->copy = copy;
    block->records = records;
    rows_destroy(&copy.rows);
    return true;
}

static bool grow_series(void *context, size_t index, Error *error) {
    CsvFile *file = context;
    Series *series = &file->contents->list.items[index];
    TRY(series_reserve(series, file->totals[index], error));
    series->count = file->totals[index];
    return true;
}

static bool store_block(void *context, size_t index, Error *error) {
    (void)error;
    const CsvFile *file = context;
    const BatchBlock *block = &file->blocks[index];
    const double *value = block->records.values;
    for (size_t i = 0; i < block->records.count; i++) {
        Record record = block->records.items[i];
        const Series *series = &file->contents->list.items[record.market];
        series->time[record.row] = record.time;
        series->offset[record.row] = record.offset;
        series->place[record.row] = block->lines_before + record.line;
        for (uint32_t k = 0; k < series->field_count; k++)
            if (series->fields[k].values) series->fields[k].values[record.row] = *value++;
    }
    return true;
}

static bool read_batch(CsvFile *file, size_t most_blocks, Error *error) {
    source_load(&file->source, most_blocks);
    file->block_count = 0;
    for (const TextBlock *text = file->source.first; text && file->block_count < most_blocks; text = text->next) {
        file->blocks[file->block_count].text = text;
        file->blocks[file->block_count++].is_read = false;
    }
    if (file->block_count > 1) TRY(run_jobs(1 + file->block_count, load_or_read_block, file, error));
    Notation start = file->reader.notation;
    for (BatchBlock *block = file->blocks; block < file->blocks + file->block_count; block++) {
        block->lines_before = file->reader.rows.next.lines_before;
        if (!block->is_read || !row_reader_follow(&file->reader, &start, &block->copy)) {
            block->lines_before = 0;
            TRY(row_reader_read(&file->reader, block->text, &block->records, error));
        }
        TRY(assign_rows(file, block, error));
        source_release_first(&file->source);
    }
    return run_jobs(file->contents->list.count, grow_series, file, error) &&
           run_jobs(file->block_count, store_block, file, error);
}

/* The first block goes alone: it teaches the reader most of what its copies need to know. */
static bool read_batches(CsvFile *file, Error *error) {
    for (size_t most_blocks = 1;; most_blocks = BATCH_BLOCKS) {
        const TextBlock *first;
        TRY(source_next(&file->source, NULL, &first, error));
        if (!first) return true;
        TRY(read_batch(file, most_blocks, error));
    }
}

static bool prepare(CsvFile *file, ByteStream *stream, const Choices *choices, Error *error) {
    Contents *contents = file->contents;
    contents->is_no_table = !check_is_csv(stream, error);
    TRY(!contents->is_no_table && source_create(&file->source, stream, choices->encoding, choices->block_size, error));
    file->reader.rows = rows_start(&file->source);
    bool is_detected = detect_columns(&file->detected, &file->reader.rows, choices, error);
    contents->is_no_table = file->detected.is_no_table;
    TRY(is_detected);
    Layout *layout = &file->layout;
    *layout = layout_start(&file->detected);
    if (!find_key_columns(layout, choices, error)) {
        contents->is_no_table = layout->date == NO_COLUMN && !choices->picks[ROLE_DATE] && !choices->picks[ROLE_CLOCK];
        error_add_context(error, "%s", file->source.name);
        return false;
    }
    contents->has_times = true;
    TRY(contents_lay_out(contents, layout, choices, error));
    row_reader_start(&file->reader, layout, choices);
    if (layout->symbol != NO_COLUMN) return true;
    for (uint32_t g = 0; g < layout->group_count; g++)
        TRY(contents_add_series(file->contents, layout->groups[g].ticker, layout, &layout->groups[g], error));
    return ALLOCATE(file->totals, layout->group_count, error);
}

static int compare_times(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static bool share_many_times(const SeriesList *list, bool *share, Error *error) {
    size_t count = 0, repeats = 0;
    for (size_t i = 0; i < list->count; i++) count += list->items[i].count;
    int64_t *times;
    TRY(ALLOCATE(times, count, error));
    for (size_t i = 0, used = 0; i < list->count; used += list->items[i++].count)
        memcpy(times + used, list->items[i].time, list->items[i].count * sizeof *times);
    qsort(times, count, sizeof *times, compare_times);
    for (size_t i = 1; i < count; i++) repeats += times[i] == times[i - 1];
    memory_free(times);
    *share = repeats > 1 && repeats > count / 10;
    return true;
}

/* A column such as "contract" may only tell which part of one market's history a row is from. */
static bool settle_doubtful_symbols(CsvFile *file, Error *error) {
    SeriesList *list = &file->contents->list;
    if (!file->layout.symbol_is_doubtful || file->layout.symbol == NO_COLUMN || list->count == 0) return true;
    bool are_markets = false;
    if (list->count > 1 && list->count < MOST_SYMBOLS) TRY(share_many_times(list, &are_markets, error));
    if (!are_markets) {
        for (size_t i = 1; i < list->count; i++) {
            TRY(series_append(list->items, &list->items[i], error));
            list->items[i].is_dropped = true;
        }
        if (list->count > 1) TRY(series_sort_by_place(list->items, error));
        series_list_compact(list);
        memory_free(list->items->symbol);
        list->items->symbol = NULL;
        file->layout.symbol = NO_COLUMN;
    }
    return true;
}

static bool warn_of_flaws(const CsvFile *file, Error *error) {
    ReadWarnings *warnings = &file->contents->warnings;
    const Notation *notation = &file->reader.notation;
    const char *name = file->source.name;
    tallies_add(warnings->tallies, file->reader.tallies, 0);
    warnings->tallies[FLAW_EMPTY_ROW].count -= file->reader.trailing_empty_rows;
    if (notation->mixed_dates_line) warnings_count(warnings, FLAW_MIXED_DATES, notation->mixed_dates_line);
    if (notation->known.decimal_assumed && file->reader.rows.separator != ',')
        TRY(warnings_add(warnings, FLAW_ASSUMED_DECIMAL, error,
                         "%s: the point in numbers such as 1.234 is taken as the decimal mark; `decimal=point` "
                         "confirms that, and `decimal=comma` denies it",
                         name));
    if (file->layout.form == FORM_SERIAL && notation->choices->dates.form != FORM_SERIAL)
        TRY(warnings_add(warnings, FLAW_ASSUMED_SERIAL, error,
                         "%s: the dates are taken as a spreadsheet's day numbers, counted from 1900; "
                         "`date-format=excel` confirms that",
                         name));
    return true;
}

static bool load_named_zone(const CsvFile *file, Error *error) {
    const char *name = file->reader.notation.known.zone;
    Error cause;
    if (!*name || zone_create(&file->contents->zone, name, &cause)) return true;
    if (cause.kind != ERROR_USAGE) return FAIL(error, "%s", cause.message);
    return FAIL(error, "%s: the zone \"%s\" is unknown here; give it, as in `time-zone=America/Chicago`",
                file->source.name, name);
}

static bool summarise(const CsvFile *file, Error *error) {
    FileSummary *summary = &file->contents->summary;
    summary->encoding = source_encoding(&file->source);
    summary->dates = notation_describe_dates(&file->reader.notation);
    summary->separator = file->reader.rows.separator;
    summary->decimal_mark = file->reader.notation.known.decimal_mark == ',' ? ',' : '.';
    summary->header_line = file->detected.header_line;
    summary->line_count = file->reader.rows.next.lines_before;
    file->contents->has_clock = file->reader.notation.known.saw_clock;
    return contents_describe(file->contents, &file->layout, error);
}

bool csv_file_read(ByteStream *stream, const Choices *choices, Contents *contents, Error *error) {
    CsvFile *file;
    TRY(contents_start(contents, byte_stream_name(stream), false, error) && ALLOCATE(file, 1, error));
    file->contents = contents;
    contents->written = byte_stream_written(stream);
    bool ok = prepare(file, stream, choices, error) && read_batches(file, error) && load_named_zone(file, error) &&
              warn_of_flaws(file, error) && settle_doubtful_symbols(file, error) && summarise(file, error);
    for (size_t i = 0; i < BATCH_BLOCKS; i++) records_destroy(&file->blocks[i].records);
    memory_free(file->totals);
    name_index_destroy(&file->symbols);
    rows_destroy(&file->reader.rows);
    layout_destroy(&file->layout);
    detected_destroy(&file->detected);
    source_destroy(&file->source);
    memory_free(file);
    return ok;
}
