/* Results as the commands print them. */
#pragma once

#include "app/cli/commands/commands.h"
#include "app/cli/commands/hints.h"
#include "app/cli/output/json.h"
#include "app/core/trading/replay.h"
#include "data/base/text.h"
#include "storage/runs.h"

/* A figure for a table, and its label there. */
ShortText format_figure(const Figures *figures, Figure figure);
const char *figure_label(Figure figure);

/* Adds the figures, the times and `buy_and_hold` to the open object. */
void summary_put_members(Json *json, const Summary *summary);
/* The same as an object of its own, or null. */
void summary_put_json(Json *json, const char *key, const Summary *summary);

/* What `show` prints, and `train` and `resume` at their end. */
MUST_CHECK bool print_run(Database *database, int64_t run_id, const Settings *settings, Error *error);

/* Adds a run's keys to the open object. */
MUST_CHECK bool run_put_members(Json *json, Database *database, const StoredRun *run, Error *error);
