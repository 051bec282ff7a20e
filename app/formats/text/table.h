/* A table with aligned columns. Cells are added in reading order, and the first row is the heading. */
#pragma once

#include "app/formats/text/page.h"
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

/* Adds the table to the page, and empties it. */
void page_table(Page *page, Table *table);
