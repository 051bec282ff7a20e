#include "data/base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Far fewer page faults, which in a virtual machine can take longer than the work on the memory. */
static void *in_huge_pages(char *memory, size_t bytes) {
    size_t lead = -(uintptr_t)memory % HUGE_PAGE;
    if (memory && bytes >= lead + HUGE_PAGE)
        (void)madvise(memory + lead, (bytes - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

static bool out_of_memory(size_t count, size_t size, Error *error) {
    return FAIL(error, "out of memory (asked for %.3g MB); free some, or make the job smaller",
                (double)count * (double)size / 1e6);
}

static bool fits_address_space(size_t count, size_t size) { return size == 0 || count <= PTRDIFF_MAX / size; }

void *memory_allocate(size_t count, size_t size, Error *error) {
    void *memory = fits_address_space(count, size) ? calloc(MAX(count, 1), MAX(size, 1)) : NULL;
    if (!memory) out_of_memory(count, size, error);
    return in_huge_pages(memory, count * size);
}

void *memory_allocate_aligned(size_t size, size_t alignment, Error *error) {
    void *memory = NULL;
    if (posix_memalign(&memory, alignment, MAX(size, 1)) != 0) out_of_memory(size, 1, error);
    return in_huge_pages(memory, size);
}

bool memory_reserve(void *address, size_t *capacity, size_t count, size_t size, Error *error) {
    void *items;
    memcpy(&items, address, sizeof items);
    if (items && count <= *capacity) return true;
    size_t grown = MAX(count, *capacity + *capacity / 2 + 1);
    items = fits_address_space(grown, size) ? realloc(items, MAX(grown * size, 1)) : NULL;
    if (!items) return out_of_memory(grown, size, error);
    memcpy(address, &items, sizeof items);
    *capacity = grown;
    return true;
}

char *memory_copy_text(const char *text, Error *error) {
    size_t size = strlen(text) + 1;
    char *copy = memory_allocate(size, 1, error);
    if (copy) memcpy(copy, text, size);
    return copy;
}

void memory_free(void *memory) { free(memory); }
