/* Starting a search from a checkpoint: a run's own, or another run's. */
#pragma once

#include "app/workflow/training/run.h"

/* Takes claimed runs and their new search back to the last checkpoint that is intact, or to the start, and drops
 * what they stored after it. `damaged` counts the checkpoints that were passed over. */
MUST_CHECK bool runs_restore(Database *database, const Run *runs, uint32_t run_count, Search *search, uint32_t *damaged,
                             Error *error);

/* Inside a transaction: run_add, for a run whose new search starts from another run's last population. */
MUST_CHECK bool run_add_inheriting(Run *run, Database *database, RunOrigin origin, const char *from, Search *search,
                                   Error *error);
