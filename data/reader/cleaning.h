/* One file's series, each put in UTC and rid of its flawed rows. */
#pragma once

#include "data/reader/contents.h"

/* Takes out the series that are not wanted, and with a warning those that are unfit beside others that are not. */
MUST_CHECK bool clean_contents(Contents *contents, const Choices *choices, Error *error);
