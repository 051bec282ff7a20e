/* The report's trades. */
#pragma once

#include "app/formats/report/report.h"

/* Of very many, it lists the best, the worst and the latest. */
MUST_CHECK bool trades_put_json(Json *json, const char *key, const ReportResults *results, Error *error);
