#include "app/formats/json/json_reader.h"

#include <stdarg.h>
#include <string.h>

#include "data/base/memory.h"

bool parse_json(const char *text, json_t **document, Error *error) {
    /* Jansson's lexer overruns its buffer after a failed allocation, so first see that the room is there. */
    enum { BYTES_FOR_A_BYTE = 16 };
    json_error_t cause;
    *document = NULL;
    void *room = memory_allocate(strlen(text) + 1, BYTES_FOR_A_BYTE, error);
    if (!room) return false;
    memory_free(room);
    *document = json_loads(text, JSON_REJECT_DUPLICATES, &cause);
    return *document || FAIL(error, "line %d: %s", cause.line, *cause.text ? cause.text : "out of memory");
}

bool unpack_json(json_t *value, Error *error, const char *format, ...) {
    json_error_t cause;
    va_list arguments;
    va_start(arguments, format);
    int status = json_vunpack_ex(value, &cause, 0, format, arguments);
    va_end(arguments);
    return status == 0 || FAIL(error, "%s", cause.text);
}
