/* What `validate` leaves: a summary of each permutation, and which runs are the folds of which walk forward. */
#pragma once

#include "data/base/buffer.h"
#include "storage/database.h"

/* The champion of the search on one shuffled history. A figure that does not exist is NaN. */
typedef struct {
    uint32_t number; /* from 1 */
    uint32_t generation;
    double statistic, fitness, validation_fitness;
} Permutation;

MUST_CHECK bool database_add_permutation(Database *database, int64_t run_id, const Permutation *permutation,
                                         Error *error);
/* Appends the Permutations numbered up to `most`, in order. They are stored with no gap. */
MUST_CHECK bool database_load_permutations(Database *database, int64_t run_id, uint32_t most, Buffer *permutations,
                                           Error *error);

typedef struct {
    bool anchored;
    uint32_t fold_count;
    uint32_t generations; /* of the run when the folds were planned; zero if that is not known */
} WalkRow;

/* Inside a transaction: finds the run's walk forward with this plan, or adds it. `identity` is a checksum of all that
 * shapes its folds. */
MUST_CHECK bool database_open_walk(Database *database, int64_t run_id, int64_t identity, WalkRow walk, int64_t *walk_id,
                                   Error *error);
/* The run's walk forward that was last given a verdict; zero if there is none. */
MUST_CHECK bool database_find_judged_walk(Database *database, int64_t run_id, int64_t *walk_id, Error *error);
MUST_CHECK bool database_load_walk(Database *database, int64_t walk_id, WalkRow *walk, Error *error);

MUST_CHECK bool database_add_fold(Database *database, int64_t walk_id, uint32_t fold, int64_t run_id, Error *error);
/* Gives zero for a fold that has not begun, or has been deleted. */
MUST_CHECK bool database_find_fold(Database *database, int64_t walk_id, uint32_t fold, int64_t *run_id, Error *error);

/* The joined results and equity of a walk forward are stored as those of this network's STORED_PORTFOLIO. */
static inline int64_t joined_network_id(int64_t walk_id) { return -walk_id; }
