/* Text as a file, and readings compared. */
#pragma once

#include <stdio.h>
#include <string.h>

#include "data/reader/reader.h"
#include "tests/support/check.h"

/* The path is good until the next call. */
static inline const char *file_of_bytes(const void *bytes, size_t size) {
    static FILE *file;
    static char path[32];
    if (file) fclose(file);
    file = tmpfile();
    assert_true(file && fwrite(bytes, 1, size, file) == size && fflush(file) == 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    return path;
}

static inline const char *file_of(const char *text) { return file_of_bytes(text, strlen(text)); }

static inline bool read_text(const char *text, ReadOptions options, Reading *reading, Error *error) {
    const char *path = file_of(text);
    return read_markets(&path, 1, &options, reading, error);
}

static inline void assert_same_bars(const Bars *a, const Bars *b) {
    assert_int_equal(a->count, b->count);
    assert_int_equal(a->extra_count, b->extra_count);
    const void *columns[][2] = {{a->time, b->time},
                                {a->open, b->open},
                                {a->high, b->high},
                                {a->low, b->low},
                                {a->close, b->close},
                                {a->volume, b->volume},
                                {a->close_time, b->close_time},
                                {a->spread, b->spread},
                                {a->funding, b->funding}};
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
        assert_int_equal(!columns[i][0], !columns[i][1]);
        if (columns[i][0]) assert_memory_equal(columns[i][0], columns[i][1], a->count * sizeof(double));
    }
    for (uint32_t i = 0; i < a->extra_count; i++) {
        assert_string_equal(a->extras[i].name, b->extras[i].name);
        assert_memory_equal(a->extras[i].values, b->extras[i].values, a->count * sizeof(double));
    }
}

static inline void assert_same_markets(const Reading *a, const Reading *b) {
    assert_int_equal(a->market_count, b->market_count);
    for (uint32_t m = 0; m < a->market_count; m++) {
        assert_string_equal(a->markets[m].market, b->markets[m].market);
        assert_same_bars(&a->markets[m], &b->markets[m]);
    }
}
