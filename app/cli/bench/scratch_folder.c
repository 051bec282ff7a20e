#include "app/cli/bench/scratch_folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool scratch_folder_create(ScratchFolder *folder, Error *error) {
    const char *temporary = getenv("TMPDIR");
    snprintf(folder->path, sizeof folder->path, "%s/evotrade-bench-XXXXXX",
             temporary && *temporary ? temporary : "/tmp");
    return mkdtemp(folder->path) || FAIL(error, "cannot make %s: %s; set TMPDIR", folder->path, strerror(errno));
}

bool scratch_folder_remove(const ScratchFolder *folder, bool ok, Error *error) {
    DIR *entries = opendir(folder->path);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (entry->d_name[0] != '.') unlinkat(dirfd(entries), entry->d_name, 0);
    if (entries) closedir(entries);
    if (rmdir(folder->path) != 0 && ok) return FAIL(error, "cannot remove %s: %s", folder->path, strerror(errno));
    return ok;
}
