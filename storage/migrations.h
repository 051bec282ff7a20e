/* Private to storage/: which files are ours, and how one of an older format is brought up to date. */
#pragma once

#include "storage/connection.h"

/* The first bytes of a connection's file, through SQLite's own descriptor, and zeros past its end. */
MUST_CHECK bool connection_read_start(sqlite3 *connection, unsigned char *bytes, int size);
/* Judges the file by its first bytes, before a statement can touch it. */
MUST_CHECK bool format_check_header(Database *database, Error *error);
/* Gives the format's number, which is zero for an empty file. */
MUST_CHECK bool format_read(Database *database, int *format, Error *error);
bool format_is_current(int format);
/* Inside a transaction: brings the file to the current format. */
MUST_CHECK bool format_migrate(Database *database, Error *error);

/* Whether this build has a blank database. If so, the second makes an empty file a copy of it, outside a transaction.
 */
bool format_has_blank(void);
MUST_CHECK bool format_copy_blank(Database *database, Error *error);

/* Opens `name` and copies the connection's database into it. Gives SQLite's code; the caller closes `copy` anyway. */
int connection_copy(sqlite3 *connection, const char *name, sqlite3 **copy);
/* Under the writer's lock, and outside a transaction: copies the file to a new name beside it, in `copy_path`. */
MUST_CHECK bool database_keep_copy(Database *database, int format, Error *error);
void database_drop_copy(Database *database);
