/* The user's ReadOptions, checked and parsed. */
#pragma once

#include "data/reader/date_format.h"
#include "data/reader/names.h"
#include "data/reader/options.h"
#include "data/zone.h"

typedef struct {
    /* `columns` either picks columns for roles, or names all of them in order. */
    const char *picks[ROLE_COUNT]; /* a column's name, its number from 1, or "none"; NULL to detect it */
    uint32_t name_count;
    const char **names;
    char *columns_text; /* which both point into */

    DateFormat dates;
    const char *encoding; /* or NULL */
    size_t block_size;
    char decimal_mark; /* zero to detect */
    bool has_zone;
    Zone zone;
} Choices;

/* `options` must outlive the choices. The caller destroys `choices`, after a failure too. */
MUST_CHECK bool choices_create(Choices *choices, const ReadOptions *options, Error *error);
void choices_destroy(Choices *choices);
