#include "app/formats/export/protobuf.h"

#include <string.h>

enum { WIRE_VARINT = 0, WIRE_LENGTH = 2 };

static void put_varint(Buffer *message, uint64_t value) {
    do {
        uint8_t byte = (uint8_t)((value & 0x7f) | (value > 0x7f ? 0x80 : 0));
        BUFFER_PUT(message, byte);
    } while (value >>= 7);
}

void proto_put_integer(Buffer *message, uint32_t field, uint64_t value) {
    put_varint(message, field << 3 | WIRE_VARINT);
    put_varint(message, value);
}

void proto_put_bytes(Buffer *message, uint32_t field, const void *bytes, size_t size) {
    put_varint(message, field << 3 | WIRE_LENGTH);
    put_varint(message, size);
    if (size) buffer_append(message, bytes, size);
}

void proto_put_text(Buffer *message, uint32_t field, const char *text) {
    proto_put_bytes(message, field, text, strlen(text));
}

void proto_put_buffer(Buffer *message, uint32_t field, Buffer *inner) {
    message->failed |= inner->failed;
    proto_put_bytes(message, field, inner->bytes, inner->size);
    buffer_destroy(inner);
    *inner = (Buffer){0};
}
