/* The sentences of a report, which name settings as its reader writes them. */
#pragma once

#include "app/workflow/task.h"

/* Respells every `reason`, `caveats` and `warnings` in the document. */
void respell_texts(const Task *task, Json *json);
