/* The cleaned series of all files, joined where they are pieces, and checked against each other. */
#pragma once

#include "data/reader/contents.h"

/* Takes what it needs out of `files`, which the caller still destroys. The warnings start with `notes`. */
MUST_CHECK bool combine_files(const ContentsList *files, const ReadWarnings *notes, const Choices *choices,
                              Reading *reading, Error *error);
