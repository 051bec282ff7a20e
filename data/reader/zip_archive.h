/* The files in a zip archive, one after another. */
#pragma once

#include "data/reader/byte_stream.h"

typedef struct ZipArchive ZipArchive;

/* A workbook is a zip archive too, and is not counted as one. */
bool is_zip_archive(const ByteStream *stream);

/* `stream` has not been read from, and outlives the archive. */
MUST_CHECK ZipArchive *zip_open(ByteStream *stream, Error *error);
void zip_close(ZipArchive *zip);

/* Steps to the next file that is not hidden. Its path, such as "prices.zip/SPY.csv", holds until the next step, and is
 * NULL after the last. */
MUST_CHECK bool zip_next(ZipArchive *zip, const char **path, Error *error);

/* That file's bytes. The caller closes the stream before the next step. */
MUST_CHECK ByteStream *zip_open_file(ZipArchive *zip, Error *error);
