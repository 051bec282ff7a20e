/* The next useful command, written so that it can be pasted into a shell. */
#pragma once

#include "app/cli/commands/commands.h"

typedef struct {
    char text[PATH_SIZE];
} Hint;

/* Applies a command, such as "resume", to a run. */
Hint hint_for(const char *command, int64_t run_id, const Settings *settings);

/* Notes "Next: evotrade", then `command` and the words that follow it, which end with NULL. */
void print_next(const char *command, const char *const *words);
