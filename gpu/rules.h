/* The trading rules that a run is scored and replayed under. */
#pragma once

#include <stdint.h>

#define SECONDS_A_YEAR (365.25 * 86400)

/* In the order of a network's outputs. */
typedef enum { DECISION_HOLD, DECISION_BUY, DECISION_SELL, DECISION_EXIT, DECISION_COUNT } Decision;

/* Only a champion is always in, and only a committee neutral. */
typedef enum {
    POSITIONS_LONG_SHORT,
    POSITIONS_LONG_ONLY,
    POSITIONS_ALWAYS_IN,
    POSITIONS_NEUTRAL,
    POSITIONS_COUNT
} Positions;

extern const char *const DECISION_NAMES[DECISION_COUNT];
extern const char *const POSITIONS_NAMES[POSITIONS_COUNT];

/* What a file's prices are: midway between the bid and the ask, or the bid. */
typedef enum { QUOTES_MID, QUOTES_BID, QUOTES_COUNT } Quotes;
extern const char *const QUOTES_NAMES[QUOTES_COUNT];

typedef struct {
    double fee, slippage;           /* fractions of each fill */
    double carry_long, carry_short; /* yearly rates */
    double point;                   /* the price of one unit of a bar's spread */
    Quotes quotes;
} Costs;

/* The rules of one market. Markets differ only in their costs. */
typedef struct {
    Positions positions;
    double stop_loss, take_profit; /* fractions of the entry price; zero is none */
    Costs costs;
} Rules;

/* A bar's flags: no position may be held in it; or it is its session's last, and its close ends the position. */
enum { SESSION_CLOSED = 1, SESSION_ENDS = 2 };

static inline uint32_t output_count_for(Positions positions) { return positions == POSITIONS_LONG_SHORT ? 4 : 3; }

static inline float lowest_signal(Positions positions) { return positions == POSITIONS_LONG_ONLY ? 0 : -1; }

static inline double target_after(Decision decision, double target, Positions positions) {
    if (decision == DECISION_HOLD) return target;
    if (decision == DECISION_BUY) return 1;
    return decision == DECISION_SELL && positions != POSITIONS_LONG_ONLY ? -1 : 0;
}

/* Times are in microseconds. */
static inline double years_between(int64_t first, int64_t last) {
    return (double)(last - first) / 1e6 / SECONDS_A_YEAR;
}
