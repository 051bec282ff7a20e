/* What has been concluded about a run, from the database. */
#pragma once

#include "app/core/verdict/conclusions.h"
#include "storage/database.h"

/* The caller destroys `conclusions`, after a failure too. */
MUST_CHECK bool conclusions_load(Database *database, int64_t run_id, Conclusions *conclusions, Error *error);
