/* Reads market files as vendors and spreadsheets write them, and tables in memory by the same rules.
 * The work is shared between OpenMP's threads, and nothing in the result depends on their number. */
#pragma once

#include "data/reader/array_table.h"
#include "data/reader/options.h"
#include "data/reader/reading.h"

/* A path of "-" is standard input, and a folder or a zip archive stands for its files. The caller destroys `reading`,
 * after a failure too. */
MUST_CHECK bool read_markets(const char *const *paths, uint32_t path_count, const ReadOptions *options,
                             Reading *reading, Error *error);

/* Several tables act as several files. `date_format`, `decimal` and `encoding` have nothing to act on. */
MUST_CHECK bool read_market_arrays(const ArrayTable *tables, uint32_t table_count, const ReadOptions *options,
                                   Reading *reading, Error *error);

/* Whether a file has rows with times, even if reading them would take some setting. */
bool may_hold_bars(const char *path);
