#include "app/core/verdict/cost_columns.h"

#include "app/core/verdict/artefacts.h"
#include "app/core/verdict/what_if.h"
#include "data/base/memory.h"

const double *known_spread(const Bars *bars) {
    if (bars->spread) return bars->spread;
    const ExtraColumn *extra = bars_find_extra(bars, "spread");
    for (uint32_t bar = 0; extra && bar < bars->count; bar++)
        if (extra->values[bar] < 0) return NULL;
    return extra ? extra->values : NULL;
}

/* Whole numbers count ticks, as MetaTrader's do. */
static double point_of(const Bars *bars, const double *spread) {
    for (uint32_t bar = 0; bar < bars->count; bar++)
        if (spread[bar] != rint(spread[bar])) return 1;
    return fmin(price_tick(bars, (Range){0, bars->count}), 1);
}

static bool charge_funding(ChargedMarkets *charged, uint32_t market, Error *error) {
    Bars *bars = &charged->bars[market];
    const ExtraColumn *extra = bars_find_extra(bars, "funding");
    if (!extra) extra = bars_find_extra(bars, "funding_rate");
    if (bars->funding || !extra) return true;
    TRY(ALLOCATE(charged->funding[market], bars->count, error));
    bars->funding = charged->funding[market];
    for (uint32_t bar = 0; bar < bars->count; bar++)
        bars->funding[bar] = extra->carried && extra->carried[bar] ? 0 : extra->values[bar];
    charged->has_funding = true;
    return true;
}

bool charged_markets_create(ChargedMarkets *charged, const Markets *markets, Error *error) {
    *charged = (ChargedMarkets){0};
    TRY(markets_with_own_rules(&charged->markets, markets, error));
    TRY(ALLOCATE(charged->bars, markets->count, error) && ALLOCATE(charged->funding, markets->count, error));
    charged->markets.bars = charged->bars;
    charged->markets.input_count = 0;
    for (uint32_t m = 0; m < markets->count; m++) {
        Bars *bars = &charged->bars[m];
        Costs *costs = &charged->markets.rules[m].costs;
        *bars = markets->bars[m];
        TRY(charge_funding(charged, m, error));
        const double *spread = known_spread(bars);
        if (!spread || bars->spread) continue;
        bars->spread = (double *)spread;
        if (costs->point == 0 || costs->point == 1) costs->point = point_of(bars, spread);
        charged->has_spread = true;
    }
    return true;
}

void charged_markets_destroy(ChargedMarkets *charged) {
    for (uint32_t m = 0; charged->funding && m < charged->markets.count; m++) memory_free(charged->funding[m]);
    memory_free(charged->funding);
    memory_free(charged->bars);
    memory_free(charged->markets.rules);
    *charged = (ChargedMarkets){0};
}
