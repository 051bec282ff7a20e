/* The allocator. Every allocation of the program goes through it, with its size checked for overflow. */
#pragma once

#include <stddef.h>

#include "data/base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

enum { HUGE_PAGE = 1 << 21 };

/* Zeroed memory, or NULL with `error` set. A count of zero succeeds. */
MUST_CHECK void *memory_allocate(size_t count, size_t size, Error *error);

/* Not zeroed. `alignment` is a power of two, from a pointer's size up. */
MUST_CHECK void *memory_allocate_aligned(size_t size, size_t alignment, Error *error);

/* `address` is that of a pointer to `*capacity` items. Makes room for `count`, growing by at least half.
 * New items are not zeroed. A failure leaves the items as they were. */
MUST_CHECK bool memory_reserve(void *address, size_t *capacity, size_t count, size_t size, Error *error);

MUST_CHECK char *memory_copy_text(const char *text, Error *error);
void memory_free(void *memory);

/* Both evaluate to whether they succeeded: `TRY(ALLOCATE(bars->close, count, error));` */
#define ALLOCATE(pointer, count, error) \
    (((pointer) = (__typeof__(pointer))memory_allocate((count), sizeof(__typeof__(*(pointer))), (error))) != NULL)
#define RESERVE(pointer, capacity, count, error) \
    memory_reserve(&(pointer), &(capacity), (count), sizeof(__typeof__(*(pointer))), (error))
