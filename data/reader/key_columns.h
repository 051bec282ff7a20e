/* The columns that hold a row's time and symbol. */
#pragma once

#include "data/reader/layout.h"

/* Errors do not name the file. */
MUST_CHECK bool find_key_columns(Layout *layout, const Choices *choices, Error *error);
