/* The checks that stand between old or partial data and an order. */
#pragma once

#include "app/core/strategy/strategy.h"
#include "app/workflow/task.h"
#include "data/reader/reading.h"

/* `now` is the time of `as-of`, or else the clock's. Each fault gets a warning and sets `stale`. A bar that is older
 * than `max-age` is an error, and one that is not is neither old nor late. */
MUST_CHECK bool check_staleness(Task *task, const Strategy *strategy, const Reading *reading, int64_t now, bool *stale,
                                Error *error);
