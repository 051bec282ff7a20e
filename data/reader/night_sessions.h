/* Files that date a night's bars by their trading day, so that sorting them would put the future before the past. */
#pragma once

#include "data/reader/series.h"

/* For rows that run oldest first, on the file's own clock. Where day after day the clock starts again within one date,
 * and the prices follow on in the file's order, gives the rows their calendar dates; or refuses the market if it
 * cannot tell those. */
MUST_CHECK bool redate_night_sessions(Series *series, Error *error);
