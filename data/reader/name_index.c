#include "data/reader/name_index.h"

#include <string.h>

#include "data/base/memory.h"

static NameSlot *slot_of(const NameIndex *index, const char *name) {
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (const char *next = name; *next; next++) hash = (hash ^ (unsigned char)*next) * 16777619U;
    for (;; hash++) {
        NameSlot *slot = &index->slots[hash & (index->slot_count - 1)];
        if (!slot->name || strcmp(slot->name, name) == 0) return slot;
    }
}

uint32_t name_index_find(const NameIndex *index, const char *name) {
    const NameSlot *slot = index->count ? slot_of(index, name) : NULL;
    return slot && slot->name ? slot->number : NO_NAME;
}

static bool grow(NameIndex *index, Error *error) {
    NameIndex grown = {.count = index->count, .slot_count = MAX(2 * index->slot_count, 16)};
    TRY(ALLOCATE(grown.slots, grown.slot_count, error));
    for (size_t i = 0; i < index->slot_count; i++)
        if (index->slots[i].name) *slot_of(&grown, index->slots[i].name) = index->slots[i];
    memory_free(index->slots);
    *index = grown;
    return true;
}

bool name_index_add(NameIndex *index, const char *name, uint32_t number, Error *error) {
    if (2 * index->count >= index->slot_count) TRY(grow(index, error));
    NameSlot *slot = slot_of(index, name);
    if (slot->name) return true;
    *slot = (NameSlot){name, number};
    index->count++;
    return true;
}

void name_index_destroy(NameIndex *index) {
    memory_free(index->slots);
    *index = (NameIndex){0};
}
