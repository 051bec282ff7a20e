/* The end of a command that makes a file. */
#pragma once

#include "app/workflow/settings/settings.h"

/* Writes the file, or to stdout for "-", and says so. */
MUST_CHECK bool write_result(const char *path, const Buffer *bytes, int64_t run_id, const Settings *settings,
                             Error *error);
