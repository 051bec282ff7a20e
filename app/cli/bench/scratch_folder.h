/* A temporary folder for what `bench` writes. */
#pragma once

#include "app/workflow/settings/settings.h"

typedef struct {
    char path[PATH_SIZE - 32];
} ScratchFolder;

MUST_CHECK bool scratch_folder_create(ScratchFolder *folder, Error *error);
/* With all that is in it. Passes on `ok`, and keeps an earlier error. */
MUST_CHECK bool scratch_folder_remove(const ScratchFolder *folder, bool ok, Error *error);
