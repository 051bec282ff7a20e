/* What one file, or one table in memory, was found to hold. */
#pragma once

#include "data/reader/reading.h"
#include "data/reader/series.h"

/* Starts as {0}. Its places are its own line numbers. */
typedef struct {
    FileSummary summary;
    Origin origin;
    const char *path; /* what a market with no symbol is named after */
    bool is_table;
    ReadWarnings warnings;
    SeriesList list;
} Contents;

MUST_CHECK bool contents_start(Contents *contents, const char *name, bool is_table, Error *error);
void contents_destroy(Contents *contents);

/* Adds an empty series for one of the layout's groups. */
MUST_CHECK bool contents_add_series(Contents *contents, const char *symbol, const Layout *layout, const Group *group,
                                    Error *error);

/* Notes the layout in the summary. */
MUST_CHECK bool contents_describe(Contents *contents, const Layout *layout, Error *error);
