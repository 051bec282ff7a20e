/* The terminal. Results go to stdout; notes, warnings and progress go to stderr, with users' text made harmless. */
#pragma once

#include <stdio.h>

#include "app/include/evotrade.h"

/* On a terminal only, and not with NO_COLOR. */
bool shows_colour(FILE *stream);

/* Prints all that the library says, and stops it after a signal. */
EvotradeListener console_listener(void);

/* Prints an error, and returns `status`. */
EvotradeStatus fail(EvotradeStatus status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Fails if anything could not be written to stdout. */
EvotradeStatus console_flush(void);
