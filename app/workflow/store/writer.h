/* A thread that writes batches to the database while the next is being filled. It has the database to itself. */
#pragma once

#include "data/base/buffer.h"
#include "storage/types.h"

typedef bool (*BatchWriter)(void *context, Database *database, Cursor batch, Error *error);

typedef struct Writer Writer;

MUST_CHECK bool writer_create(Database *database, BatchWriter write, void *context, Writer **writer, Error *error);
/* Lets the batch in hand finish, and rolls back what has not been committed. */
void writer_destroy(Writer *writer);

/* Waits for the batch before, then swaps `batch` for an empty buffer. Without `commit`, the transaction stays open
 * for the next. A failure to write is reported by a later call, and sticks. */
MUST_CHECK bool writer_submit(Writer *writer, Buffer *batch, bool commit, Error *error);
MUST_CHECK bool writer_wait(Writer *writer, Error *error);
bool writer_is_busy(Writer *writer);
