#include "app/workflow/report/report_texts.h"

#include <string.h>

static bool respell_text(const Task *task, json_t *value) {
    Buffer text = {0};
    task_respell(task, json_string_value(value), &text);
    bool ok = !text.failed && json_string_set_nocheck(value, text.size ? text.bytes : "") == 0;
    buffer_destroy(&text);
    return ok;
}

static bool respell_within(const Task *task, json_t *value, bool is_sentence) {
    const char *key;
    json_t *member;
    if (json_is_string(value)) return !is_sentence || respell_text(task, value);
    for (size_t i = 0; is_sentence && i < json_array_size(value); i++)
        TRY(respell_within(task, json_array_get(value, i), true));
    json_object_foreach(value, key, member) {
        TRY(respell_within(task, member,
                           strcmp(key, "reason") == 0 || strcmp(key, "caveats") == 0 || strcmp(key, "warnings") == 0));
    }
    return true;
}

void respell_texts(const Task *task, Json *json) {
    json->failed = json->failed || !respell_within(task, json->root, false);
}
