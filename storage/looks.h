/* Looks at test bars: a row for each market that a champion was tested on. They outlive their runs. */
#pragma once

#include <stddef.h>

#include "storage/database.h"

/* The numbers are stored. A validation period is no look of its own, but it uses up its dates. */
typedef enum { SEEN_IN_TEST, SEEN_IN_VALIDATION, SEEN_IN_BACKTEST, SEEN_IN_PERMUTATIONS } LookKind;

typedef struct {
    int64_t id, run_id;
    int64_t identity; /* a checksum of the champion and the bars */
    uint32_t number;  /* among the looks that it overlaps, from 1 */
    const char *market, *first_time, *last_time;
    const void *sketch;
    size_t sketch_size;
    LookKind kind;
} LookRow;

MUST_CHECK bool database_add_look(Database *database, const LookRow *look, Error *error);

/* Gives zero if there is none. All kinds but SEEN_IN_VALIDATION find each other. */
MUST_CHECK bool database_find_look(Database *database, int64_t identity, LookKind kind, uint32_t *number, Error *error);

MUST_CHECK bool database_count_looks(Database *database, uint32_t *count, Error *error);

/* Passes on every row with a larger id, in their order, without its number and times. */
typedef bool (*LookSink)(void *context, const LookRow *look, Error *error);
MUST_CHECK bool database_load_looks(Database *database, int64_t after_id, LookSink sink, void *context, Error *error);
