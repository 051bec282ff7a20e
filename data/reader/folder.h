/* The paths to read, with each folder replaced by its files. */
#pragma once

#include "data/reader/warnings.h"

typedef struct {
    char *path;
    bool is_from_folder; /* so it may turn out to hold no bars */
} ListedPath;

/* Starts as {0}. */
typedef struct {
    size_t count, capacity;
    ListedPath *items;
} PathList;

/* Appends a path or, for a folder, its files of data by name. `notes` hears of the others. */
MUST_CHECK bool path_list_add(PathList *list, const char *path, ReadWarnings *notes, Error *error);
void path_list_destroy(PathList *list);

/* Whether a file in a folder or an archive is hidden, or is not named as data is. */
bool is_other_file(const char *path);
