#include <jansson.h>
#include <sqlite3.h>
#include <stdlib.h>

#include "tests/faults/fault.h"

static _Thread_local Site own_site = SITE_WRITER_MEMORY;
static _Thread_local bool is_parsing;
static sqlite3_mem_methods sqlite_memory;

/* The linker's --wrap gives these names. */
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *real_realloc(void *memory, size_t size) __asm__("__real_realloc");
void *failing_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *failing_realloc(void *memory, size_t size) __asm__("__wrap_realloc");
json_t *real_loads(const char *text, size_t flags, json_error_t *cause) __asm__("__real_json_loads");
json_t *spared_loads(const char *text, size_t flags, json_error_t *cause) __asm__("__wrap_json_loads");

void *failing_calloc(size_t count, size_t size) { return fault_strikes(own_site) ? NULL : real_calloc(count, size); }
void *failing_realloc(void *memory, size_t size) { return fault_strikes(own_site) ? NULL : real_realloc(memory, size); }

json_t *spared_loads(const char *text, size_t flags, json_error_t *cause) {
    is_parsing = true;
    json_t *document = real_loads(text, flags, cause);
    is_parsing = false;
    return document;
}

static void *allocate_json(size_t size) { return !is_parsing && fault_strikes(SITE_JSON_MEMORY) ? NULL : malloc(size); }

static void *allocate(int size) { return fault_strikes(SITE_SQLITE_MEMORY) ? NULL : sqlite_memory.xMalloc(size); }

static void *reallocate(void *memory, int size) {
    return fault_strikes(SITE_SQLITE_MEMORY) ? NULL : sqlite_memory.xRealloc(memory, size);
}

bool failing_memory_install(void) {
    own_site = SITE_MEMORY;
    json_set_alloc_funcs(allocate_json, free);
    if (sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_memory) != SQLITE_OK) return false;
    sqlite3_mem_methods failing = sqlite_memory;
    failing.xMalloc = allocate;
    failing.xRealloc = reallocate;
    return sqlite3_config(SQLITE_CONFIG_MALLOC, &failing) == SQLITE_OK;
}
