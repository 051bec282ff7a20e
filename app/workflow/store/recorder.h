/* Stores a search's generations. It copies each and returns, and a thread commits them in batches while the next
 * is bred and scored. A commit holds whole generations only. Until it is destroyed, the database is its alone. */
#pragma once

#include "app/core/search/search.h"
#include "data/base/background.h"
#include "storage/types.h"

typedef struct Recorder Recorder;

/* The search's trials are the runs with these ids. Both last until the last checkpoint is recorded. Networks beyond the
 * leaders, and decisions, are stored for the first trial alone. */
MUST_CHECK bool recorder_create(Database *database, Search *search, const Trial *trials, const int64_t *run_ids,
                                uint32_t count, Recorder **recorder, Error *error);
/* Writes nothing until another writer of the database is done, and fails if that does. */
void recorder_follow(Recorder *recorder, Background *earlier);
/* Whether a checkpoint now would have to wait for that writer. */
bool recorder_is_held_up(const Recorder *recorder);
bool recorder_is_writing(const Recorder *recorder);
/* Drops what has not been flushed. */
void recorder_destroy(Recorder *recorder);

/* After each step. */
MUST_CHECK bool record_step(Recorder *recorder, Error *error);
/* After record_step. Gives the checkpoints' size. */
MUST_CHECK bool record_checkpoint(Recorder *recorder, size_t *size, Error *error);
/* Hands all that is recorded to the thread, once that is free. */
MUST_CHECK bool recorder_commit(Recorder *recorder, Error *error);
/* Returns once all is on the disk. It needs nothing more of the search, and any one thread may call it. */
MUST_CHECK bool recorder_flush(Recorder *recorder, Error *error);
