/* The cleaned series of all files, joined where they are pieces, and checked against each other. */
#pragma once

#include "data/reader/contents.h"

/* Takes what it needs out of `files`, which the caller still destroys. */
MUST_CHECK bool combine_files(Contents *files, size_t file_count, bool join, Reading *reading, Error *error);
