/* Text for a person to read. Whatever is formatted here is made safe for a terminal, so users' text needs no care from
 * the caller. A failure sticks to the buffer. */
#pragma once

#include "data/base/buffer.h"

typedef enum { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_GREEN, STYLE_YELLOW } Style;

/* Starts as {0}, or with `coloured` for styles as a terminal's codes. */
typedef struct {
    Buffer text;
    bool coloured;
} Page;

void page_line(Page *page, const char *format, ...) PRINTF_LIKE(2, 3);
void page_styled(Page *page, Style style, const char *format, ...) PRINTF_LIKE(3, 4);
/* Wrapped and indented. */
void page_paragraph(Page *page, int indent, const char *format, ...) PRINTF_LIKE(3, 4);
void page_blank_line(Page *page);
