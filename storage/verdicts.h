/* Verdicts. Going on with a run drops those on its test period and its permutations. */
#pragma once

#include "data/base/buffer.h"
#include "storage/database.h"

/* The numbers are stored. */
typedef enum { BASIS_TEST, BASIS_PERMUTATIONS, BASIS_WALK_FORWARD } Basis;

typedef struct {
    int64_t run_id;
    Basis basis;
    int64_t walk_id; /* zero but for a walk forward */
} VerdictKey;

typedef struct {
    char finding[16];
    char *reason; /* [reason_size] */
    size_t reason_size;
    NamedFigures evidence;
} VerdictRow;

MUST_CHECK bool database_add_verdict(Database *database, VerdictKey key, const VerdictRow *verdict, Error *error);
/* Leaves the row alone where there is no such verdict. */
MUST_CHECK bool database_load_verdict(Database *database, VerdictKey key, VerdictRow *verdict, Error *error);

/* Adds one to a verdict that is stored. */
MUST_CHECK bool database_add_caveat(Database *database, VerdictKey key, const char *caveat, Error *error);

/* Appends them in order, each ended by a zero byte. */
MUST_CHECK bool database_load_caveats(Database *database, VerdictKey key, Buffer *texts, Error *error);
