/* The user's ReadOptions, checked and parsed. */
#pragma once

#include "data/reader/date_format.h"
#include "data/reader/names.h"
#include "data/reader/options.h"
#include "data/reader/selection.h"
#include "data/resample.h"

typedef struct {
    /* `columns` picks columns for roles, or names all of them in order, or says that each is a market. */
    const char *picks[ROLE_COUNT]; /* a column's name, its number from 1, or "none"; NULL to detect it */
    const char **names;
    char *columns_text; /* which both point into */
    uint32_t name_count;
    bool is_wide;

    bool of_targets;   /* the table holds targets, which take the role of the close */
    char decimal_mark; /* zero to detect */
    bool has_zone, resamples, join, allow_breaks;
    const char *encoding, *spread, *funding; /* or NULL */
    size_t block_size;
    DateFormat dates;
    Zone zone;
    Selection selection;
    BarSize bar_size;
} Choices;

/* `options` must outlive the choices. The caller destroys `choices`, after a failure too. */
MUST_CHECK bool choices_create(Choices *choices, const ReadOptions *options, Error *error);
void choices_destroy(Choices *choices);
