/* Run by the build: writes an empty database of the current format, of which each new file starts as a copy. That is
 * many times faster than migrating from nothing. */
#include <stdio.h>
#include <stdlib.h>

#include "storage/migrations.h"

static bool write_file(sqlite3 *connection, const char *path) {
    sqlite3_int64 size;
    unsigned char *bytes = sqlite3_serialize(connection, "main", &size, 0);
    FILE *file = bytes ? fopen(path, "wb") : NULL;
    bool ok = file && fwrite(bytes, 1, (size_t)size, file) == (size_t)size;
    sqlite3_free(bytes);
    return file && fclose(file) == 0 && ok;
}

int main(int argc, char **argv) {
    static Database database = {.path = "the blank database"};
    Error error = {ERROR_FAILED, "cannot write the blank database"};
    bool ok = argc == 2 && sqlite3_open(":memory:", &database.connection) == SQLITE_OK &&
              script_run(&database, "shape_new_file", &error) && format_migrate(&database, &error) &&
              script_run(&database, "recover_space", &error) && write_file(database.connection, argv[1]);
    statements_forget(&database);
    sqlite3_close(database.connection);
    return ok ? EXIT_SUCCESS : (dprintf(2, "%s\n", error.message), EXIT_FAILURE);
}
