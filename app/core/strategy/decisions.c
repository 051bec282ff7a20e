#include "app/core/strategy/decisions.h"

#include "app/core/strategy/committee_targets.h"
#include "data/base/memory.h"
#include "data/base/parallel.h"
#include "gpu/one_network.h"

bool strategy_features(FeatureTables *tables, const Strategy *strategy, const Markets *markets, Error *error) {
    FeatureRequest request = {&strategy->features, markets->bars, markets->count + markets->input_count,
                              strategy->period, strategy->model == MODEL_COMMITTEE};
    return feature_tables_create(tables, &request, error);
}

typedef struct {
    Decisions *decisions;
    const FeatureTables *tables;
    PackedNetwork network;
    Positions positions;
    Vectors vectors;
} ChampionTask;

static bool decide_market(void *context, size_t market, Error *error) {
    const ChampionTask *task = context;
    const FeatureTable *table = &task->tables->tables[market];
    Range range = task->decisions->targets.traded->ranges[market];
    double *at_open = task->decisions->targets.markets[market].at_open;
    TRY(ALLOCATE(task->decisions->decisions[market], range.count, error));
    if (range.count == 0) return true;
    uint8_t *decisions = task->decisions->decisions[market];
    FeatureBars input = {table->values, table->bars.count, {range.first - table->bars.first, range.count}};
    TRY(network_decisions(task->vectors, task->network, output_count_for(task->positions), input, decisions, error));
    for (uint32_t i = 0; i < range.count; i++) at_open[i + 1] = target_after(decisions[i], at_open[i], task->positions);
    return true;
}

static bool decide_as_champion(Decisions *decisions, const Strategy *strategy, const FeatureTables *tables,
                               uint32_t period_count, Vectors vectors, Error *error) {
    Packer packer = {0};
    bool ok = packer_pack(&packer, &strategy->genome, 1, error);
    for (Decisions *period = decisions; ok && period < decisions + period_count; period++) {
        ChampionTask task = {period, tables, network_at(&packer.networks, 0), strategy->terms.rules.positions, vectors};
        ok = ALLOCATE(period->decisions, tables->count, error) &&
             run_in_parallel(decide_market, &task, tables->count, period->targets.traded->bar_count, error);
    }
    packer_destroy(&packer);
    return ok;
}

bool strategy_decide(Decisions *decisions, const Strategy *strategy, const Markets *markets,
                     const FeatureTables *tables, const TradedBars *periods, uint32_t period_count, Vectors vectors,
                     Error *error) {
    bool is_champion = strategy->model == MODEL_CHAMPION;
    for (uint32_t p = 0; p < period_count; p++) decisions[p] = (Decisions){0};
    for (uint32_t p = 0; p < period_count; p++)
        TRY(targets_create(&decisions[p].targets, &periods[p], is_champion, error));
    return is_champion ? decide_as_champion(decisions, strategy, tables, period_count, vectors, error)
                       : decide_as_committee(decisions, strategy, markets, tables, period_count, vectors, error);
}

void decisions_destroy(Decisions *decisions) {
    for (uint32_t m = 0; decisions->decisions && m < decisions->targets.traded->market_count; m++)
        memory_free(decisions->decisions[m]);
    memory_free(decisions->decisions);
    memory_free(decisions->usual_sizes);
    targets_destroy(&decisions->targets);
    *decisions = (Decisions){0};
}
