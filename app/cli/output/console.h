/* The terminal. Results go to stdout; notes, warnings and progress go to stderr.
 * Whatever is formatted here is neutralised whole, so users' text needs no care from the caller. */
#pragma once

#include "data/base/buffer.h"

typedef enum { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_GREEN, STYLE_YELLOW } Style;

/* Quiet drops notes and progress, but not warnings. */
void console_set_quiet(bool quiet);

/* One line of results. Styles show only on a terminal, and not with NO_COLOR. */
void print_line(const char *format, ...) PRINTF_LIKE(1, 2);
void print_styled(Style style, const char *format, ...) PRINTF_LIKE(2, 3);
/* A paragraph of results, wrapped and indented. */
void print_paragraph(int indent, const char *format, ...) PRINTF_LIKE(2, 3);
void print_blank_line(void);

/* Writes text that is already safe, such as JSON or CSV, and empties the buffer. */
MUST_CHECK bool print_buffer(Buffer *buffer, Error *error);

void print_note(const char *format, ...) PRINTF_LIKE(1, 2);
void print_warning(const char *format, ...) PRINTF_LIKE(1, 2);
void print_error_message(const Error *error);

/* A line that overwrites itself, on a terminal only. Any other output clears it. */
void print_progress(const char *format, ...) PRINTF_LIKE(1, 2);

/* Fails if anything could not be written to stdout. main calls it last. */
MUST_CHECK bool console_flush(Error *error);
