/* Files that users bring in place of CSV. */
#pragma once

#include "data/reader/byte_stream.h"

/* Refuses what is plainly no table of text, such as a workbook or a web page, and says what to do about it. */
MUST_CHECK bool check_is_csv(const ByteStream *stream, Error *error);

bool is_workbook(const ByteStream *stream);
