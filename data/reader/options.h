/* What the user has said of the files. Each field is the setting of its name. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* NULL or empty text means "detect it". */
typedef struct {
    const char *columns, *date_format, *decimal, *encoding, *time_zone;
    bool join; /* the files are pieces of one market */

    size_t block_size; /* no setting: the bytes that a thread takes at a time, for tests; zero is the usual */
} ReadOptions;
