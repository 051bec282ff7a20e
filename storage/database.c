/* SQLite before 3.51.3 can lose pages when one connection resets the write-ahead log while another copies it back.
 * Both happen only inside a write or its commit, and here each of those holds WRITER_LOCK. The copy that the last
 * connection makes as it closes has the file to itself. */
#include "storage/database.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/migrations.h"

enum { BUSY_TIMEOUT_MILLISECONDS = 10 * 60 * 1000 };

/* The log has an index in a `-shm` file, which even a reader writes. These are the ways to do without it. */
typedef enum {
    ACCESS_SHARED,
    ACCESS_EXCLUSIVE, /* with the index in memory, so others wait */
    ACCESS_IMMUTABLE, /* with no locks and no log */
} Access;

/* The database's path with a suffix, such as "-wal". */
typedef struct {
    char text[PATH_MAX + 8];
} SidePath;

static SidePath side_path(const Database *database, const char *suffix) {
    SidePath path;
    memcpy(stpcpy(path.text, database->real_path), suffix, strlen(suffix) + 1);
    return path;
}

bool database_is_writable(const char *path) {
    char real_path[PATH_MAX];
    return realpath(path, real_path) && access(real_path, W_OK) == 0 && access(dirname(real_path), W_OK) == 0;
}

/* SQLite takes a name that starts with "file:" or ":" for something else, and an absolute one as it is. */
static bool find_new_path(Database *database) {
    const char *slash = strrchr(database->path, '/'), *name = slash ? slash + 1 : database->path;
    char folder[PATH_MAX] = ".";
    if (strlen(database->path) >= sizeof folder) return false;
    if (slash) *(char *)mempcpy(folder, database->path, (size_t)(name - database->path)) = '\0';
    if (!realpath(folder, database->real_path) || access(database->real_path, W_OK) != 0) return false;
    char *end = strchr(database->real_path, '\0');
    if (strlen(database->real_path) + 1 + strlen(name) < PATH_MAX) return stpcpy(stpcpy(end, "/"), name) != NULL;
    errno = ENAMETOOLONG;
    return false;
}

static bool find_file(Database *database, OpenMode mode, Error *error) {
    const char *path = database->path;
    struct stat status;
    if (realpath(path, database->real_path) && stat(path, &status) == 0) {
        if (!S_ISREG(status.st_mode)) return FAIL(error, "cannot open the database %s: it is not a plain file", path);
        if (access(path, mode == OPEN_READ ? R_OK : R_OK | W_OK) == 0) return true;
    } else if (errno == ENOENT) {
        if (mode != OPEN_CREATE)
            return FAIL(error, "there is no database %s; `train` makes one, and `db` names another", path);
        if (find_new_path(database)) return true;
    }
    return FAIL(error, "cannot open the database %s: %s", path, strerror(errno));
}

/* SQLite gives the log's files the database's permissions, and a program that read it while it was protected leaves
 * them behind. They would go on blocking writes after the protection is lifted. */
static bool unprotect_log(const Database *database, Error *error) {
    static const char *const SUFFIXES[] = {"-wal", "-shm"};
    for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++) {
        SidePath path = side_path(database, SUFFIXES[i]);
        struct stat own, side;
        if (access(path.text, W_OK) == 0 || lstat(path.text, &side) != 0) continue;
        if (!S_ISREG(side.st_mode) || stat(database->real_path, &own) != 0 || chmod(path.text, own.st_mode & 0666) != 0)
            return FAIL(error, "cannot write to %s, because %s%s is write-protected; make that file writable too",
                        database->path, database->path, SUFFIXES[i]);
    }
    return true;
}

static bool log_is_empty(const Database *database) {
    struct stat status;
    return stat(side_path(database, "-wal").text, &status) != 0 || status.st_size == 0;
}

