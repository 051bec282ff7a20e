#include "storage/generations.h"

#include "storage/connection.h"

#define ISLAND_KEY(key) as_integer((key).run_id), as_integer((key).generation), as_integer((key).island)

bool fitness_save(Database *database, IslandKey key, Range members, const FitnessRow *rows, bool counts_trades,
                  Error *error) {
    enum { SHARED = 5, COUNT_BITS = 14 };
    Parameter values[SHARED + 2 * FITNESS_A_ROW] = {ISLAND_KEY(key), as_integer(members.first),
                                                    as_integer(members.count)};
    for (uint32_t i = 0; i < members.count; i++) {
        int64_t trades = counts_trades ? (int64_t)rows[i].trades + 1 : 0;
        values[SHARED + i] = as_real(rows[i].fitness);
        values[SHARED + FITNESS_A_ROW + i] =
            as_integer((trades << COUNT_BITS | rows[i].nodes) << COUNT_BITS | rows[i].connections);
    }
    return statement_run(database, "add_fitness", (Parameters){values, COUNT_OF(values)}, error);
}

bool database_add_island(Database *database, const IslandRow *island, const FitnessRow *members, Error *error) {
    TRY(statement_run(database, "add_generation",
                      WITH(ISLAND_KEY(island->key), as_real(island->best_fitness), as_real(island->mean_fitness),
                           as_integer(island->species), as_real(island->validation_fitness),
                           as_integer(island->leader_id)),
                      error));
    for (uint32_t first = 0; first < island->member_count; first += FITNESS_A_ROW) {
        Range some = {first, MIN(island->member_count - first, FITNESS_A_ROW)};
        TRY(fitness_save(database, island->key, some, members + first, island->counts_trades, error));
    }
    return true;
}

bool database_add_network(Database *database, int64_t network_id, IslandKey key, uint32_t member, const char *genome,
                          Error *error) {
    return statement_run(database, "add_network",
                         WITH(as_integer(network_id), ISLAND_KEY(key), as_integer(member), as_text(genome)), error);
}

static bool read_progress(void *rows, sqlite3_stmt *row, Error *error) {
    ProgressRow progress = {column_real(row, 0), column_real(row, 1), column_real(row, 2), column_real(row, 3),
                            column_real(row, 4)};
    BUFFER_PUT(rows, progress);
    return buffer_check(rows, error);
}

bool database_load_progress(Database *database, int64_t run_id, Buffer *rows, Error *error) {
    return statement_read(database, "load_progress", WITH(as_integer(run_id)), read_progress, rows, error);
}
