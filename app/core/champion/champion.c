/* The champion: the one best network, which buys, sells or holds each market with an account of its own. */
#include "app/core/champion/fitness.h"
#include "app/core/network/packing.h"
#include "data/base/memory.h"
#include "gpu/one_network.h"

extern const Scorer ACCOUNT_SCORER;
extern const char CHAMPION_STEP[];

#define NO_SIZES "it trades all of each market's equity; add `model=committee`"
#define NO_FACTORS "its outputs are decisions, and no products of factors"

static const ModelSetting SETTINGS_OF_A_CHAMPION[] = {{"risk", .refusal = NO_SIZES},
                                                      {"max-leverage", .refusal = NO_SIZES},
                                                      {"buffer", .refusal = NO_SIZES},
                                                      {"max-position", .refusal = NO_SIZES},
                                                      {"hedge", .refusal = NO_SIZES},
                                                      {"factors", .refusal = NO_SIZES},
                                                      {"round-length", .refusal = "it is one network, from one search"},
                                                      {"factor-rate", .refusal = NO_FACTORS},
                                                      {"gate-rate", .refusal = NO_FACTORS},
                                                      {0}};

typedef struct {
    Decisions *decisions;
    const Markets *markets;
    const FeatureTables *tables;
    PackedNetwork network;
    Positions positions;
    Vectors vectors;
} Deciding;

static bool decide_market(void *context, size_t market, Error *error) {
    const Deciding *work = context;
    const FeatureTable *table = &work->tables->tables[market];
    Range range = work->decisions->targets.traded->ranges[market];
    double *at_open = work->decisions->targets.markets[market].at_open;
    TRY(ALLOCATE(work->decisions->decisions[market], range.count, error));
    if (range.count == 0) return true;
    uint8_t *decisions = work->decisions->decisions[market];
    FeatureBars input = {table->values, table->bars.count, {range.first - table->bars.first, range.count}};
    TRY(network_decisions(work->vectors, work->network, output_count_for(work->positions), input, decisions, error));
    for (uint32_t i = 0; i < range.count; i++) {
        if (!bars_in_universe(&work->markets->bars[market], range.first + i)) decisions[i] = DECISION_EXIT;
        at_open[i + 1] = target_after(decisions[i], at_open[i], work->positions);
    }
    return true;
}

static bool decide(Decisions *decisions, uint32_t period_count, const Strategy *strategy, const Markets *markets,
                   const FeatureTables *tables, const RiskHistory *risk, Hardware hardware, Error *error) {
    (void)risk;
    Packer packer = {0};
    bool ok = packer_pack(&packer, &strategy->ensemble.members->genome, 1, error);
    for (Decisions *period = decisions; ok && period < decisions + period_count; period++) {
        Deciding work = {
            period,          markets, tables, network_at(&packer.networks, 0), strategy->terms.rules.positions,
            hardware.vectors};
        ok = ALLOCATE(period->decisions, markets->count, error) &&
             run_in_parallel(decide_market, &work, markets->count, period->targets.traded->bar_count, error);
    }
    packer_destroy(&packer);
    return ok;
}

static void describe(Buffer *line, const SearchSettings *settings, const Strategy *strategy, const Leader *best) {
    (void)strategy;
    if (best)
        buffer_printf(line, "Champion: generation %u, island %u; %s fitness %s in training and %s in validation",
                      best->generation, best->island, MEASURE_NAMES[settings->fitness.measure],
                      format_score(best->fitness).text, format_score(best->validation_fitness).text);
}

static void review(Buffer *warnings, const Trial *trial, const TrialResults *results) {
    const Replay *replay = &results->periods[PERIOD_TRAIN].own;
    uint32_t traded = 0, held = 0;
    for (uint32_t m = 0; m < replay->markets->count; m++) {
        const Figures *figures = &replay->parts[m].figures;
        traded += trial->ranges[PERIOD_TRAIN][m].count > 0;
        held += figures->of[FIGURE_TRADES] <= 2 && figures->of[FIGURE_EXPOSURE] > 0.8;
    }
    if (traded > 0 && 5 * held >= 4 * traded)
        buffer_printf(warnings,
                      "the champion merely holds: in training it opened a position%s and kept it; "
                      "`min-trades` counts all markets together, so raise it to ask for more%c",
                      traded > 1 ? " in nearly every market" : "", 0);
}

const Model CHAMPION = {
    .name = "champion",
    .settings = SETTINGS_OF_A_CHAMPION,
    .refused_positions[POSITIONS_NEUTRAL] = "its markets have separate accounts, so that needs `model=committee`",
    .gives_decisions = true,
    .output_names = DECISION_NAMES,
    .output_count = output_count_for,
    .scorer = &ACCOUNT_SCORER,
    .decide = decide,
    .exported_step = CHAMPION_STEP,
    .describe = describe,
    .review = review,
    .advice = "With several markets, `model=committee` trades them as one portfolio, and finds weaker edges",
};
