#include "app/core/strategy/strategy.h"

#include "data/base/memory.h"

bool strategy_copy_origin(Strategy *copy, const Strategy *strategy, Error *error) {
    uint32_t count = strategy->symbol_count + strategy->input_count;
    *copy = *strategy;
    copy->symbols = NULL;
    copy->genome = (Genome){0};
    copy->committee = (Committee){0};
    TRY(cost_table_copy(&copy->terms.by_symbol, &strategy->terms.by_symbol, error) &&
        ALLOCATE(copy->symbols, count, error));
    for (uint32_t i = 0; i < count; i++) TRY(copy->symbols[i] = memory_copy_text(strategy->symbols[i], error));
    return true;
}

void strategy_destroy(Strategy *strategy) {
    for (uint32_t i = 0; strategy->symbols && i < strategy->symbol_count + strategy->input_count; i++)
        memory_free(strategy->symbols[i]);
    memory_free(strategy->symbols);
    strategy->symbols = NULL;
    cost_table_destroy(&strategy->terms.by_symbol);
    genome_destroy(&strategy->genome);
    committee_destroy(&strategy->committee);
}

uint32_t strategy_first_bar(const Strategy *strategy) {
    uint32_t first = feature_set_warm_up(&strategy->features) + strategy->window - 1;
    return strategy->model == MODEL_COMMITTEE ? MAX(first, DEVIATION_BARS) : first;
}

bool strategy_reads_across(const Strategy *strategy) {
    return feature_set_reads_across(&strategy->features) ||
           (strategy->model == MODEL_COMMITTEE && strategy->symbol_count > 1);
}

bool strategy_only_holds(const Strategy *strategy) {
    const Committee *committee = &strategy->committee;
    bool holds = false;
    for (uint32_t i = 0; i < committee->count; i++) {
        if (!(committee->members[i].weight > 0)) continue;
        if (committee->members[i].kind != MEMBER_HOLD) return false;
        holds = true;
    }
    return holds;
}
