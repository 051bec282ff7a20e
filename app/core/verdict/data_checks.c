#include "app/core/verdict/data_checks.h"

#include <stdio.h>

#include "app/core/verdict/flaws.h"
#include "data/base/memory.h"

static void warn_of(DataWarnings *warnings, Flaw flaw, const MarketFlaws *flaws, const Bars *markets, uint32_t count) {
    char cause[DATA_WARNING_SIZE - 200], others[64] = "";
    uint32_t found = 0;
    for (uint32_t m = 0; m < count; m++)
        if (flaws[m].of[flaw].found && found++ == 0)
            flaw_describe(flaw, &flaws[m].of[flaw], &markets[m], cause, sizeof cause);
    if (found == 0) return;
    if (found > 1) snprintf(others, sizeof others, " (and likewise in %u more market%s)", found - 1, found > 2 ? "s" : "");
    snprintf(warnings->texts[warnings->count++], DATA_WARNING_SIZE, "%s%s. %s", cause, others, FLAW_CURES[flaw]);
}

bool data_warnings_find(DataWarnings *warnings, const Bars *markets, uint32_t market_count, const FeatureSet *features,
                        Error *error) {
    MarketFlaws *flaws;
    warnings->count = 0;
    TRY(ALLOCATE(flaws, market_count, error));
    bool ok = flaws_find(flaws, markets, market_count, features, error);
    for (Flaw flaw = 0; ok && flaw < FLAW_COUNT; flaw++) warn_of(warnings, flaw, flaws, markets, market_count);
    memory_free(flaws);
    return ok;
}
