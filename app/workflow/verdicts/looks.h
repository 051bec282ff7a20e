/* Counts the champions that have been run on overlapping test dates of a market. A market is known by its name, or by
 * its prices. Looks outlive their runs. */
#pragma once

#include "app/core/trading/replay.h"
#include "data/base/buffer.h"
#include "storage/database.h"

/* Stores a look in a transaction of its own, so that no two processes get one number, and gives that number.
 * `champion` is text that tells strategies apart: the same one on the same bars gets the number that it had. */
MUST_CHECK bool look_take(Database *database, int64_t run_id, const Buffer *champion, const Replay *test,
                          uint32_t *number, Error *error);
