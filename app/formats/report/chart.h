/* Rows of numbers for a chart. The first column is its x. */
#pragma once

#include "app/formats/json/document.h"

enum { WIDEST_CHART = 9 };

/* Starts as {.width = columns}. A failure sticks to `values`, and passes to the document. */
typedef struct {
    size_t width;
    Buffer values; /* doubles, [row][width] */
} Chart;

void chart_add(Chart *chart, const double *row);

/* Writes a list of about `most` rows at most, and empties the chart. Of each stretch of a longer chart it keeps the
 * rows at which a column is highest or lowest, so no peak or trough is lost. The first and last rows are kept. */
void chart_put_json(Json *json, const char *key, Chart *chart, size_t most);

/* With no more digits than a chart can show. */
void put_rounded(Json *json, double value);
double round_to(double value, double parts_of_one);

/* A time as the page counts it. */
static inline double milliseconds_of(int64_t time) { return (double)time / 1000; }
