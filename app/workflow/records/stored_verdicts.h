/* Verdicts in the database. One is stored as it was given, and later looks do not change it. */
#pragma once

#include "app/core/verdict/verdict.h"
#include "storage/verdicts.h"

/* Inside a transaction. Replaces the verdict with that key. A run's own has the key {run_id, BASIS_TEST}. */
MUST_CHECK bool verdict_save(Database *database, VerdictKey key, const Verdict *verdict, Error *error);

/* Where there is none it gives `untested`, with an empty reason. */
MUST_CHECK bool verdict_load(Database *database, VerdictKey key, Verdict *verdict, Error *error);

/* A run's own verdict. One that has not finished is `untested`, and the reason says so. */
MUST_CHECK bool verdict_of_run(Database *database, int64_t run_id, Verdict *verdict, Error *error);
