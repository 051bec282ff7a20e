/* The treatment of each row's own flaws. */
#pragma once

#include "data/reader/series.h"

/* Takes one file's series. Leaves rows whose prices are adjusted and keep the promises of Bars, and drops the others
 * and the fields that have served. Fails where so many are flawed that the columns must be wrong.
 * `fitting_columns` is an order to suggest then, or NULL. */
MUST_CHECK bool prices_clean(Series *series, const char *fitting_columns, Error *error);
