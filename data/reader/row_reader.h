/* A block of a file's lines, read into times and numbers.
 *
 * How a row reads can depend on those before it. So a thread reads a later block with a copy of the reader, and the
 * reader takes the result over only if it would have got the same. If not, it reads the block itself. Errors, too, come
 * only from the reader itself, and so nothing depends on the threads or on where the blocks end. */
#pragma once

#include "data/reader/notation.h"
#include "data/reader/warnings.h"

/* One market's part of a row. */
typedef struct {
    int64_t time; /* with `offset`, a LocalTime */
    int32_t offset;
    uint32_t line;
    uint32_t market; /* where its text starts in `symbols`, if there is a column of them; else its group */
    uint32_t row;    /* for the caller */
} Record;

/* Starts as {0}. */
typedef struct {
    size_t count, capacity, value_count, value_capacity;
    Record *items;
    double *values; /* record after record, one for each field that its group stores */
    Buffer symbols;
} Records;

void records_destroy(Records *records);

typedef struct {
    const Layout *layout;
    Rows rows;
    Notation notation;
    uint32_t needed_cells;
    Tally tallies[ROW_FLAW_COUNT];
    bool saw_bar, block_has_bar;
    uint32_t trailing_empty_rows; /* counted as flaws, though they are none if the file ends with them */
    uint32_t timeless_rows;       /* with a price: totals if the file ends with them, else an error */
    Error timeless_error;
} RowReader;

/* For a zeroed reader whose `rows` are set. */
void row_reader_start(RowReader *reader, const Layout *layout, const Choices *choices);

/* Replaces what `records` holds. */
MUST_CHECK bool row_reader_read(RowReader *reader, const TextBlock *block, Records *records, Error *error);

/* The copy reads one block, counts its lines from 1, and cannot look ahead. The caller destroys its `rows`. */
void row_reader_copy(RowReader *copy, const RowReader *reader);

/* Takes over what a copy read from the next block, if that is right. `start` is the notation it was copied with. */
bool row_reader_follow(RowReader *reader, const Notation *start, const RowReader *copy);
