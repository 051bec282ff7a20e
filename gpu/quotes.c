#include "gpu/quotes.h"

static const double LEAST_PRICE = 1e-18, GREATEST_PRICE = 1e18;
static const float OUT_OF_REACH = 1e20F;

static SidedRate sided(double when_long, double when_short) {
    return (SidedRate){.odd = (float)((when_long - when_short) / 2), .even = (float)((when_long + when_short) / 2)};
}

Terms terms_for(const Rules *rules) {
    double fee = rules->costs.fee, slippage = rules->costs.slippage;
    return (Terms){
        .entry = sided((1 - slippage) / ((1 + slippage) * (1 + fee)) - 1, 1 / (1 + fee) - 1),
        .exit = sided((1 - slippage) * (1 - fee) - 1, 1 - (1 + slippage) * (1 + fee)),
        .carry = sided(rules->costs.carry_long, rules->costs.carry_short),
        .slippage = (float)slippage,
        .stop_loss = rules->stop_loss > 0 ? (float)rules->stop_loss : OUT_OF_REACH,
        .take_profit = rules->take_profit > 0 ? (float)rules->take_profit : OUT_OF_REACH,
        .sell_target = (float)target_after(DECISION_SELL, 0, rules->positions),
        .extended = rules->stop_loss > 0 || rules->take_profit > 0 || rules->costs.carry_long != 0 ||
                    rules->costs.carry_short != 0,
    };
}

bool quotes_check(const History *history, Error *error) {
    for (uint32_t bar = 0; bar < history->bar_count; bar++)
        if (!(history->low[bar] >= LEAST_PRICE && history->high[bar] <= GREATEST_PRICE))
            return FAIL(error, "bar %u runs from %g to %g, but prices must lie between %g and %g; change their unit",
                        bar + 1, history->low[bar], history->high[bar], LEAST_PRICE, GREATEST_PRICE);
    return true;
}

void quotes_fill(const History *history, const Rules *rules, Range bars, Quote *quotes, Extremes *extremes) {
    for (uint32_t i = 0; i < bars.count; i++) {
        uint32_t bar = bars.first + i;
        double years = bar ? years_between(history->time[bar - 1], history->time[bar]) : 0;
        float open = (float)history->open[bar];
        quotes[i] = (Quote){
            .open = open,
            .close = (float)history->close[bar],
            .inverse_sale = (float)(1 / (open * (1 - rules->costs.slippage))),
            .carry_basis = (float)(years * history->close[bar]),
        };
        if (extremes) extremes[i] = (Extremes){.high = (float)history->high[bar], .low = (float)history->low[bar]};
    }
}
