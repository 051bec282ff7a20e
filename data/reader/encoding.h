/* Bytes made into UTF-8, by iconv. */
#pragma once

#include <iconv.h>

#include "data/base/buffer.h"

/* Starts as {0}. */
typedef struct {
    const char *name; /* NULL while the text has been UTF-8 */
    bool is_strict;   /* the encoding was known from the start, so a byte outside it is an error */
    iconv_t converter;
} Decoder;

/* `given` is the `encoding` setting, or NULL; it must outlive the decoder. `head` is the start of the file. */
MUST_CHECK bool decoder_start(Decoder *decoder, const char *given, const char *head, size_t size, Error *error);
void decoder_destroy(Decoder *decoder);

/* For a strict decoder: appends as much as is well formed to `text`, and leaves the rest in `bytes`. */
void decoder_convert(const Decoder *decoder, Buffer *bytes, Buffer *text);

/* For any other: turns whole lines into UTF-8, in place. The first that are not UTF-8 decide the encoding. */
MUST_CHECK bool decoder_convert_lines(Decoder *decoder, Buffer *lines, Error *error);
