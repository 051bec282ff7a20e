/* Each lock is a byte of an empty file beside the database, named with `-lock`. The database's own file will not do:
 * closing a descriptor of that drops the locks of every SQLite connection in the process. These locks belong to an open
 * file description, so two threads exclude each other as two processes do. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/connection.h"

/* All who may take locks share this one, and whoever can have it alone may remove the file. */
enum { USERS_LOCK = -1 };

static struct flock byte_of(int64_t lock, short type) {
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = lock - USERS_LOCK, .l_len = 1};
}

static bool set_lock(int file, int64_t lock, short type, bool wait) {
    struct flock byte = byte_of(lock, type);
    int code;
    do code = fcntl(file, wait ? F_OFD_SETLKW : F_OFD_SETLK, &byte);
    while (code != 0 && errno == EINTR);
    return code == 0;
}

static bool is_still_at(int file, const char *path) {
    struct stat opened, named;
    return fstat(file, &opened) == 0 && stat(path, &named) == 0 && opened.st_dev == named.st_dev &&
           opened.st_ino == named.st_ino;
}

static bool fail_to_lock(Database *database, Error *error) {
    database->last_cause = SQLITE_CANTOPEN;
    return FAIL(error, "cannot lock %s-lock: %s; it and its folder must be writable, and on a local disk",
                database->path, strerror(errno));
}

/* The last user may remove the file between the opening and the lock, and then it is made again. */
static bool join_users(Database *database, Error *error) {
    SidePath path = side_path(database, "-lock");
    struct stat own;
    while (database->lock_file < 0) {
        int file = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
        if (file < 0) return fail_to_lock(database, error);
        bool locked = set_lock(file, USERS_LOCK, F_RDLCK, true) || fail_to_lock(database, error);
        if (locked && is_still_at(file, path.text))
            database->lock_file = file;
        else
            close(file);
        TRY(locked);
    }
    /* Whoever may write the database may lock it. Only the file's maker can say so, and need do. */
    if (stat(database->real_path, &own) == 0) fchmod(database->lock_file, own.st_mode & 0666);
    return true;
}

bool lock_take(Database *database, int64_t lock, bool wait, bool *taken, Error *error) {
    if (database->lock_file < 0) TRY(join_users(database, error));
    *taken = set_lock(database->lock_file, lock, F_WRLCK, wait);
    return *taken || (!wait && (errno == EAGAIN || errno == EACCES)) || fail_to_lock(database, error);
}

/* At worst it is released when the file closes. */
void lock_release(Database *database, int64_t lock) { set_lock(database->lock_file, lock, F_UNLCK, false); }

/* Through a description of its own, so that it sees this connection's locks too. */
bool lock_is_held(const Database *database, int64_t lock) {
    struct flock byte = byte_of(lock, F_WRLCK);
    int file = open(side_path(database, "-lock").text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return errno != ENOENT;
    bool held = fcntl(file, F_OFD_GETLK, &byte) != 0 || byte.l_type != F_UNLCK;
    close(file);
    return held;
}

void locks_close(Database *database) {
    int file = database->lock_file;
    if (file < 0) return;
    SidePath path = side_path(database, "-lock");
    /* Letting go first keeps two who leave together from each seeing the other. It also unlocks for a forked child,
     * whose copy of the descriptor would outlive the closing. */
    struct flock all = {.l_type = F_UNLCK, .l_whence = SEEK_SET};
    fcntl(file, F_OFD_SETLK, &all);
    if (set_lock(file, USERS_LOCK, F_WRLCK, false) && is_still_at(file, path.text)) unlink(path.text);
    fcntl(file, F_OFD_SETLK, &all);
    close(file);
    database->lock_file = -1;
}
