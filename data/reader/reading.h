/* The markets that were read, with what was noticed on the way. */
#pragma once

#include "data/bars.h"
#include "data/reader/warnings.h"

/* What was detected in one file. A table in memory has only a name, columns and its rows as `line_count`. */
typedef struct {
    char *name;
    char *columns;                /* their roles, as `columns` would take them */
    const char *encoding, *dates; /* the first is the `encoding` option itself, where that was given */
    char separator, decimal_mark;
    uint32_t header_line; /* zero if there is none */
    uint32_t line_count;
} FileSummary;

typedef struct {
    uint32_t market_count;
    Bars *markets; /* each has at least one bar, and a name of its own */
    uint32_t file_count;
    FileSummary *files;
    uint32_t warning_count;
    char **warnings;     /* each names its file; may quote the user's text unescaped */
    Flaw *warning_kinds; /* [warning_count]; warnings of one kind say the same of different files or markets */
} Reading;

void file_summary_destroy(FileSummary *summary);
void reading_destroy(Reading *reading);
