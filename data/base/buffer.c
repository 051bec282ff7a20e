#include "data/base/buffer.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "data/base/memory.h"

char *buffer_extend(Buffer *buffer, size_t size) {
    Error error;
    if (buffer->failed || size >= SIZE_MAX - buffer->size ||
        !RESERVE(buffer->bytes, buffer->capacity, buffer->size + size + 1, &error)) {
        buffer->failed = true;
        return NULL;
    }
    char *added = buffer->bytes + buffer->size;
    buffer->size += size;
    added[size] = '\0';
    return added;
}

void buffer_append(Buffer *buffer, const void *bytes, size_t size) {
    char *added = buffer_extend(buffer, size);
    if (added && size) memcpy(added, bytes, size);
}

void buffer_append_text(Buffer *buffer, const char *text) { buffer_append(buffer, text, strlen(text)); }

void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments) {
    char usual[256]; /* most texts fit, and are then formatted only once */
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(usual, sizeof usual, format, again);
    va_end(again);
    char *added = buffer_extend(buffer, length < 0 ? SIZE_MAX : (size_t)length);
    if (added && (size_t)length < sizeof usual)
        memcpy(added, usual, (size_t)length);
    else if (added)
        vsnprintf(added, (size_t)length + 1, format, arguments);
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

bool buffer_check(const Buffer *buffer, Error *error) {
    return !buffer->failed || FAIL(error, "out of memory; free some, or make the job smaller");
}

void buffer_clear(Buffer *buffer) {
    buffer->size = 0;
    buffer->failed = false;
    if (buffer->bytes) buffer->bytes[0] = '\0';
}

void buffer_destroy(Buffer *buffer) {
    memory_free(buffer->bytes);
    *buffer = (Buffer){0};
}

const void *cursor_take(Cursor *cursor, size_t count, size_t size) {
    if (cursor->failed || !cursor->bytes || (size && count > cursor->left / size)) {
        cursor->failed = true;
        return NULL;
    }
    const char *taken = cursor->bytes;
    cursor->bytes += count * size;
    cursor->left -= count * size;
    return taken;
}

void cursor_read(Cursor *cursor, void *bytes, size_t size) {
    const void *taken = cursor_take(cursor, 1, size);
    if (taken)
        memcpy(bytes, taken, size);
    else
        memset(bytes, 0, size);
}
