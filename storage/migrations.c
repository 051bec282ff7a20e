#include "storage/migrations.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/generations.h"
#include "storage/results.h"

/* Format 1 had a row for each bar, and fitness as JSON. This writes them with the statements of format 2, so a later
 * format that changes those must keep a copy of them for it. */
typedef struct {
    Database *database;
    SeriesRow series;
    IslandKey island;
    Range members;
    FitnessRow fitness[FITNESS_A_ROW];
} Conversion;

static bool convert_point(void *context, sqlite3_stmt *row, Error *error) {
    Conversion *conversion = context;
    SeriesRow *series = &conversion->series;
    uint32_t kind = (uint32_t)sqlite3_column_int(row, 0);
    ResultKey key = {sqlite3_column_int64(row, 1), sqlite3_column_int(row, 2), (uint32_t)sqlite3_column_int(row, 3)};
    if (kind != series->kind || key.network_id != series->key.network_id || key.market != series->key.market ||
        key.period != series->key.period) {
        TRY(database_flush_series(conversion->database, series, error));
        *series = (SeriesRow){.kind = kind, .key = key};
    }
    SeriesPoint point = {sqlite3_column_int64(row, 4), {column_real(row, 5), column_real(row, 6), column_real(row, 7)}};
    return database_add_point(conversion->database, series, point, error);
}

static bool flush_fitness(Conversion *conversion, Error *error) {
    return conversion->members.count == 0 || fitness_save(conversion->database, conversion->island, conversion->members,
                                                          conversion->fitness, true, error);
}

static bool convert_fitness(void *context, sqlite3_stmt *row, Error *error) {
    Conversion *conversion = context;
    uint32_t member = (uint32_t)sqlite3_column_int64(row, 3);
    if (member == 0 || conversion->members.count == FITNESS_A_ROW) {
        TRY(flush_fitness(conversion, error));
        conversion->island = (IslandKey){sqlite3_column_int64(row, 0), (uint32_t)sqlite3_column_int64(row, 1),
                                         (uint32_t)sqlite3_column_int64(row, 2)};
        conversion->members = (Range){member, 0};
    }
    conversion->fitness[conversion->members.count++] =
        (FitnessRow){(float)column_real(row, 4), (uint32_t)sqlite3_column_int64(row, 5),
                     (uint16_t)sqlite3_column_int(row, 6), (uint16_t)sqlite3_column_int(row, 7)};
    return true;
}

static bool convert_format_1(Database *database, Error *error) {
    static const char *const OLD_SERIES[] = {"old_equity", "old_decisions", "old_targets", "old_trades"};
    Conversion conversion = {.database = database};
    for (size_t i = 0; i < COUNT_OF(OLD_SERIES); i++)
        TRY(statement_read(database, OLD_SERIES[i], NO_PARAMETERS, convert_point, &conversion, error));
    return database_flush_series(database, &conversion.series, error) &&
           statement_read(database, "old_fitness", NO_PARAMETERS, convert_fitness, &conversion, error) &&
           flush_fitness(&conversion, error) && script_run(database, "drop_old_series", error);
}

extern const char FORMAT_1_SQL[], FORMAT_2_SQL[], FORMAT_2_VERDICTS_SQL[], FORMAT_3_SQL[];

static bool execute(Database *database, const char *sql, Error *error) {
    return sqlite3_exec(database->connection, sql, NULL, NULL, NULL) == SQLITE_OK || connection_failed(database, error);
}

static bool make_format_1(Database *database, Error *error) { return execute(database, FORMAT_1_SQL, error); }

static bool make_format_2(Database *database, Error *error) {
    return execute(database, FORMAT_2_SQL, error) && convert_format_1(database, error) &&
           execute(database, FORMAT_2_VERDICTS_SQL, error);
}

static bool make_format_3(Database *database, Error *error) { return execute(database, FORMAT_3_SQL, error); }

/* Step n takes a file from format n to format n + 1. */
static bool (*const MIGRATIONS[])(Database *, Error *) = {make_format_1, make_format_2, make_format_3};

enum { APPLICATION_ID = 0x45564f54 /* "EVOT" */, CURRENT_FORMAT = COUNT_OF(MIGRATIONS) };

typedef struct {
    int64_t application, format;
    bool has_content;
} Identity;

static bool refuse_foreign(const Database *database, Error *error) {
    return FAIL(error, "%s is not an evotrade database, and was left as it is; choose another with `db`",
                database->path);
}

static bool check_identity(const Database *database, Identity identity, Error *error) {
    if (identity.application == 0 && identity.format == 0 && !identity.has_content) return true;
    if (identity.application != APPLICATION_ID || identity.format < 1) return refuse_foreign(database, error);
    if (identity.format <= CURRENT_FORMAT) return true;
    return FAIL(error, "%s has format %d, from a newer evotrade, and was left as it is; this one reads up to format %d",
                database->path, (int)identity.format, CURRENT_FORMAT);
}

enum { PAGE_SIZE_AT = 16, PAGE_COUNT_AT = 28, USER_VERSION_AT = 60, APPLICATION_ID_AT = 68, HEADER_SIZE = 100 };

static int32_t big_endian(const unsigned char *bytes) {
    return (int32_t)((uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3]);
}

