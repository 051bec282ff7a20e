#include "storage/verdicts.h"

#include <stdio.h>

#include "storage/connection.h"
#include <string.h>

#define VERDICT_KEY(key) as_integer((key).run_id), as_integer((key).basis), as_integer((key).walk_id)

bool database_add_verdict(Database *database, VerdictKey key, const VerdictRow *verdict, Error *error) {
    return statement_run_named(database, "add_verdict",
                               WITH(VERDICT_KEY(key), as_text(verdict->finding), as_text(verdict->reason)),
                               verdict->evidence, error);
}

static bool read_verdict(void *context, sqlite3_stmt *row, Error *error) {
    VerdictRow *verdict = context;
    const char *finding, *reason;
    TRY(column_text(row, 0, &finding, error) && column_text(row, 1, &reason, error));
    snprintf(verdict->finding, sizeof verdict->finding, "%s", finding);
    snprintf(verdict->reason, verdict->reason_size, "%s", reason);
    return columns_named(row, verdict->evidence, error);
}

bool database_load_verdict(Database *database, VerdictKey key, VerdictRow *verdict, Error *error) {
    return statement_read(database, "load_verdict", WITH(VERDICT_KEY(key)), read_verdict, verdict, error);
}

bool database_add_caveat(Database *database, VerdictKey key, const char *caveat, Error *error) {
    return statement_run(database, "add_caveat", WITH(VERDICT_KEY(key), as_text(caveat)), error);
}

static bool read_caveat(void *texts, sqlite3_stmt *row, Error *error) {
    const char *caveat;
    TRY(column_text(row, 0, &caveat, error));
    buffer_append(texts, caveat, strlen(caveat) + 1);
    return buffer_check(texts, error);
}

bool database_load_caveats(Database *database, VerdictKey key, Buffer *texts, Error *error) {
    return statement_read(database, "load_caveats", WITH(VERDICT_KEY(key)), read_caveat, texts, error);
}
