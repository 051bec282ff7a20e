/* Stores a search's generations. It copies each and returns, and a thread commits them in batches while the next
 * is bred and scored. A commit holds whole generations only. Until it is destroyed, the database is its alone. */
#pragma once

#include "app/core/search/search.h"
#include "app/core/strategy/strategy.h"
#include "app/workflow/settings/settings.h"
#include "storage/database.h"

/* All that it points to outlives the recorder. */
typedef struct {
    Database *database;
    SearchSettings settings;
    const Strategy *strategy; /* it names the genomes' inputs */
    uint32_t trial_count;
    const int64_t *run_ids; /* [trial_count] */
    Record record;          /* anything but RECORD_CHAMPION stores a champion's decisions, of the first trial alone */
    Trial first_trial;
} RecorderSetup;

typedef struct Recorder Recorder;

MUST_CHECK bool recorder_create(const RecorderSetup *setup, Recorder **recorder, Error *error);
/* Drops what has not been flushed. */
void recorder_destroy(Recorder *recorder);

/* After each step. */
MUST_CHECK bool record_generation(Recorder *recorder, Search *search, Error *error);
/* After record_generation. Gives the checkpoints' size. */
MUST_CHECK bool record_checkpoint(Recorder *recorder, Search *search, size_t *size, Error *error);
/* Returns once all is on the disk. */
MUST_CHECK bool recorder_flush(Recorder *recorder, Error *error);

/* Zero before the first generation, and for a committee. */
int64_t champion_id_of(const SearchSettings *settings, int64_t run_id, const Search *search, uint32_t trial);
