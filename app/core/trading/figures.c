#include "app/core/trading/figures.h"

#include <math.h>

const char *const FIGURE_NAMES[FIGURE_COUNT] = {
    [FIGURE_TOTAL_RETURN] = "total_return",
    [FIGURE_SHARPE] = "sharpe",
    [FIGURE_SORTINO] = "sortino",
    [FIGURE_MAX_DRAWDOWN] = "max_drawdown",
    [FIGURE_TRADES] = "trades",
    [FIGURE_LOG_RETURN] = "log_return",
    [FIGURE_CAGR] = "cagr",
    [FIGURE_VOLATILITY] = "volatility",
    [FIGURE_CALMAR] = "calmar",
    [FIGURE_WIN_RATE] = "win_rate",
    [FIGURE_PROFIT_FACTOR] = "profit_factor",
    [FIGURE_EXPOSURE] = "exposure",
    [FIGURE_TURNOVER] = "turnover",
    [FIGURE_COSTS_PAID] = "costs_paid",
    [FIGURE_BARS] = "bars",
};

void activity_add(Activity *activity, const Ledger *ledger) {
    activity->accounts++;
    activity->traded += ledger->traded;
    activity->costs += ledger->costs;
    if (ledger->curve.count > 0) activity->bars += ledger->curve.count - 1;
    for (size_t i = 0; i < ledger->trade_count; i++) {
        const Trade *trade = &ledger->trades[i];
        /* A trade counts for each bar after whose open it is held. */
        bool left_at_open =
            trade->exit_reason == EXIT_SIGNAL || (i + 1 < ledger->trade_count && trade[1].entry_bar == trade->exit_bar);
        activity->bars_held += trade->exit_bar - trade->entry_bar + !left_at_open;
        activity->trades++;
        activity->wins += trade->gain > 0;
        activity->gains += fmax(trade->gain, 0);
        activity->losses -= fmin(trade->gain, 0);
    }
}

static double ratio(double part, double whole) { return whole > 0 ? part / whole : NAN; }

typedef struct {
    double mean, deviation, downside;
} Moments;

static Moments moments_of(const Curve *curve) {
    long double sum = 0, squares = 0, loss_squares = 0;
    double count = curve->count - 1;
    for (uint32_t i = 1; i < curve->count; i++) sum += curve_return(curve, i);
    double mean = (double)sum / count;
    for (uint32_t i = 1; i < curve->count; i++) {
        double change = curve_return(curve, i);
        squares += (change - mean) * (change - mean);
        loss_squares += change < 0 ? change * change : 0;
    }
    return (Moments){mean, sqrt(ratio((double)squares, count - 1)), sqrt((double)loss_squares / count)};
}

static double max_drawdown(const Curve *curve) {
    Equity peak = curve->equity[0];
    double deepest = 0;
    for (uint32_t i = 1; i < curve->count; i++) {
        double share = equity_ratio(curve->equity[i], peak);
        if (share > 1) peak = curve->equity[i];
        deepest = fmax(deepest, 1 - share);
    }
    return deepest;
}

Figures figures_of(const Curve *curve, const Activity *activity) {
    uint32_t last = curve->count - 1;
    double years = years_between(curve->time[0], curve->time[last]), annualiser = sqrt(last / years);
    double log_return = equity_log(curve->equity[last]), cagr = expm1(log_return / years);
    double drawdown = max_drawdown(curve);
    Moments moments = moments_of(curve);
    Figures figures = {{
        [FIGURE_TOTAL_RETURN] = equity_value(curve->equity[last]) - 1,
        [FIGURE_SHARPE] = ratio(annualiser * moments.mean, moments.deviation),
        [FIGURE_SORTINO] = ratio(annualiser * moments.mean, moments.downside),
        [FIGURE_MAX_DRAWDOWN] = drawdown,
        [FIGURE_TRADES] = activity->trades,
        [FIGURE_LOG_RETURN] = log_return,
        [FIGURE_CAGR] = cagr,
        [FIGURE_VOLATILITY] = annualiser * moments.deviation,
        [FIGURE_CALMAR] = ratio(cagr, drawdown),
        [FIGURE_WIN_RATE] = ratio(activity->wins, activity->trades),
        [FIGURE_PROFIT_FACTOR] = ratio(activity->gains, activity->losses),
        [FIGURE_EXPOSURE] = ratio(activity->bars_held, activity->bars),
        [FIGURE_TURNOVER] = activity->traded / activity->accounts / years,
        [FIGURE_COSTS_PAID] = activity->costs / activity->accounts,
        [FIGURE_BARS] = curve->count,
    }};
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        if (!isfinite(figures.of[figure])) figures.of[figure] = NAN;
    return figures;
}
