/* The trading rules in double precision. Every reported figure comes from here. */
#pragma once

#include <stddef.h>

#include "app/core/trading/curve.h"
#include "data/bars.h"
#include "data/base/range.h"
#include "gpu/rules.h"

typedef enum { EXIT_SIGNAL, EXIT_STOP_LOSS, EXIT_TAKE_PROFIT, EXIT_END, EXIT_RUIN, EXIT_REASON_COUNT } ExitReason;

extern const char *const EXIT_REASON_NAMES[EXIT_REASON_COUNT];

/* A round trip. Its prices are the fills, slippage included. */
typedef struct {
    double position; /* negative when short */
    uint32_t entry_bar, exit_bar;
    double entry_price, exit_price;
    double gain; /* of the account, after costs */
    ExitReason exit_reason;
} Trade;

static inline const char *trade_side(const Trade *trade) { return trade->position > 0 ? "long" : "short"; }

typedef struct {
    Curve curve;
    Trade *trades;
    size_t trade_count, trade_capacity;
    double traded; /* the sum of each fill's value over the equity before it */
    double costs;  /* fees, slippage and carry, in units of the starting capital */
} Ledger;

/* Trades `range`, starting flat; targets[i] is decided at the close of its bar i. The caller destroys `ledger`,
 * after a failure too. */
MUST_CHECK bool ledger_run(Ledger *ledger, const Bars *bars, Range range, const double *targets, const Rules *rules,
                           Error *error);

/* Rising times at which an account starts flat again, with the equity that it has. */
typedef struct {
    uint32_t count;
    const int64_t *times;
} Restarts;

/* ledger_run, with each stretch between restarts traded as a period of its own. */
MUST_CHECK bool ledger_run_in_pieces(Ledger *ledger, const Bars *bars, Range range, const double *targets,
                                     const Rules *rules, Restarts restarts, Error *error);
void ledger_destroy(Ledger *ledger);

/* What one entry and its exit cost, as a fraction of the position. */
static inline double round_trip_cost(const Rules *rules) { return 2 * (rules->costs.fee + rules->costs.slippage); }
