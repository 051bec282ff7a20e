/* The columns that hold each market's prices and other numbers. */
#pragma once

#include "data/reader/layout.h"

/* For a layout that has its key columns. Errors do not name the file. */
MUST_CHECK bool find_number_columns(Layout *layout, const Choices *choices, Error *error);
