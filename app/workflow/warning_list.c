#include "app/workflow/warning_list.h"

#include <string.h>

#include "data/base/memory.h"

void warning_list_add(WarningList *list, const void *kind, const char *text) {
    size_t offset = list->texts.size;
    buffer_append(&list->texts, text, strlen(text) + 1);
    if (!RESERVE(list->entries, list->capacity, list->count + 1, &(Error){0})) list->texts.failed = true;
    if (!list->texts.failed) list->entries[list->count++] = (ListedWarning){kind, offset, false};
}

void warning_list_destroy(WarningList *list) {
    memory_free(list->entries);
    buffer_destroy(&list->texts);
    *list = (WarningList){0};
}

static size_t fold_others(WarningList *list, size_t first) {
    const void *kind = list->entries[first].kind;
    size_t others = 0;
    for (size_t i = first + 1; kind && i < list->count; i++) others += list->entries[i].kind == kind;
    if (others < 2) return 0;
    for (size_t i = first + 1; i < list->count; i++) list->entries[i].folded |= list->entries[i].kind == kind;
    return others;
}

void warning_list_tell(WarningList *list, bool fold, void (*tell)(void *context, const char *text, size_t others),
                       void *context) {
    for (; list->told < list->count; list->told++)
        if (!list->entries[list->told].folded)
            tell(context, warning_text(list, list->told), fold ? fold_others(list, list->told) : 0);
}
