/* The champion that a command's --db, --run and --strategy name. */
#pragma once

#include "app/core/strategy/champion.h"

/* Which run is meant where --run is not given. */
typedef enum { LATEST_RUN, ONLY_RUN } DefaultRun;

/* Its own rules hold, but for the costs and stops that are given. The caller destroys its strategy, after a failure
 * too. */
MUST_CHECK bool load_champion(const Settings *settings, DefaultRun default_run, RunStrategy *champion, Error *error);

/* The exported strategy that --strategy or --db names; NULL where a run is meant. */
const char *strategy_file(const Settings *settings);
