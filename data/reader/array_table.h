/* A table in memory, such as a DataFrame. It is read as the CSV file of the columns time, symbol and `columns`. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define NO_TIME INT64_MIN /* pandas' NaT; such a row is an error, unless it is empty */

typedef enum {
    TIMES_NAIVE, /* on the clock of `time-zone`, as times with no offset are */
    TIMES_UTC,   /* instants, as times that end in Z are */
    TIMES_ZONED, /* instants with `offsets`, as times such as 09:30-05:00 are */
} TimeKind;

typedef struct {
    const char *name;
    const char *symbol;   /* for markets side by side, as under yfinance's two header rows; else NULL */
    const double *values; /* [row_count]; NaN or an infinity where there is none */
} ArrayColumn;

/* It is only read, and nothing points into it afterwards. Messages count its rows from 1. */
typedef struct {
    const char *name; /* for messages, and for a market that has no symbol */
    size_t row_count;
    const int64_t *times; /* [row_count] microseconds since 1970 */
    TimeKind time_kind;
    const int32_t *offsets;     /* [row_count] seconds ahead of UTC; only for TIMES_ZONED */
    const int64_t *close_times; /* [row_count] as `times` are, or NULL; `times` itself if those are the ends */

    const int32_t *symbol_codes; /* [row_count] indices into `symbols`, or -1 for an empty cell; or NULL */
    uint32_t symbol_count;
    const char *const *symbols;

    uint32_t column_count;
    const ArrayColumn *columns;
} ArrayTable;