static int open_connection(const char *real_path, int flags, Access how, sqlite3 **connection) {
    Buffer uri = {0};
    buffer_append_text(&uri, "file:");
    for (const char *at = real_path; *at; at++) buffer_printf(&uri, strchr("%?#", *at) ? "%%%02x" : "%c", *at);
    if (how == ACCESS_IMMUTABLE) buffer_append_text(&uri, "?immutable=1");
    *connection = NULL;
    flags |= SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_PRIVATECACHE;
    int code = uri.failed ? SQLITE_NOMEM : sqlite3_open_v2(uri.bytes, connection, flags, NULL);
    buffer_destroy(&uri);
    return code;
}

FileKind database_file_kind(const char *path) {
    char real_path[PATH_MAX];
    unsigned char start[256] = {0};
    struct stat status;
    sqlite3 *connection;
    if (!realpath(path, real_path) || stat(real_path, &status) != 0 || !S_ISREG(status.st_mode)) return FILE_IS_OTHER;
    bool was_read = open_connection(real_path, SQLITE_OPEN_READONLY, ACCESS_IMMUTABLE, &connection) == SQLITE_OK &&
                    connection_read_start(connection, start, sizeof start - 1);
    sqlite3_close(connection);
    if (!was_read) return FILE_IS_OTHER;
    if (strcmp((const char *)start, "SQLite format 3") == 0) return FILE_IS_DATABASE;
    return start[strspn((const char *)start, " \t\r\n")] == '{' ? FILE_IS_JSON : FILE_IS_OTHER;
}

static void run_is_live(sqlite3_context *call, int argument_count, sqlite3_value **arguments) {
    (void)argument_count;
    int64_t run_id = sqlite3_value_int64(arguments[0]);
    sqlite3_result_int(call, run_id > 0 && run_id <= INT32_MAX && lock_is_held(sqlite3_user_data(call), run_id));
}

static bool configure(Database *database, int option, int value, Error *error) {
    return sqlite3_db_config(database->connection, option, value, (int *)NULL) == SQLITE_OK ||
           connection_failed(database, error);
}

static bool prepare_connection(Database *database, Error *error) {
    if (sqlite3_busy_timeout(database->connection, BUSY_TIMEOUT_MILLISECONDS) != SQLITE_OK ||
        sqlite3_create_function(database->connection, "run_is_live", 1, SQLITE_UTF8 | SQLITE_INNOCUOUS,
                                &database->locks, run_is_live, NULL, NULL) != SQLITE_OK)
        return connection_failed(database, error);
    return configure(database, SQLITE_DBCONFIG_DEFENSIVE, 1, error) &&
           configure(database, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, error);
}

static void disconnect(Database *database) {
    statements_forget(database);
    sqlite3_close(database->connection);
    database->connection = NULL;
}

/* A reader too opens the file for writing where it can, or it would leave the log's files behind. */
static bool connect_to_file(Database *database, OpenMode mode, Access how, int *format, Error *error) {
    int flags = SQLITE_OPEN_READWRITE | (mode == OPEN_CREATE ? SQLITE_OPEN_CREATE : 0);
    disconnect(database);
    database->last_cause = SQLITE_OK;
    if (open_connection(database->real_path, flags, how, &database->connection) != SQLITE_OK)
        return connection_failed(database, error);
    TRY(format_check_header(database, error) && prepare_connection(database, error));
    /* Until the file is known to be ours, closing must not copy its log into it. */
    TRY(configure(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, error));
    if (how == ACCESS_EXCLUSIVE) TRY(script_run(database, "keep_log_index_in_memory", error));
    TRY(format_read(database, format, error) && configure(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, error));
    if (how == ACCESS_EXCLUSIVE) unlink(side_path(database, "-shm").text); /* what the first try left */
    return *format > 0 || mode == OPEN_CREATE || FAIL(error, "%s has no runs; `train` makes one", database->path);
}

/* A log's index that cannot grow is reported as an I/O error. */
static bool disk_may_be_full(const Database *database) {
    return database->last_cause == SQLITE_FULL || database->last_cause == SQLITE_IOERR;
}

