/* Which markets and which times the user wants: `symbols`, `inputs`, `start` and `end`. */
#pragma once

#include "data/bars.h"
#include "data/reader/name_index.h"
#include "data/reader/options.h"
#include "data/zone.h"

typedef struct {
    const char *name;
    bool is_input;
} WantedSymbol;

/* The first time that is wanted, or the first that no longer is. */
typedef struct {
    int64_t local; /* as it is written, for bars of a day or more */
    int64_t utc;
} TimeBound;

typedef struct {
    bool takes_all; /* there is no `symbols` */
    uint32_t count;
    WantedSymbol *symbols;
    NameIndex numbers; /* of those */
    char *texts[2];    /* which they point into */
    bool has_span;
    TimeBound start, end;
} Selection;

/* The caller destroys `selection`, after a failure too. */
MUST_CHECK bool selection_create(Selection *selection, const ReadOptions *options, const Zone *zone, Error *error);
void selection_destroy(Selection *selection);

/* The number of the entry that names a market, or NO_NAME. One with no symbol goes by its file's path, name or stem. */
uint32_t selection_find(const Selection *selection, const char *symbol, const char *path);

static inline bool selection_wants(const Selection *selection, const char *symbol, const char *path) {
    return selection->takes_all || selection_find(selection, symbol, path) != NO_NAME;
}
