/* The files of `config`: `key = value` lines, comments after # or ;, and [sections] that only group. */
#pragma once

#include "app/workflow/settings/settings.h"

/* Sets what `command` takes and no flag has given. Other commands' keys are checked and skipped,
 * so that one file serves them all. */
MUST_CHECK bool config_parse(const char *text, size_t size, const char *command, Settings *settings, Error *error);
MUST_CHECK bool config_read(const char *path, const char *command, Settings *settings, Error *error);
