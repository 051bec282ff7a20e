#include "data/reader/reader.h"

#include <string.h>

#include "data/base/memory.h"
#include "data/c_locale.h"
#include "data/reader/arrays.h"
#include "data/reader/combine.h"
#include "data/reader/csv_file.h"
#include "data/reader/jobs.h"
#include "data/reader/prices.h"

typedef struct {
    const char *const *paths; /* or NULL, and then there are tables */
    const ArrayTable *tables;
    Choices choices;
    Contents *files;
} Reader;

typedef struct {
    const Choices *choices;
    Contents *contents;
} FileCleaning;

static bool clean_series(void *context, size_t index, Error *error) {
    const FileCleaning *cleaning = context;
    Series *series = &cleaning->contents->list.items[index];
    series_settle_times(series, &cleaning->choices->zone);
    return prices_clean(series, error);
}

/* Cleans the series, and takes out those that have no bar left. */
static bool clean_file(Contents *contents, const Choices *choices, Error *error) {
    SeriesList *list = &contents->list;
    TRY(run_jobs(list->count, clean_series, &(FileCleaning){choices, contents}, error));
    size_t left = 0;
    for (size_t i = 0; i < list->count; i++) left += list->items[i].count > 0;
    const char *name = contents->origin.name;
    if (left == 0) return FAIL(error, "%s has no bars: every row lacks a time or a price above zero", name);
    for (Series *series = list->items; series < list->items + list->count; series++) {
        TRY(warnings_add_all(&contents->warnings, &series->warnings, error));
        tallies_add(contents->warnings.tallies, series->warnings.tallies, 0);
        warnings_destroy(&series->warnings);
        if (series->count == 0)
            TRY(warnings_add(&contents->warnings, FLAW_MARKET_LEFT_OUT, error, "%s: %s has no bars, and is left out",
                             name, series->symbol ? series->symbol : "a market"));
    }
    series_list_drop_empty(list);
    return true;
}

static bool read_path(const char *path, const Choices *choices, Contents *contents, Error *error) {
    ByteStream *stream = byte_stream_open(path, error);
    bool ok = stream && csv_file_read(stream, choices, contents, error);
    byte_stream_close(stream);
    return ok;
}

static bool read_file(void *context, size_t index, Error *error) {
    const Reader *reader = context;
    Contents *contents = &reader->files[index];
    contents->path = reader->paths ? reader->paths[index] : reader->tables[index].name;
    TRY(reader->paths ? read_path(contents->path, &reader->choices, contents, error)
                      : arrays_read(&reader->tables[index], &reader->choices, contents, error));
    return clean_file(contents, &reader->choices, error);
}

static bool read_all(Reader *reader, uint32_t count, const ReadOptions *options, Reading *reading, Error *error) {
    if (count == 0) return FAIL_USAGE(error, "there is no %s to read", reader->tables ? "table" : "file");
    locale_t previous = uselocale(c_locale());
    bool ok = choices_create(&reader->choices, options, error) && ALLOCATE(reader->files, count, error) &&
              run_jobs(count, read_file, reader, error) &&
              combine_files(reader->files, count, options->join, reading, error);
    for (uint32_t i = 0; reader->files && i < count; i++) contents_destroy(&reader->files[i]);
    memory_free(reader->files);
    choices_destroy(&reader->choices);
    uselocale(previous);
    return ok;
}

bool read_markets(const char *const *paths, uint32_t path_count, const ReadOptions *options, Reading *reading,
                  Error *error) {
    *reading = (Reading){0};
    for (uint32_t i = 0, pipes = 0; i < path_count; i++)
        if (strcmp(paths[i], "-") == 0 && pipes++) return FAIL(error, "standard input can be read only once");
    return read_all(&(Reader){.paths = paths}, path_count, options, reading, error);
}

bool read_market_arrays(const ArrayTable *tables, uint32_t table_count, const ReadOptions *options, Reading *reading,
                        Error *error) {
    *reading = (Reading){0};
    return read_all(&(Reader){.tables = tables}, table_count, options, reading, error);
}
