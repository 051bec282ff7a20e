/* What one file, or one table in memory, was found to hold. */
#pragma once

#include "data/reader/reading.h"
#include "data/reader/series.h"
#include "data/zone.h"

/* Starts as {0}, and must not move. Its places are its own line numbers. */
typedef struct {
    FileSummary summary;
    Origin origin;
    char *path; /* what a market with no symbol is named after */
    bool is_table, is_wide, has_clock;
    bool is_no_table, is_skipped; /* it has no rows of bars at all; and that is no error */
    bool has_times;               /* a column of them was found, whatever failed later */
    int64_t written;              /* when it last was */
    Buffer fitting_columns;       /* see describe_fitting_order */
    Buffer unwanted_names;        /* of the markets that `symbols` left out, each with its zero byte */
    Zone zone;                    /* that the rows name; it has no rules if they name none */
    ReadWarnings warnings;
    SeriesList list;
} Contents;

/* The clock of the file's times that have no offset. */
static inline const Zone *contents_zone(const Contents *contents, const Zone *given) {
    return contents->zone.rule_count ? &contents->zone : given;
}

/* Starts as {0}. */
typedef struct {
    size_t count, capacity;
    Contents **items;
} ContentsList;

MUST_CHECK Contents *contents_list_add(ContentsList *list, const char *path, Error *error);
void contents_list_destroy(ContentsList *list);

MUST_CHECK bool contents_start(Contents *contents, const char *name, bool is_table, Error *error);
void contents_destroy(Contents *contents);

/* Adds an empty series for one of the layout's groups. */
MUST_CHECK bool contents_add_series(Contents *contents, const char *symbol, const Layout *layout, const Group *group,
                                    Error *error);

/* Finds the layout's columns of numbers, and warns of what that assumes. */
MUST_CHECK bool contents_lay_out(Contents *contents, Layout *layout, const Choices *choices, Error *error);

/* Notes the layout in the summary. */
MUST_CHECK bool contents_describe(Contents *contents, const Layout *layout, Error *error);
