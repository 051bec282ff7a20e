/* What happens around every command: its document is opened before it, and completed and passed on after it. */
#pragma once

#include "app/workflow/task.h"

typedef bool CommandFunction(Task *task, Error *error);

/* In the C locale and with the task's threads, both of which it puts back. */
MUST_CHECK bool task_run(Task *task, CommandFunction *command, Error *error);
