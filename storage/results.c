#include "storage/results.h"

#include <math.h>
#include <stdio.h>

#include "storage/connection.h"

#define RESULT_KEY(key) as_integer((key).network_id), as_integer((key).market), as_integer((key).period)

bool database_add_result(Database *database, ResultKey key, const ResultRow *result, Error *error) {
    return statement_run_named(
        database, "add_result",
        WITH(RESULT_KEY(key), as_integer(result->baseline), as_text(result->first_time), as_text(result->last_time)),
        result->figures, error);
}

static bool read_result(void *context, sqlite3_stmt *row, Error *error) {
    ResultRow *result = context;
    const char *first_time, *last_time;
    TRY(column_text(row, 0, &first_time, error) && column_text(row, 1, &last_time, error));
    snprintf(result->first_time, STORED_TIME_SIZE, "%s", first_time);
    snprintf(result->last_time, STORED_TIME_SIZE, "%s", last_time);
    return columns_named(row, result->figures, error);
}

bool database_load_result(Database *database, ResultKey key, ResultRow *result, Error *error) {
    return statement_read(database, "load_result", WITH(RESULT_KEY(key), as_integer(result->baseline)), read_result,
                          result, error);
}

bool database_add_contribution(Database *database, ResultKey key, ContributionRow contribution, Error *error) {
    return statement_run(database, "add_contribution",
                         WITH(RESULT_KEY(key), as_real(contribution.profit), as_real(contribution.costs_paid),
                              as_real(contribution.trades), as_real(contribution.exposure)),
                         error);
}

static bool read_contribution(void *contribution, sqlite3_stmt *row, Error *error) {
    (void)error;
    *(ContributionRow *)contribution =
        (ContributionRow){column_real(row, 0), column_real(row, 1), column_real(row, 2), column_real(row, 3)};
    return true;
}

bool database_load_contribution(Database *database, ResultKey key, ContributionRow *contribution, Error *error) {
    *contribution = (ContributionRow){NAN, NAN, NAN, NAN};
    return statement_read(database, "load_contribution", WITH(RESULT_KEY(key)), read_contribution, contribution, error);
}
