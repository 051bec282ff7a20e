/* Checks a champion's float32 account, which chose it, against the exact replay, which is reported. */
#pragma once

#include "app/workflow/task.h"
#include "app/workflow/training/finish.h"

/* Scores the champion of a run that was prepared alone, in each period and market. The caller frees `scores`, which is
 * [PERIOD_COUNT][markets], after a failure too. */
MUST_CHECK bool score_champion(const Run *run, Search *search, Score **scores, Error *error);

void warn_of_disagreement(Task *task, const Run *run, const Score *scores, const RunResults *results);
