/* Rows of numbers for a chart. The first column is its x. */
#pragma once

#include "app/cli/output/json.h"

/* Starts as {.width = columns}. */
typedef struct {
    size_t width, count, capacity;
    double *values; /* [count][width] */
} Chart;

MUST_CHECK bool chart_add(Chart *chart, const double *row, Error *error);
static inline double *chart_row(const Chart *chart, size_t index) { return chart->values + index * chart->width; }
void chart_destroy(Chart *chart);

/* Writes a list of about `most` rows at most. Of each stretch of a longer chart it keeps the rows at which a column
 * is highest or lowest, so no peak or trough is lost. The first and last rows are kept. */
void chart_put_json(Json *json, const char *key, const Chart *chart, size_t most);

/* With no more digits than a chart can show. */
void put_rounded(Json *json, double value);

/* A stored time, as the page counts it. */
MUST_CHECK bool read_milliseconds(const char *time, double *milliseconds, Error *error);
