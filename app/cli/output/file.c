#include "app/cli/output/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_starts_with(const char *path, const char *text) {
    struct stat status;
    char start[256] = "";
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    if (!file) return false;
    start[fread(start, 1, sizeof start - 1, file)] = '\0';
    fclose(file);
    return strncmp(start + strspn(start, " \t\r\n"), text, strlen(text)) == 0;
}

static bool write_all(int descriptor, const Buffer *bytes) {
    for (size_t done = 0; done < bytes->size;) {
        ssize_t count = write(descriptor, bytes->bytes + done, bytes->size - done);
        if (count < 0 && errno != EINTR) return false;
        if (count > 0) done += (size_t)count;
    }
    return true;
}

static bool write_in_place(const char *path, const Buffer *bytes) {
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0) return false;
    bool ok = write_all(descriptor, bytes);
    return close(descriptor) == 0 && ok;
}

/* `old` is the file that is there, if any: a link to it stays a link, and its permissions stay too. */
static bool replace(const char *path, const struct stat *old, const Buffer *bytes) {
    char target[PATH_MAX], draft[PATH_MAX + 32];
    if (old && realpath(path, target)) path = target;
    snprintf(draft, sizeof draft, "%s.%ld.part", path, (long)getpid());
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? old->st_mode & 0777 : 0666);
    if (descriptor < 0) return false;
    bool ok = write_all(descriptor, bytes) && fsync(descriptor) == 0;
    if (close(descriptor) == 0 && ok && rename(draft, path) == 0) return true;
    int cause = errno;
    unlink(draft);
    errno = cause;
    return false;
}

bool file_write(const char *path, const Buffer *bytes, Error *error) {
    struct stat old;
    TRY(buffer_check(bytes, error));
    if (strcmp(path, "-") == 0)
        return write_all(STDOUT_FILENO, bytes) || FAIL(error, "cannot write the output: %s", strerror(errno));
    if (file_starts_with(path, "SQLite format 3"))
        return FAIL(error, "%s is a database, and is left as it is; choose another file with -o", path);
    bool exists = stat(path, &old) == 0;
    bool ok =
        exists && !S_ISREG(old.st_mode) ? write_in_place(path, bytes) : replace(path, exists ? &old : NULL, bytes);
    return ok || FAIL(error, "cannot write %s: %s", path, strerror(errno));
}
