/* Finds the number that goes with a name, in constant time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "data/base/error.h"

#define NO_NAME UINT32_MAX

typedef struct {
    const char *name; /* the caller's, which must outlive the index */
    uint32_t number;
} NameSlot;

/* Starts as {0}. */
typedef struct {
    size_t count, slot_count;
    NameSlot *slots;
} NameIndex;

/* The number that the name was added with, or NO_NAME. */
uint32_t name_index_find(const NameIndex *index, const char *name);
/* A name that is there already keeps its number. */
MUST_CHECK bool name_index_add(NameIndex *index, const char *name, uint32_t number, Error *error);
void name_index_destroy(NameIndex *index);
