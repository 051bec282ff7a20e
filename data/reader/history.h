/* A market's rows made into its bars. */
#pragma once

#include "data/bars.h"
#include "data/reader/series.h"

/* Takes a market's cleaned series, with all its pieces, and `bars` that have only their name and `is_input`. Sorts the
 * rows, leaves one for each time, moves the columns into `bars`, and keeps and resamples those that were chosen.
 * That may leave none. The caller destroys both. */
MUST_CHECK bool history_finish(Series *series, const Choices *choices, Bars *bars, Error *error);
