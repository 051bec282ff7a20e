/* What the report draws of the champion's accounts: equity, drawdown, price and monthly returns. */
#pragma once

#include "app/cli/output/json.h"
#include "app/workflow/training/stored_markets.h"

/* Writes the portfolio, if there is one, and then each market. Each has `market` and `periods`, and a period has
 * `rows` of [time, log equity, drawdown, position, buy-and-hold's log equity and drawdown, close], its count of `bars`,
 * and `months` of [year * 12 + month, log return]. Ruin's logarithm is null. */
MUST_CHECK bool accounts_put_json(Json *json, const char *key, Database *database, int64_t champion_id,
                                  const StoredMarkets *stored, const Rules *rules, Error *error);

/* The joined test periods of a walk forward, as rows of [time, log equity, drawdown, position]. */
MUST_CHECK bool walk_curve_put_json(Json *json, const char *key, Database *database, int64_t walk_id, Error *error);
