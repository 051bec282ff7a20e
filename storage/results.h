/* What a network did in one period of one market. A number that is not finite is stored as NULL. */
#pragma once

#include "storage/database.h"

enum { STORED_PORTFOLIO = -1, STORED_TIME_SIZE = 32 };

typedef struct {
    int64_t network_id;
    int32_t market; /* its place in the run, or STORED_PORTFOLIO */
    uint32_t period;
} ResultKey;

typedef struct {
    uint32_t baseline; /* from 1; zero for the network's own result */
    char first_time[STORED_TIME_SIZE], last_time[STORED_TIME_SIZE];
    NamedFigures figures;
} ResultRow;

MUST_CHECK bool database_add_result(Database *database, ResultKey key, const ResultRow *result, Error *error);
/* Leaves the times and figures alone where there is no such result. */
MUST_CHECK bool database_load_result(Database *database, ResultKey key, ResultRow *result, Error *error);

/* One market's part in a portfolio's result. Money is in shares of the portfolio's starting capital. */
typedef struct {
    double profit, costs_paid, trades;
    double exposure; /* the mean size of its position, as a share of the portfolio */
} ContributionRow;

MUST_CHECK bool database_add_contribution(Database *database, ResultKey key, ContributionRow contribution,
                                          Error *error);
/* All is NaN where the market had no bars in the period, the run has one market, or it dates from format 1. */
MUST_CHECK bool database_load_contribution(Database *database, ResultKey key, ContributionRow *contribution,
                                           Error *error);
