/* A small file of text, such as one of settings. */
#pragma once

#include "data/base/buffer.h"

/* Reads a whole file, in any encoding that a file of prices may have, as UTF-8 with "\n" after each line and no
 * byte-order mark or zero byte. Refuses one that comes to more than `limit` bytes. Errors name the file.
 * On success `text->bytes` is not NULL. The caller destroys `text`, after a failure too. */
MUST_CHECK bool read_text_file(const char *path, size_t limit, Buffer *text, Error *error);
