/* What the user has said of the files. Each field is the setting of its name. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* NULL or empty text means "detect it" or "none". */
typedef struct {
    const char *columns, *date_format, *decimal, *encoding, *time_zone;
    const char *spread, *funding; /* columns, by name or by number from 1 */
    const char *start, *end, *symbols, *inputs, *resample;
    bool join; /* the files are pieces of one market */

    /* These are no settings. */
    bool allow_breaks; /* nothing will be traded through the whole history, so it may have prices at or below zero */
    size_t block_size; /* the bytes that a thread takes at a time, for tests; zero is the usual */
} ReadOptions;

static inline bool is_given(const char *option) { return option && *option; }
