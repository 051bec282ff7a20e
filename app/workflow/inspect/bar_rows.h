/* The bars that were read, and their features, row by row. */
#pragma once

#include "app/workflow/task.h"
#include "data/reader/reading.h"

/* Streams CSV, or fills the table "bars" for a caller that wants arrays. That has the extra columns too. */
MUST_CHECK bool give_bar_rows(Task *task, const Reading *reading, const FeatureSet *features, Error *error);
