/* The settings that a strategy carries, set against those that a command was given. */
#pragma once

#include "app/core/strategy/strategy.h"
#include "app/workflow/task.h"

/* Whether the task is `backtest` or `predict`, and not `export`. */
bool reads_prices(const Task *task);

/* Given terms replace the strategy's. Its clock, resampling, cost columns and inputs become the task's settings where
 * none is given. It says what it applied, and warns of a setting that contradicts the strategy. */
MUST_CHECK bool apply_carried_settings(Task *task, RunStrategy *source, Error *error);

/* A run of the first release carries none of those, and a job may rely on that. So this only names what differs. */
void warn_of_released_reading(Task *task, int64_t run_id, const Settings *trained);
