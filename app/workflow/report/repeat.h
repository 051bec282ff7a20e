/* The command that repeats a run. */
#pragma once

#include "app/workflow/settings/settings.h"
#include "storage/runs.h"

/* The command that was typed will not do: the run may have been resumed, stopped by the clock or set up by a --config
 * file, and its name is now taken. So this has its files, and then the run's stored `settings`. */
void append_repeating_command(Buffer *command, const StoredRun *run, const Settings *settings);
