/* The figures of an account. One that does not exist is NaN. */
#pragma once

#include "app/core/trading/ledger.h"

typedef enum {
    FIGURE_TOTAL_RETURN,
    FIGURE_SHARPE,
    FIGURE_SORTINO,
    FIGURE_MAX_DRAWDOWN,
    FIGURE_TRADES,
    FIGURE_LOG_RETURN,
    FIGURE_CAGR,
    FIGURE_VOLATILITY,
    FIGURE_CALMAR,
    FIGURE_WIN_RATE,
    FIGURE_PROFIT_FACTOR,
    FIGURE_EXPOSURE,
    FIGURE_TURNOVER,
    FIGURE_COSTS_PAID,
    FIGURE_BARS,
    FIGURE_COUNT
} Figure;

/* The JSON keys and the SQL columns. */
extern const char *const FIGURE_NAMES[FIGURE_COUNT];

typedef struct {
    double of[FIGURE_COUNT];
} Figures;

/* What the accounts behind a curve did. Starts as {0}. */
typedef struct {
    double accounts, bars, bars_held, trades, wins, gains, losses, traded, costs;
} Activity;

void activity_add(Activity *activity, const Ledger *ledger);

/* For a curve of two points or more. */
Figures figures_of(const Curve *curve, const Activity *activity);
