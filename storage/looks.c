#include "storage/looks.h"

#include "storage/connection.h"

bool database_add_look(Database *database, const LookRow *look, Error *error) {
    return statement_run(database, "add_look",
                         WITH(as_integer(look->id), as_integer(look->run_id), as_integer(look->identity),
                              as_integer(look->number), as_text(look->market), as_text(look->first_time),
                              as_text(look->last_time), as_blob(look->sketch, look->sketch_size),
                              as_integer(look->kind)),
                         error);
}

bool database_find_look(Database *database, int64_t identity, LookKind kind, uint32_t *number, Error *error) {
    int64_t found;
    TRY(statement_integer(database, "find_look", WITH(as_integer(identity), as_integer(kind == SEEN_IN_VALIDATION)),
                          &found, error));
    *number = (uint32_t)found;
    return true;
}

bool database_count_looks(Database *database, uint32_t *count, Error *error) {
    int64_t found;
    TRY(statement_integer(database, "count_looks", NO_PARAMETERS, &found, error));
    *count = (uint32_t)found;
    return true;
}

typedef struct {
    LookSink sink;
    void *context;
} Listener;

static bool read_look(void *context, sqlite3_stmt *row, Error *error) {
    const Listener *listener = context;
    LookRow look = {.id = sqlite3_column_int64(row, 0),
                    .run_id = sqlite3_column_int64(row, 3),
                    .identity = sqlite3_column_int64(row, 4),
                    .sketch = sqlite3_column_blob(row, 2),
                    .kind = (LookKind)sqlite3_column_int(row, 5)};
    look.sketch_size = look.sketch ? (size_t)sqlite3_column_bytes(row, 2) : 0;
    return column_text(row, 1, &look.market, error) && listener->sink(listener->context, &look, error);
}

bool database_load_looks(Database *database, int64_t after_id, LookSink sink, void *context, Error *error) {
    return statement_read(database, "load_looks", WITH(as_integer(after_id)), read_look, &(Listener){sink, context},
                          error);
}