static bool could_not_write(const Database *database) {
    int cause = database->last_cause;
    return disk_may_be_full(database) || cause == SQLITE_READONLY || cause == SQLITE_CANTOPEN;
}

static bool take_writer_lock(Database *database, Error *error) {
    bool taken;
    return lock_take(&database->locks, WRITER_LOCK, true, &taken, error);
}

static bool end_transaction(Database *database, bool ok, Error *error) {
    if (ok && statement_run(database, "commit", NO_PARAMETERS, error)) return true;
    Error later;
    if (!sqlite3_get_autocommit(database->connection) && !statement_run(database, "rollback", NO_PARAMETERS, &later))
        error_set(error, error->kind, "%s (and then %s)", error->message, later.message);
    return false;
}

static bool migrate(Database *database, Error *error) {
    return statement_run(database, "begin_write", NO_PARAMETERS, error) &&
           end_transaction(database, format_migrate(database, error), error);
}

static bool migrate_older_file(Database *database, int format, Error *error) {
    int64_t live_run;
    TRY(statement_integer(database, "find_live_run", NO_PARAMETERS, &live_run, error));
    if (live_run)
        return FAIL(error, "an older evotrade is working on run %" PRId64 " in %s; wait for it, or choose another `db`",
                    live_run, database->path);
    TRY(database_keep_copy(database, format, error));
    if (migrate(database, error)) return script_run(database, "recover_space", error);
    int format_now;
    if (format_read(database, &format_now, &(Error){0}) && format_now == format) database_drop_copy(database);
    return false;
}

static bool make_schema(Database *database, Error *error) {
    int64_t size;
    TRY(statement_integer(database, "size_in_bytes", NO_PARAMETERS, &size, error));
    if (size == 0 && format_has_blank()) return format_copy_blank(database, error);
    return script_run(database, "shape_new_file", error) && migrate(database, error);
}

/* The schema is made before the log is switched on, so that the file's own header always says whose it is. */
static bool bring_up_to_date(Database *database, Error *error) {
    int format;
    TRY(format_read(database, &format, error));
    if (format == 0)
        TRY(make_schema(database, error));
    else if (!format_is_current(format))
        TRY(migrate_older_file(database, format, error));
    return script_run(database, "set_up_writing", error) &&
           statement_run(database, "mark_dead_runs", NO_PARAMETERS, error);
}

/* Swaps the connection for one to a copy, and migrates that. After a failure the connection is as it was. */
static bool migrate_copy(Database *database, const char *name, Error *error) {
    sqlite3 *original = database->connection;
    statements_forget(database);
    int code = connection_copy(original, name, &database->connection);
    bool ok = (code == SQLITE_OK || FAIL(error, "cannot read %s: %s", database->path, sqlite3_errstr(code))) &&
              prepare_connection(database, error) && script_run(database, "sort_in_memory", error) &&
              migrate(database, error);
    if (ok) return sqlite3_close(original), true;
    disconnect(database);
    database->connection = original;
    return false;
}

/* Reading needs no room on the disk and no permission to write, and leaves no file behind. */
static bool set_up_reading(Database *database, Error *error) {
    int format = 0;
    bool writable = database_is_writable(database->real_path);
    if (writable && !unprotect_log(database, error)) writable = false;
    bool immutable = !writable && log_is_empty(database);
    bool ok = connect_to_file(database, OPEN_READ, immutable ? ACCESS_IMMUTABLE : ACCESS_SHARED, &format, error);
    for (Access how = ACCESS_EXCLUSIVE; !ok && could_not_write(database) && how <= ACCESS_IMMUTABLE; how++)
        if (how == ACCESS_EXCLUSIVE ? writable : log_is_empty(database)) {
            ok = connect_to_file(database, OPEN_READ, how, &format, error) &&
                 script_run(database, "sort_in_memory", error);
            writable = how == ACCESS_EXCLUSIVE && !ok;
        }
    TRY(ok);
    /* To SQLite, no name is a temporary file, which vanishes when it is closed. */
    TRY(format_is_current(format) || migrate_copy(database, "", error) || migrate_copy(database, ":memory:", error));
    return statement_run(database, "begin_read", NO_PARAMETERS, error);
}

