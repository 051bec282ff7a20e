/* Finds the members whose packed form was already scored, in this generation or the one before. Elites always were. */
#pragma once

#include "app/core/search/fitness.h"
#include "app/core/search/packing.h"

typedef struct {
    uint32_t island_count, population, table_size;
    uint32_t generations;
    Fingerprint *fingerprints; /* [2][members]: the generations take turns */
    Outcome *outcomes;         /* [2][members] */
    uint32_t *original;        /* [members]: where in those each member's outcome is found */
    uint32_t *tables;          /* [island_count][table_size] */

    uint32_t *fresh;       /* the members to score, by island */
    uint32_t *first_fresh; /* [island_count + 1] */
} ScoreCache;

MUST_CHECK bool score_cache_create(ScoreCache *cache, uint32_t island_count, uint32_t population, Error *error);
void score_cache_destroy(ScoreCache *cache);

/* Takes the next generation's drafts, [members], and lists the fresh ones. */
void score_cache_find(ScoreCache *cache, const PackedGenome *drafts);

/* A member's outcome. Write those of the fresh members; the others then have theirs. */
static inline Outcome *score_cache_outcome(const ScoreCache *cache, uint32_t member) {
    return &cache->outcomes[cache->original[member]];
}

/* Keeps this generation's outcomes for the next. */
void score_cache_remember(ScoreCache *cache);
