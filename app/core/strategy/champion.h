/* A strategy with the run that it came from: what is exported, and read back. */
#pragma once

#include "app/core/strategy/strategy.h"
#include "app/workflow/settings/settings.h"
#include "data/base/text.h"

/* The caller destroys its strategy, after a failure too. */
typedef struct {
    int64_t run_id; /* zero where a file does not say */
    char run_name[NAME_SIZE];
    Strategy strategy;
} RunStrategy;

MUST_CHECK bool champion_of_run(const StoredRun *run, RunStrategy *champion, Error *error);
/* Both validate all that they read. */
MUST_CHECK bool champion_parse(const char *text, RunStrategy *champion, Error *error);
MUST_CHECK bool champion_read(const char *path, RunStrategy *champion, Error *error);

void champion_put_json(Json *json, const RunStrategy *champion);
void champion_put_run_id(Json *json, const RunStrategy *champion);

/* Such as "run 3". */
ShortText champion_label(const RunStrategy *champion);