static bool set_up(Database *database, OpenMode mode, Error *error) {
    int format;
    TRY(find_file(database, mode, error) && check_not_inherited(database->path, error));
    TRY(locks_claim_for_machine(&database->locks, error));
    if (mode == OPEN_READ) return set_up_reading(database, error);
    TRY(unprotect_log(database, error));
    TRY(connect_to_file(database, mode, ACCESS_SHARED, &format, error) ||
        (disk_may_be_full(database) && connect_to_file(database, mode, ACCESS_EXCLUSIVE, &format, error)));
    TRY(take_writer_lock(database, error));
    bool ok = bring_up_to_date(database, error);
    lock_release(&database->locks, WRITER_LOCK);
    return ok;
}

bool database_open(const char *path, OpenMode mode, Database **opened, Error *error) {
    Database *database;
    *opened = NULL;
    TRY(ALLOCATE(database, 1, error));
    database->locks = locks_beside(database->real_path);
    database->path = memory_copy_text(path, error);
    if (database->path && set_up(database, mode, error)) {
        *opened = database;
        return true;
    }
    if (*database->copy_path)
        error_set(error, error->kind, "%s. The file in its older format is kept as %s", error->message,
                  database->copy_path);
    database_close(database);
    return false;
}

void database_close(Database *database) {
    if (!database) return;
    disconnect(database);
    locks_close(&database->locks);
    memory_free(database->path);
    memory_free(database);
}

const char *database_kept_copy(const Database *database) { return *database->copy_path ? database->copy_path : NULL; }

bool database_begin(Database *database, Error *error) {
    TRY(take_writer_lock(database, error));
    if (statement_run(database, "begin_write", NO_PARAMETERS, error)) return true;
    lock_release(&database->locks, WRITER_LOCK);
    return false;
}

/* Takes the room in the file that copying the log back will need. Otherwise a run that fills the disk would leave a log
 * that can be neither emptied nor added to, and then not even a deletion could make room. */
static bool reserve_room(Database *database, Error *error) {
    int smallest_page = 512; /* SQLite heeds the hint only once it has a size to round up to */
    int64_t size;
    TRY(statement_integer(database, "size_in_bytes", NO_PARAMETERS, &size, error));
    if (sqlite3_file_control(database->connection, "main", SQLITE_FCNTL_CHUNK_SIZE, &smallest_page) == SQLITE_OK &&
        sqlite3_file_control(database->connection, "main", SQLITE_FCNTL_SIZE_HINT, &(sqlite3_int64){size}) == SQLITE_OK)
        return true;
    database->last_cause = SQLITE_FULL;
    return FAIL(error, "%s cannot grow; check the disk and its free space", database->path);
}

bool database_end(Database *database, bool ok, Error *error) {
    ok = end_transaction(database, ok && reserve_room(database, error), error);
    lock_release(&database->locks, WRITER_LOCK);
    return ok;
}

static bool run_as_writer(Database *database, const char *name, Error *error) {
    TRY(take_writer_lock(database, error));
    bool ok = script_run(database, name, error);
    lock_release(&database->locks, WRITER_LOCK);
    return ok;
}

bool database_empty_log(Database *database, Error *error) { return run_as_writer(database, "copy_log_back", error); }

/* The pages that move go through the log, so on a full disk they move a few at a time. */
bool database_recover_space(Database *database, Error *error) {
    database->last_cause = SQLITE_OK;
    if (run_as_writer(database, "recover_space", error)) return database_empty_log(database, error);
    TRY(database->last_cause == SQLITE_FULL);
    for (;;) {
        int64_t free_pages;
        TRY(database_empty_log(database, error) &&
            statement_integer(database, "count_free_pages", NO_PARAMETERS, &free_pages, error));
        if (free_pages == 0) return true;
        TRY(run_as_writer(database, "recover_some_space", error));
    }
}
