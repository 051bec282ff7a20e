/* The treatment of flaws that lie between rows. */
#pragma once

#include "data/bars.h"
#include "data/reader/series.h"

/* Takes a market's cleaned series, with all its pieces: sorts it, leaves one row for each time, counts gaps, stale
 * prices and jumps, and moves the columns into `bars`, which gets no name. The caller destroys both. */
MUST_CHECK bool history_finish(Series *series, Bars *bars, Error *error);
