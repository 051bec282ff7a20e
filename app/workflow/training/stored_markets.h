/* A run's bars and periods in the database, so that it needs its files only once. */
#pragma once

#include "app/workflow/training/run.h"

/* Inside a transaction. */
MUST_CHECK bool markets_save(Database *database, const Run *run, Error *error);

typedef struct {
    uint32_t count;
    Bars *markets;    /* [count] */
    Periods *periods; /* [count] */
} StoredMarkets;

/* Without `with_bars`, each market has its name and no bars. The caller destroys `stored`, after a failure too. */
MUST_CHECK bool markets_load(Database *database, int64_t run_id, bool with_bars, StoredMarkets *stored, Error *error);
void stored_markets_destroy(StoredMarkets *stored);
