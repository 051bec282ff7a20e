/* The file that `costs` names. */
#pragma once

#include "app/workflow/task.h"
#include "data/reader/reading.h"

/* Replaces the table's rows, if there is such a file, and warns of the markets that it lacks. A row takes the name of
 * the market that it matches. The caller destroys `table`, after a failure too. */
MUST_CHECK bool read_costs(Task *task, const Reading *reading, CostTable *table, Error *error);
