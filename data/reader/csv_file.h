/* One file, read into a series for each of its markets. */
#pragma once

#include "data/reader/contents.h"

/* Rows come out as the file has them. The caller destroys `contents`, after a failure too. */
MUST_CHECK bool csv_file_read(ByteStream *stream, const Choices *choices, Contents *contents, Error *error);
