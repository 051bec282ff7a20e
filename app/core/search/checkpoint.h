/* A checkpoint's layout: a header, the champion, then each island after its size in bytes. */
#pragma once

#include "app/core/search/local_islands.h"

typedef struct {
    uint32_t version;
    Shape shape;
    uint32_t islands, population, generation;
} CheckpointHeader;

/* A champion that owns its genome, with the standing that a leader must beat. */
typedef struct {
    Champion champion;
    double standing;
} RankedChampion;

void checkpoint_write_start(Buffer *buffer, const SearchSettings *settings, uint32_t generation,
                            const RankedChampion *ranked);

/* Leaves the cursor at the islands. The caller destroys the ranked's genome. */
MUST_CHECK bool checkpoint_read_start(Cursor *cursor, CheckpointHeader *header, RankedChampion *ranked, Error *error);

void checkpoint_write_island(Buffer *buffer, const Islands *islands, uint32_t island);

/* Steps over one island, and returns a cursor on it. */
Cursor checkpoint_take_island(Cursor *cursor);
