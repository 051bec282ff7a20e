#include "app/core/trading/ledger.h"

#include <math.h>

#include "data/base/memory.h"

const char *const EXIT_REASON_NAMES[EXIT_REASON_COUNT] = {"signal", "stop_loss", "take_profit", "end", "ruin"};

/* Money is in units of 2^exponent, chosen anew at each entry. Scaling by a power of two changes no rounding. */
typedef struct {
    const Rules *rules;
    Ledger *ledger;
    double cash, units, stake;
    int64_t exponent;
    Trade trade; /* the open one; its position is zero when flat */
} Account;

static double side_of(const Account *account) { return account->trade.position > 0 ? 1 : -1; }
static bool is_open(const Account *account) { return account->trade.position != 0; }
static double worth_at(const Account *account, double price) { return account->cash + account->units * price; }

static void count_cost(Account *account, double cost) {
    if (cost != 0) account->ledger->costs += equity_value((Equity){cost, account->exponent});
}

/* Counts a fill of the open position, and returns its fee. */
static double count_fill(Account *account, double price, double fill, double worth) {
    double size = fabs(account->units), fee = account->rules->costs.fee * size * fill;
    count_cost(account, fee + size * fabs(fill - price));
    account->ledger->traded += size * fill / (worth > 0 ? worth : account->stake);
    return fee;
}

/* A position of 1 spends all equity on the units and their fee. */
static void enter(Account *account, double position, uint32_t bar, double price) {
    Equity equity = equity_of(account->cash, account->exponent);
    account->cash = account->stake = equity.mantissa;
    account->exponent = equity.exponent;
    account->trade = (Trade){.position = position, .entry_bar = bar};
    double fill = account->trade.entry_price = price * (1 + side_of(account) * account->rules->costs.slippage);
    account->units = position * account->cash / (1 + fabs(position) * account->rules->costs.fee) / fill;
    account->cash -= account->units * fill + count_fill(account, price, fill, account->stake);
}

static bool leave(Account *account, uint32_t bar, double price, ExitReason reason, Error *error) {
    Ledger *ledger = account->ledger;
    Trade *trade = &account->trade;
    TRY(RESERVE(ledger->trades, ledger->trade_capacity, ledger->trade_count + 1, error));
    double fill = price * (1 - side_of(account) * account->rules->costs.slippage), worth = worth_at(account, fill);
    account->cash = fmax(worth - count_fill(account, price, fill, worth), 0);
    account->units = 0;
    trade->exit_bar = bar;
    trade->exit_price = fill;
    trade->gain = account->cash / account->stake - 1;
    trade->exit_reason = account->cash > 0 ? reason : EXIT_RUIN;
    ledger->trades[ledger->trade_count++] = *trade;
    trade->position = 0;
    return true;
}

/* The open comes first, since a gap fills there. Inside the bar, the loss is taken to come before the profit. */
static bool apply_stops(Account *account, const Bars *bars, uint32_t bar, Error *error) {
    const Rules *rules = account->rules;
    double side = side_of(account), open = bars->open[bar];
    double loss = account->trade.entry_price * (1 - side * rules->stop_loss);
    double profit = account->trade.entry_price * (1 + side * rules->take_profit);
    double worst = side > 0 ? bars->low[bar] : bars->high[bar], best = side > 0 ? bars->high[bar] : bars->low[bar];
    bool has_loss = rules->stop_loss > 0, has_profit = rules->take_profit > 0;
    if (has_loss && side * open <= side * loss) return leave(account, bar, open, EXIT_STOP_LOSS, error);
    if (has_profit && side * open >= side * profit) return leave(account, bar, open, EXIT_TAKE_PROFIT, error);
    if (has_loss && side * worst <= side * loss) return leave(account, bar, loss, EXIT_STOP_LOSS, error);
    if (has_profit && side * best >= side * profit) return leave(account, bar, profit, EXIT_TAKE_PROFIT, error);
    return true;
}

static void pay_carry(Account *account, const Bars *bars, uint32_t bar) {
    double rate = side_of(account) > 0 ? account->rules->costs.carry_long : account->rules->costs.carry_short;
    double carry = rate * years_between(bars->time[bar - 1], bars->time[bar]) * fabs(account->units) * bars->close[bar];
    account->cash -= carry;
    count_cost(account, carry);
}

static bool change_target(Account *account, double target, uint32_t bar, double open, Error *error) {
    if (is_open(account)) TRY(leave(account, bar, open, EXIT_SIGNAL, error));
    if (target != 0 && account->cash > 0) enter(account, target, bar, open);
    return true;
}

/* Trades the bars of `range` from its bar `first` up to its bar `end`, starting and ending flat. */
static bool trade_piece(Account *account, const Bars *bars, Range range, const double *targets, uint32_t first,
                        uint32_t end, Error *error) {
    Curve *curve = &account->ledger->curve;
    for (uint32_t i = first; i < end; i++) {
        uint32_t bar = range.first + i;
        double close = bars->close[bar];
        double target = i > first ? targets[i - 1] : 0, earlier = i > first + 1 ? targets[i - 2] : 0;
        if (target != earlier) TRY(change_target(account, target, bar, bars->open[bar], error));
        if (is_open(account)) TRY(apply_stops(account, bars, bar, error));
        if (is_open(account)) pay_carry(account, bars, bar);
        curve->position[i] = account->trade.position;
        if (is_open(account) && (i + 1 == end || worth_at(account, close) <= 0))
            TRY(leave(account, bar, close, EXIT_END, error));
        curve->time[i] = bars->time[bar];
        curve->equity[i] = equity_of(worth_at(account, close), account->exponent);
    }
    return true;
}

bool ledger_run_in_pieces(Ledger *ledger, const Bars *bars, Range range, const double *targets, const Rules *rules,
                          Restarts restarts, Error *error) {
    *ledger = (Ledger){0};
    TRY(curve_create(&ledger->curve, range.count, error));
    Account account = {.rules = rules, .ledger = ledger, .cash = 1};
    uint32_t first = 0;
    for (uint32_t i = 0; i < restarts.count; i++) {
        uint32_t restart = bars_first_from(bars, restarts.times[i]);
        uint32_t end = MIN(MAX(restart, range.first) - range.first, range.count);
        TRY(trade_piece(&account, bars, range, targets, first, end, error));
        first = end;
    }
    return trade_piece(&account, bars, range, targets, first, range.count, error);
}

bool ledger_run(Ledger *ledger, const Bars *bars, Range range, const double *targets, const Rules *rules,
                Error *error) {
    return ledger_run_in_pieces(ledger, bars, range, targets, rules, (Restarts){0, NULL}, error);
}

void ledger_destroy(Ledger *ledger) {
    curve_destroy(&ledger->curve);
    memory_free(ledger->trades);
    *ledger = (Ledger){0};
}
