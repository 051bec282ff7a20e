/* What the reader refuses to go beyond. */
#pragma once

enum {
    LONGEST_LINE = 1 << 20, /* bytes */
    MOST_LINES = 100000000, /* in one file */
    FREELY_UNPACKED_BYTES = 128 << 20,
    MOST_EXPANSION = 100, /* of a compressed file or an archive, past those bytes */
    MOST_ARCHIVED_FILES = 65536,
    MOST_COLUMNS = 16384,
    MOST_SYMBOLS = 16384,     /* in one file */
    MOST_EXTRA_COLUMNS = 256, /* for one market; the rest are left out */
};
