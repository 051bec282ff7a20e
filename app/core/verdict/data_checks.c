#include "app/core/verdict/data_checks.h"

#include <stdio.h>

#include "app/core/verdict/defects.h"
#include "data/base/memory.h"

static void warn_of(DataWarnings *warnings, Defect defect, const MarketDefects *defects, const Bars *markets,
                    uint32_t count) {
    char cause[DATA_WARNING_SIZE - 200], others[64] = "";
    uint32_t found = 0;
    for (uint32_t m = 0; m < count; m++)
        if (defects[m].of[defect].found && found++ == 0)
            defect_describe(defect, &defects[m].of[defect], &markets[m], cause, sizeof cause);
    if (found == 0) return;
    if (found > 1)
        snprintf(others, sizeof others, " (and likewise in %u more market%s)", found - 1, found > 2 ? "s" : "");
    snprintf(warnings->texts[warnings->count++], DATA_WARNING_SIZE, "%s%s. %s", cause, others, DEFECT_CURES[defect]);
}

bool data_warnings_find(DataWarnings *warnings, const Bars *markets, uint32_t market_count, const FeatureSet *features,
                        Error *error) {
    MarketDefects *defects;
    warnings->count = 0;
    TRY(ALLOCATE(defects, market_count, error));
    bool ok = defects_find(defects, markets, market_count, features, error);
    for (Defect defect = 0; ok && defect < DEFECT_COUNT; defect++)
        warn_of(warnings, defect, defects, markets, market_count);
    memory_free(defects);
    return ok;
}