bool connection_read_start(sqlite3 *connection, unsigned char *bytes, int size) {
    sqlite3_file *file = NULL;
    if (sqlite3_file_control(connection, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file) != SQLITE_OK) return false;
    int code = file && file->pMethods ? file->pMethods->xRead(file, bytes, size, 0) : SQLITE_CANTOPEN;
    return code == SQLITE_OK || code == SQLITE_IOERR_SHORT_READ;
}

bool format_check_header(Database *database, Error *error) {
    static const unsigned char UNWRITTEN[HEADER_SIZE];
    unsigned char header[HEADER_SIZE] = {0};
    if (!connection_read_start(database->connection, header, HEADER_SIZE))
        return FAIL(error, "cannot read %s; check the disk", database->path);
    if (memcmp(header, UNWRITTEN, sizeof header) == 0) return true; /* new, or cut short: SQLite can tell */
    if (memcmp(header, "SQLite format 3", sizeof "SQLite format 3") != 0) return refuse_foreign(database, error);
    Identity identity = {big_endian(header + APPLICATION_ID_AT), big_endian(header + USER_VERSION_AT),
                         big_endian(header + PAGE_COUNT_AT) > 1};
    return check_identity(database, identity, error);
}

static bool read_identity(void *identity, sqlite3_stmt *row, Error *error) {
    (void)error;
    *(Identity *)identity =
        (Identity){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2) > 0};
    return true;
}

bool format_read(Database *database, int *format, Error *error) {
    Identity identity = {0};
    TRY(statement_read(database, "read_format", NO_PARAMETERS, read_identity, &identity, error));
    *format = (int)identity.format;
    return check_identity(database, identity, error);
}

bool format_is_current(int format) { return format == CURRENT_FORMAT; }

bool format_migrate(Database *database, Error *error) {
    int format;
    TRY(format_read(database, &format, error));
    for (; format < CURRENT_FORMAT; format++) {
        char stamp[80];
        snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID,
                 format + 1);
        TRY(MIGRATIONS[format](database, error) && execute(database, stamp, error));
    }
    return true;
}

static int connection_fill(sqlite3 *to, sqlite3 *from) {
    sqlite3_backup *backup = sqlite3_backup_init(to, "main", from, "main");
    if (!backup) return sqlite3_errcode(to);
    int code = sqlite3_backup_step(backup, -1);
    sqlite3_backup_finish(backup);
    return code == SQLITE_DONE ? SQLITE_OK : code;
}

int connection_copy(sqlite3 *connection, const char *name, sqlite3 **copy) {
    int code = sqlite3_open_v2(name, copy, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    return code == SQLITE_OK ? connection_fill(*copy, connection) : code;
}

extern const char BLANK_DATABASE[];

bool format_has_blank(void) { return *BLANK_DATABASE; }

bool format_copy_blank(Database *database, Error *error) {
    unsigned char *bytes = (unsigned char *)BLANK_DATABASE;
    sqlite3_int64 size = (sqlite3_int64)big_endian(bytes + PAGE_COUNT_AT) * (bytes[PAGE_SIZE_AT] << 8);
    sqlite3 *blank;
    int code = sqlite3_open_v2(":memory:", &blank, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (code == SQLITE_OK) code = sqlite3_deserialize(blank, "main", bytes, size, size, SQLITE_DESERIALIZE_READONLY);
    bool ok = code == SQLITE_OK
                  ? connection_fill(database->connection, blank) == SQLITE_OK || connection_failed(database, error)
                  : FAIL(error, "cannot make %s: %s", database->path, sqlite3_errstr(code));
    sqlite3_close(blank);
    return ok;
}

static bool sync_folder(const char *path) {
    char folder[COPY_PATH_SIZE];
    snprintf(folder, sizeof folder, "%s", path);
    int file = open(dirname(folder), O_RDONLY | O_CLOEXEC);
    bool ok = file >= 0 && fsync(file) == 0;
    if (file >= 0) close(file);
    return ok;
}

/* Gives the cause of a failure, or NULL. The copy is as private as the database, and has its name only once whole. */
static const char *write_copy(const Database *database, const char *draft, const char *path) {
    struct stat own;
    sqlite3 *copy;
    if (stat(database->real_path, &own) != 0) return strerror(errno);
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, own.st_mode & 0666);
    if (file < 0 || close(file) != 0) return strerror(errno);
    int code = connection_copy(database->connection, draft, &copy);
    sqlite3_close(copy);
    if (code != SQLITE_OK) return sqlite3_errstr(code);
    return rename(draft, path) == 0 && sync_folder(path) ? NULL : strerror(errno);
}

bool database_keep_copy(Database *database, int format, Error *error) {
    char draft[COPY_PATH_SIZE], *path = database->copy_path;
    snprintf(path, COPY_PATH_SIZE, "%s.format-%d", database->real_path, format);
    for (int number = 2; access(path, F_OK) == 0; number++)
        snprintf(path, COPY_PATH_SIZE, "%s.format-%d.%d", database->real_path, format, number);
    snprintf(draft, sizeof draft, "%s.format-%d.part", database->real_path, format);
    unlink(draft); /* what a crash left */
    const char *cause = write_copy(database, draft, path);
    if (!cause) return true;
    unlink(draft);
    database_drop_copy(database);
    return FAIL(error,
                "%s has the older format %d, and cannot be brought up to date without a copy beside it: %s; check the "
                "disk and its free space",
                database->path, format, cause);
}

void database_drop_copy(Database *database) {
    unlink(database->copy_path);
    *database->copy_path = '\0';
}
