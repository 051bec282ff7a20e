/* A command's warnings, in the order that they arose. */
#pragma once

#include "data/base/buffer.h"

typedef struct {
    const void *kind; /* an address that warnings of one kind share, or NULL */
    size_t offset;    /* in `texts` */
    bool folded;      /* into an earlier one */
} ListedWarning;

/* Starts as {0}. A failure sticks to `texts`. */
typedef struct {
    size_t count, capacity;
    size_t told; /* those before this have been passed on */
    ListedWarning *entries;
    Buffer texts;
} WarningList;

void warning_list_add(WarningList *list, const void *kind, const char *text);
void warning_list_destroy(WarningList *list);

static inline const char *warning_text(const WarningList *list, size_t index) {
    return list->texts.bytes + list->entries[index].offset;
}

/* Passes on those that have not been. With `fold`, the first of three or more of a kind stands for them all, and
 * `others` counts the rest. */
void warning_list_tell(WarningList *list, bool fold, void (*tell)(void *context, const char *text, size_t others),
                       void *context);
