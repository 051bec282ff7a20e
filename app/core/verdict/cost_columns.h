/* A spread or a funding rate that is in the file, and was not charged. */
#pragma once

#include "app/core/trading/markets.h"

/* The market's spread in the file's own unit, whether it is charged or only an extra column; NULL if it has none. */
const double *known_spread(const Bars *bars);

/* Markets that pay those columns too. It shares the prices with the markets that it was made from. */
typedef struct {
    Markets markets;
    Bars *bars;
    double **funding;             /* [markets], where it is new */
    bool has_spread, has_funding; /* that had not been charged */
} ChargedMarkets;

/* The caller destroys `charged`, after a failure too. */
MUST_CHECK bool charged_markets_create(ChargedMarkets *charged, const Markets *markets, Error *error);
void charged_markets_destroy(ChargedMarkets *charged);
