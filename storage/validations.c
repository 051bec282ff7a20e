#include "storage/validations.h"

#include "storage/connection.h"

bool database_add_permutation(Database *database, int64_t run_id, const Permutation *permutation, Error *error) {
    return statement_run(database, "add_permutation",
                         WITH(as_integer(run_id), as_integer(permutation->number), as_integer(permutation->generation),
                              as_real(permutation->statistic), as_real(permutation->fitness),
                              as_real(permutation->validation_fitness)),
                         error);
}

static bool read_permutation(void *permutations, sqlite3_stmt *row, Error *error) {
    Permutation permutation = {(uint32_t)sqlite3_column_int64(row, 0), (uint32_t)sqlite3_column_int64(row, 1),
                               column_real(row, 2), column_real(row, 3), column_real(row, 4)};
    BUFFER_PUT(permutations, permutation);
    return buffer_check(permutations, error);
}

bool database_load_permutations(Database *database, int64_t run_id, uint32_t most, Buffer *permutations, Error *error) {
    return statement_read(database, "load_permutations", WITH(as_integer(run_id), as_integer(most)), read_permutation,
                          permutations, error);
}

bool database_open_walk(Database *database, int64_t run_id, int64_t identity, WalkRow walk, int64_t *walk_id,
                        Error *error) {
    TRY(statement_integer(database, "find_walk", WITH(as_integer(run_id), as_integer(identity)), walk_id, error));
    if (*walk_id) return true;
    TRY(statement_run(database, "add_walk",
                      WITH(as_integer(run_id), as_integer(identity), as_integer(walk.anchored),
                           as_integer(walk.fold_count), as_integer(walk.generations)),
                      error));
    *walk_id = sqlite3_last_insert_rowid(database->connection);
    return true;
}

bool database_find_judged_walk(Database *database, int64_t run_id, int64_t *walk_id, Error *error) {
    return statement_integer(database, "find_judged_walk", WITH(as_integer(run_id)), walk_id, error);
}

static bool read_walk(void *walk, sqlite3_stmt *row, Error *error) {
    (void)error;
    *(WalkRow *)walk = (WalkRow){sqlite3_column_int(row, 0) != 0, (uint32_t)sqlite3_column_int64(row, 1),
                                 (uint32_t)sqlite3_column_int64(row, 2)};
    return true;
}

bool database_load_walk(Database *database, int64_t walk_id, WalkRow *walk, Error *error) {
    *walk = (WalkRow){0};
    return statement_read(database, "load_walk", WITH(as_integer(walk_id)), read_walk, walk, error);
}

bool database_add_fold(Database *database, int64_t walk_id, uint32_t fold, int64_t run_id, Error *error) {
    return statement_run(database, "add_fold", WITH(as_integer(walk_id), as_integer(fold), as_integer(run_id)), error);
}

bool database_find_fold(Database *database, int64_t walk_id, uint32_t fold, int64_t *run_id, Error *error) {
    return statement_integer(database, "find_fold", WITH(as_integer(walk_id), as_integer(fold)), run_id, error);
}
