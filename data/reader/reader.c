#include "data/reader/reader.h"

#include <string.h>

#include "data/base/memory.h"
#include "data/c_locale.h"
#include "data/reader/arrays.h"
#include "data/reader/cleaning.h"
#include "data/reader/combine.h"
#include "data/reader/csv_file.h"
#include "data/reader/folder.h"
#include "data/reader/jobs.h"
#include "data/reader/market_names.h"
#include "data/reader/zip_archive.h"

typedef struct {
    const ArrayTable *tables; /* or NULL, and then there are paths */
    PathList paths;
    Choices choices;
    ContentsList *lists; /* one for each path or table */
    ContentsList all;
    ReadWarnings notes;
} Reader;

/* A file that the user did not name is only skipped if it is no table of bars. */
static bool read_stream(ByteStream *stream, const char *path, bool may_skip, const Choices *choices, ContentsList *list,
                        Error *error) {
    Contents *contents = contents_list_add(list, path, error);
    TRY(contents);
    if (csv_file_read(stream, choices, contents, error)) return clean_contents(contents, choices, error);
    contents->is_skipped = may_skip && contents->is_no_table;
    Error cause = *error;
    return contents->is_skipped &&
           warnings_add(&contents->warnings, FLAW_FILE_SKIPPED, error, "%s; the file is skipped", cause.message);
}

static bool read_archived(ZipArchive *zip, const char *path, const Choices *choices, ContentsList *list, Error *error) {
    if (is_other_file(path) && strchr(base_name(path), '.')) {
        Contents *contents = contents_list_add(list, path, error);
        TRY(contents);
        contents->is_skipped = true;
        return warnings_add(&contents->warnings, FLAW_FILE_SKIPPED, error, "%s is no file of data, and is skipped",
                            path);
    }
    ByteStream *stream = zip_open_file(zip, error);
    bool ok = stream && read_stream(stream, path, true, choices, list, error);
    byte_stream_close(stream);
    return ok;
}

/* An archive is read as a folder is. */
static bool read_archive(ByteStream *stream, bool may_skip, const Choices *choices, ContentsList *list, Error *error) {
    ZipArchive *zip = zip_open(stream, error);
    const char *path;
    bool ok = zip && zip_next(zip, &path, error);
    while (ok && path) ok = read_archived(zip, path, choices, list, error) && zip_next(zip, &path, error);
    zip_close(zip);
    TRY(ok);
    if (list->count == 0) return FAIL(error, "the zip archive %s holds no file", byte_stream_name(stream));
    for (size_t i = 0; i < list->count; i++) may_skip |= !list->items[i]->is_skipped;
    return may_skip || FAIL(error, "there is no file of bars: %s",
                            list->items[0]->warnings.texts[list->items[0]->warnings.count - 1]);
}

static bool read_path(void *context, size_t index, Error *error) {
    const Reader *reader = context;
    ListedPath listed = reader->paths.items[index];
    ByteStream *stream = byte_stream_open(listed.path, error);
    TRY(stream);
    ContentsList *list = &reader->lists[index];
    bool ok = is_zip_archive(stream)
                  ? read_archive(stream, listed.is_from_folder, &reader->choices, list, error)
                  : read_stream(stream, listed.path, listed.is_from_folder, &reader->choices, list, error);
    byte_stream_close(stream);
    return ok;
}

static bool read_table(void *context, size_t index, Error *error) {
    const Reader *reader = context;
    const ArrayTable *table = &reader->tables[index];
    if (!table->name) return FAIL_USAGE(error, "a table has no name");
    Contents *contents = contents_list_add(&reader->lists[index], table->name, error);
    return contents && arrays_read(table, &reader->choices, contents, error) &&
           clean_contents(contents, &reader->choices, error);
}

static bool gather_files(Reader *reader, size_t count, Error *error) {
    ContentsList *all = &reader->all;
    for (ContentsList *list = reader->lists; list < reader->lists + count; list++) {
        TRY(memory_reserve(&all->items, &all->capacity, all->count + list->count, sizeof(Contents *), error));
        for (size_t i = 0; i < list->count; i++) {
            if (list->items[i]->is_skipped)
                TRY(warnings_add_all(&reader->notes, &list->items[i]->warnings, error));
            else
                all->items[all->count++] = list->items[i];
        }
    }
    return all->count > 0 || FAIL(error, "there is no file of bars: %s", reader->notes.texts[reader->notes.count - 1]);
}

static bool read_all(Reader *reader, const char *const *paths, uint32_t given, const ReadOptions *options,
                     Reading *reading, Error *error) {
    *reading = (Reading){0};
    if (given == 0) return FAIL_USAGE(error, "there is nothing to read");
    locale_t previous = uselocale(c_locale());
    bool ok = choices_create(&reader->choices, options, error);
    for (uint32_t i = 0, pipes = 0; ok && paths && i < given; i++)
        ok = (strcmp(paths[i], "-") != 0 || pipes++ == 0 || FAIL(error, "standard input can be read only once")) &&
             path_list_add(&reader->paths, paths[i], &reader->notes, error);
    size_t count = paths ? reader->paths.count : given;
    ok = ok && ALLOCATE(reader->lists, count, error) &&
         run_jobs(count, paths ? read_path : read_table, reader, error) && gather_files(reader, count, error) &&
         combine_files(&reader->all, &reader->notes, &reader->choices, reading, error);
    for (size_t i = 0; reader->lists && i < count; i++) contents_list_destroy(&reader->lists[i]);
    memory_free(reader->lists);
    memory_free(reader->all.items);
    warnings_destroy(&reader->notes);
    path_list_destroy(&reader->paths);
    choices_destroy(&reader->choices);
    uselocale(previous);
    return ok;
}

bool read_markets(const char *const *paths, uint32_t path_count, const ReadOptions *options, Reading *reading,
                  Error *error) {
    return read_all(&(Reader){0}, paths, path_count, options, reading, error);
}

bool read_market_arrays(const ArrayTable *tables, uint32_t table_count, const ReadOptions *options, Reading *reading,
                        Error *error) {
    return read_all(&(Reader){.tables = tables}, NULL, table_count, options, reading, error);
}

bool may_hold_bars(const char *path) {
    Error error;
    Choices choices;
    ContentsList list = {0};
    locale_t previous = uselocale(c_locale());
    ByteStream *stream = choices_create(&choices, &(ReadOptions){0}, &error) ? byte_stream_open(path, &error) : NULL;
    Contents *contents = stream ? contents_list_add(&list, path, &error) : NULL;
    bool may = contents &&
               (is_zip_archive(stream) || csv_file_read(stream, &choices, contents, &error) || contents->has_times);
    contents_list_destroy(&list);
    byte_stream_close(stream);
    choices_destroy(&choices);
    uselocale(previous);
    return may;
}
