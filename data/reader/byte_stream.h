/* The bytes of a file or of standard input, unpacked if they are gzipped. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "data/base/error.h"

typedef struct ByteStream ByteStream;

/* A path of "-" is standard input. `path` must outlive the stream. */
MUST_CHECK ByteStream *byte_stream_open(const char *path, Error *error);
void byte_stream_close(ByteStream *stream);

/* What messages call the file. */
const char *byte_stream_name(const ByteStream *stream);

/* The first 64 KiB, or all of a shorter file. Reading still starts with them. */
const char *byte_stream_head(const ByteStream *stream, size_t *size);

/* Reads at least one byte, unless the file has ended. */
MUST_CHECK bool byte_stream_read(ByteStream *stream, char *bytes, size_t room, size_t *size, Error *error);
