/* The trades that the report lists. */
#pragma once

#include "app/cli/output/json.h"
#include "storage/database.h"

/* Writes their `count`, and `rows` of [market, period, side, entry time and price, exit time and price, return, exit
 * reason]. Of very many trades, the rows are the best, the worst and the latest. */
MUST_CHECK bool trades_put_json(Json *json, const char *key, Database *database, int64_t champion_id,
                                uint32_t market_count, Error *error);
