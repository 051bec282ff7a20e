#include "app/workflow/settings/json_reader.h"

#include <setjmp.h>
#include <stdarg.h>

#include "data/base/memory.h"

/* Jansson's lexer goes on after a failed allocation, and overruns its buffer. So a failure jumps out of the parser,
 * and a document's blocks form a ring through which they can be freed without it. */
typedef struct Block {
    struct Block *previous, *next;
} Block;

static Block parsing; /* in the ring of the document being parsed; otherwise zero */
static jmp_buf escape;
static Error allocation;

static void leave_ring(Block *block) {
    block->previous->next = block->next;
    block->next->previous = block->previous;
}

static void *allocate(size_t size) {
    Block *block = memory_allocate(sizeof(Block) + size, 1, &allocation);
    if (!block && parsing.next) longjmp(escape, 1);
    if (!block) return NULL;
    *block = parsing.next ? (Block){&parsing, parsing.next} : (Block){block, block};
    block->previous->next = block->next->previous = block;
    return block + 1;
}

static void release(void *memory) {
    if (!memory) return;
    leave_ring((Block *)memory - 1);
    memory_free((Block *)memory - 1);
}

static void release_unfinished(void) {
    for (Block *block = parsing.next, *next; block != &parsing; block = next) {
        next = block->next;
        memory_free(block);
    }
}

static bool enough_memory(Error *error) {
    if (allocation.kind != ERROR_NONE) *error = allocation;
    return allocation.kind == ERROR_NONE;
}

bool parse_json(const char *text, json_t **document, Error *error) {
    json_error_t cause;
    *document = NULL;
    allocation.kind = ERROR_NONE;
    json_set_alloc_funcs(allocate, release);
    parsing = (Block){&parsing, &parsing};
    if (setjmp(escape) == 0) {
        *document = json_loads(text, JSON_REJECT_DUPLICATES, &cause);
        leave_ring(&parsing);
        if (!*document) error_set(error, ERROR_FAILED, "line %d: %s", cause.line, cause.text);
    } else {
        release_unfinished();
    }
    parsing = (Block){0};
    return enough_memory(error) && *document;
}

bool unpack_json(json_t *value, Error *error, const char *format, ...) {
    json_error_t cause;
    va_list arguments;
    va_start(arguments, format);
    int status = json_vunpack_ex(value, &cause, 0, format, arguments);
    va_end(arguments);
    return enough_memory(error) && (status == 0 || FAIL(error, "%s", cause.text));
}
