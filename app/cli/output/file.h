/* Files that a command writes. Use these with no database open: closing its file would drop SQLite's locks. */
#pragma once

#include "data/base/buffer.h"

/* Whether a regular file starts with this text, after any white space. */
bool file_starts_with(const char *path, const char *text);

/* Replaces the file whole or not at all, and never a database. A path of "-" is stdout. */
MUST_CHECK bool file_write(const char *path, const Buffer *bytes, Error *error);
