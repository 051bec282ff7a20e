/* The report: a run's data as JSON, inside one page that draws it. page/ has the page. */
#pragma once

#include "app/cli/output/json.h"
#include "storage/runs.h"

/* Adds what the page draws to the open object, in a size that hardly grows with the bars. */
MUST_CHECK bool report_put_members(Json *json, Database *database, const StoredRun *run, Error *error);

/* Appends the page, around the JSON. */
MUST_CHECK bool report_write_page(const char *data, Buffer *page, Error *error);
