/* The report's accounts: the portfolio's, and then those of the markets that mattered most. */
#pragma once

#include "app/formats/report/report.h"

/* Adds `accounts` and `window` to the open object. */
MUST_CHECK bool accounts_put_members(Json *json, const ReportResults *results, Error *error);
