/* What a series' stamps mean: the date that each bar belongs to, and when it closed. */
#pragma once

#include "data/bars.h"
#include "data/reader/series.h"

/* Turns rows that run newest first around, gives night sessions their dates, and turns the times into UTC. */
MUST_CHECK bool settle_times(Series *series, const Zone *zone, Error *error);

/* For rows of a day or more: where their clock is not UTC, makes each time 00:00 UTC of its own date, and keeps the
 * instant in `stamp`. `zone` is that of `time-zone`. The rows may then need sorting. */
MUST_CHECK bool use_own_dates(Series *series, const Zone *zone, Error *error);

/* For a sorted series whose `step` is set. Fills the close times of the bars that were made from it. */
MUST_CHECK bool find_close_times(Series *series, const Choices *choices, Bars *bars, Error *error);
