/* Writes the fields of a Protocol Buffers message. A failure sticks to the buffer. */
#pragma once

#include <stdint.h>

#include "data/base/buffer.h"

void proto_put_integer(Buffer *message, uint32_t field, uint64_t value);
void proto_put_bytes(Buffer *message, uint32_t field, const void *bytes, size_t size);
void proto_put_text(Buffer *message, uint32_t field, const char *text);
/* Destroys `inner`, which may be a message or text. */
void proto_put_buffer(Buffer *message, uint32_t field, Buffer *inner);
