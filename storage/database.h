/* The database file. One thread at a time uses a Database, and any number of them can share a file. */
#pragma once

#include "data/base/error.h"
#include "storage/types.h"

typedef enum {
    OPEN_READ,  /* sees the file as it was at one moment, and changes nothing */
    OPEN_WRITE, /* the file must exist */
    OPEN_CREATE
} OpenMode;

/* Another program's file, or a newer format, is refused untouched. A reader migrates an older format in a
 * temporary copy. A writer migrates the file itself, and first leaves a copy beside it. */
MUST_CHECK bool database_open(const char *path, OpenMode mode, Database **database, Error *error);
void database_close(Database *database);
/* The path of that copy; NULL unless opening the database migrated the file. */
const char *database_kept_copy(const Database *database);

/* Whether the file exists, and it and its folder can be written to. */
bool database_is_writable(const char *path);

/* FILE_IS_OTHER is also one that is missing, or is not a plain file. */
typedef enum { FILE_IS_DATABASE, FILE_IS_JSON, FILE_IS_OTHER } FileKind;

/* Closing a descriptor of a file drops every lock that SQLite holds on it in this process. So look into what may be a
 * database with this, never with open or fopen. */
FileKind database_file_kind(const char *path);

/* Every write lies between these two. Beginning waits for other writers. Ending commits if `ok` and else rolls back:
 * `database_begin(database, error) && database_end(database, write_rows(database, error), error)` */
MUST_CHECK bool database_begin(Database *database, Error *error);
MUST_CHECK bool database_end(Database *database, bool ok, Error *error);

/* Outside a transaction: copies the log into the file, as far as readers allow, so that its room is used again. */
MUST_CHECK bool database_empty_log(Database *database, Error *error);
/* Outside a transaction: gives the space of deleted rows back to the file system. */
MUST_CHECK bool database_recover_space(Database *database, Error *error);
