#include "data/reader/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "data/base/memory.h"
#include "data/reader/market_names.h"

/* Excel keeps a lock file that starts with ~$ beside one that is open. */
bool is_other_file(const char *path) {
    const char *name = base_name(path);
    return *name == '.' || strncmp(name, "~$", 2) == 0 || !has_data_extension(name);
}

static bool append_path(PathList *list, const char *folder, const char *name, Error *error) {
    TRY(RESERVE(list->items, list->capacity, list->count + 1, error));
    Buffer path = {0};
    buffer_printf(&path, "%s%s%s", folder, !*folder || folder[strlen(folder) - 1] == '/' ? "" : "/", name);
    TRY(buffer_check(&path, error));
    list->items[list->count++] = (ListedPath){path.bytes, *folder != '\0'};
    return true;
}

static int compare_paths(const void *left, const void *right) {
    return strcmp(((const ListedPath *)left)->path, ((const ListedPath *)right)->path);
}

static bool append_entries(PathList *list, DIR *folder, const char *path, Error *error) {
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry) return errno == 0 || FAIL(error, "cannot read %s: %s", path, strerror(errno));
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            TRY(append_path(list, path, entry->d_name, error));
    }
}

static bool drop_other_files(PathList *list, size_t first, ReadWarnings *notes, Error *error) {
    size_t kept = first;
    bool ok = true;
    for (size_t i = first; i < list->count; i++) {
        struct stat status;
        char *path = list->items[i].path;
        if (!is_other_file(path) && (stat(path, &status) != 0 || S_ISREG(status.st_mode))) {
            list->items[kept++] = list->items[i];
            continue;
        }
        ok = ok &&
             warnings_add(notes, FLAW_FILE_SKIPPED, error, "%s is hidden or is no file of data, and is skipped", path);
        memory_free(path);
    }
    list->count = kept;
    return ok;
}

bool path_list_add(PathList *list, const char *path, ReadWarnings *notes, Error *error) {
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return append_path(list, "", path, error);
    DIR *folder = opendir(path);
    if (!folder) return FAIL(error, "cannot open %s: %s", path, strerror(errno));
    size_t first = list->count;
    bool ok = append_entries(list, folder, path, error);
    closedir(folder);
    if (ok && list->count > first) qsort(list->items + first, list->count - first, sizeof *list->items, compare_paths);
    TRY(ok && drop_other_files(list, first, notes, error));
    return list->count > first || FAIL(error, "the folder %s has no .csv, .tsv, .txt, .gz or .zip file", path);
}

void path_list_destroy(PathList *list) {
    for (size_t i = 0; i < list->count; i++) memory_free(list->items[i].path);
    memory_free(list->items);
    *list = (PathList){0};
}
