/* One table in memory, read into a series for each of its markets. */
#pragma once

#include "data/reader/array_table.h"
#include "data/reader/contents.h"

/* Rows come out as the table has them. The caller destroys `contents`, after a failure too. */
MUST_CHECK bool arrays_read(const ArrayTable *table, const Choices *choices, Contents *contents, Error *error);
