/* A table with aligned columns. Cells are added in reading order, and the first row is the heading. */
#pragma once

#include "data/base/buffer.h"

/* Starts as {.alignment = "lrr"}: a letter for each column, left or right. */
typedef struct {
    const char *alignment;
    Buffer cells;
} Table;

void table_add(Table *table, const char *text);
void table_addf(Table *table, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds a cell for each part of text such as "period|bars|return". */
void table_add_each(Table *table, const char *cells);

/* Prints the table to stdout and frees it. */
MUST_CHECK bool table_print(Table *table, Error *error);
