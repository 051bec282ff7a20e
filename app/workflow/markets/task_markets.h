/* The prices that a task was given, from files or from arrays. */
#pragma once

#include "app/workflow/task.h"
#include "data/reader/reading.h"

/* In both, the inputs come after the traded markets. */
typedef enum { AS_READ, BY_SYMBOL } MarketOrder;

/* Passes on the reader's warnings. `allow_breaks` is ReadOptions'. The caller destroys `reading`, after a failure too.
 */
MUST_CHECK bool read_task_markets(Task *task, MarketOrder order, bool allow_breaks, Reading *reading, Error *error);

void warn_of_reader_flaw(Task *task, Flaw kind, const char *text);
