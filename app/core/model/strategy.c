#include "app/core/model/strategy.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "app/core/model/model.h"
#include "data/base/memory.h"

const char *const MEMBER_KIND_NAMES[MEMBER_KIND_COUNT] = {"network", "hold", "trend", "carry"};

void ensemble_destroy(Ensemble *ensemble) {
    for (uint32_t i = 0; ensemble->members && i < ensemble->count; i++) genome_destroy(&ensemble->members[i].genome);
    memory_free(ensemble->members);
    memory_free(ensemble->gains);
    memory_free(ensemble->old_json);
    buffer_destroy(&ensemble->calm);
    *ensemble = (Ensemble){0};
}

bool ensemble_append(Ensemble *ensemble, const Member *members, uint32_t count, Error *error) {
    TRY(RESERVE(ensemble->members, ensemble->capacity, (size_t)ensemble->count + count, error));
    for (uint32_t i = 0; i < count; i++) {
        Member *copy = &ensemble->members[ensemble->count++];
        *copy = members[i];
        TRY(genome_clone(&copy->genome, &members[i].genome, error));
    }
    return true;
}

bool ensemble_append_gains(Ensemble *ensemble, const double *gains, uint32_t count, Error *error) {
    TRY(RESERVE(ensemble->gains, ensemble->round_capacity, (size_t)ensemble->round_count + count, error));
    for (uint32_t i = 0; i < count; i++) ensemble->gains[ensemble->round_count++] = gains[i];
    return true;
}

bool ensemble_of_one(Ensemble *ensemble, const Genome *genome, Error *error) {
    ensemble_destroy(ensemble);
    return ensemble_append(ensemble, &(Member){.weight = 1, .factor = 1, .genome = *genome}, 1, error);
}

typedef struct {
    uint32_t kind, round, generation, island, place, hedged;
    double weight, factor, held_out_score;
} MemberRecord;

void members_write(const Ensemble *ensemble, Buffer *bytes) {
    BUFFER_PUT(bytes, ensemble->count);
    BUFFER_PUT(bytes, ensemble->round_count);
    for (uint32_t i = 0; i < ensemble->round_count; i++) BUFFER_PUT(bytes, ensemble->gains[i]);
    for (uint32_t i = 0; i < ensemble->count; i++) {
        const Member *member = &ensemble->members[i];
        MemberRecord record = {member->kind,   member->round,  member->generation, member->island,        member->place,
                               member->hedged, member->weight, member->factor,     member->held_out_score};
        BUFFER_PUT(bytes, record);
        genome_write(&member->genome, bytes);
    }
}

bool members_read(Ensemble *ensemble, Shape shape, Cursor *bytes, Error *error) {
    static const double LARGEST = 1e30;
    uint32_t counts[2];
    bool sound = true;
    ensemble_destroy(ensemble);
    CURSOR_GET(bytes, counts);
    for (uint32_t i = 0; sound && i < counts[1]; i++) {
        double gain;
        CURSOR_GET(bytes, gain);
        sound = !bytes->failed && gain >= 0 && gain < LARGEST;
        TRY(ensemble_append_gains(ensemble, &gain, 1, error));
    }
    for (uint32_t i = 0; sound && i < counts[0]; i++) {
        MemberRecord record;
        CURSOR_GET(bytes, record);
        sound = record.kind < MEMBER_KIND_COUNT && record.weight >= 0 && record.weight < LARGEST &&
                fabs(record.factor) < LARGEST;
        TRY(RESERVE(ensemble->members, ensemble->capacity, ensemble->count + 1, error));
        Member *member = &ensemble->members[ensemble->count++];
        *member = (Member){(MemberKind)record.kind, record.round,  record.generation,
                           record.island,           record.place,  record.hedged != 0,
                           record.weight,           record.factor, .held_out_score = record.held_out_score};
        TRY(genome_read(&member->genome, shape, bytes, error));
    }
    return (sound && !bytes->failed) || FAIL(error, "a member or a round's gain is impossible");
}

double weight_of_kind(const Ensemble *ensemble, MemberKind kind) {
    double weight = 0;
    for (uint32_t i = 0; i < ensemble->count; i++)
        if (ensemble->members[i].kind == kind) weight += ensemble->members[i].weight;
    return weight;
}

bool strategy_copy_origin(Strategy *copy, const Strategy *strategy, Error *error) {
    uint32_t count = strategy->symbol_count + strategy->input_count;
    *copy = *strategy;
    copy->symbols = NULL;
    copy->ensemble = (Ensemble){0};
    copy->source.record = (TestRecord){0};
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
    ensemble_destroy(&strategy->ensemble);
    test_record_destroy(&strategy->source.record);
}

bool strategy_is_one_network(const Strategy *strategy) { return !strategy->model->scorer->assemble; }

Shape strategy_shape(const Strategy *strategy) {
    return (Shape){strategy->features.count, strategy->window,
                   strategy->model->output_count(strategy->terms.rules.positions)};
}

uint32_t strategy_first_bar(const Strategy *strategy) {
    uint32_t first = feature_set_warm_up(&strategy->features) + strategy->window - 1;
    if (has_atr_stops(&strategy->terms.rules)) first = MAX(first, WILDER_SPANS * STOP_ATR_SPAN);
    return strategy->model->is_portfolio ? MAX(first, DEVIATION_BARS) : first;
}

uint32_t strategy_bars_read(const Strategy *strategy) {
    bool has_factors = strategy->ensemble.sizing.factors && strategy->symbol_count > 1;
    uint32_t of_risk = RISK_WINDOW + (uint32_t)periods_a_renewal(strategy->period) + DEVIATION_BARS + 2;
    uint32_t bars = MAX(strategy_first_bar(strategy) + 1, has_factors ? of_risk : 0);
    bool has_trend = weight_of_kind(&strategy->ensemble, MEMBER_TREND) > 0;
    for (uint32_t f = 0; has_trend && f < strategy->features.count; f++)
        bars = MAX(bars, strategy->features.features[f].warm_up + 1);
    return bars;
}

bool strategy_formula(Formula *formula, const Strategy *strategy, const Genome *genome, Error *error) {
    return formula_create(formula, genome, &strategy->features, &strategy->scaling, strategy->model->output_names,
                          error);
}

ShortText strategy_label(const Strategy *strategy) {
    ShortText label = {"strategy"};
    if (strategy->source.run_id) snprintf(label.text, sizeof label.text, "run %" PRId64, strategy->source.run_id);
    return label;
}

FeatureRequest strategy_feature_request(const Strategy *strategy, const Markets *markets, Device device) {
    return (FeatureRequest){
        &strategy->features,           markets->bars, markets->count + markets->input_count, strategy->period,
        strategy->model->is_portfolio, device,        .groups = markets->groups.numbers};
}

bool strategy_features(FeatureTables *tables, const Strategy *strategy, const Markets *markets, Device device,
                       Error *error) {
    FeatureRequest request = strategy_feature_request(strategy, markets, device);
    return feature_tables_create(tables, &request, error);
}

bool strategy_decide(Decisions *decisions, const Strategy *strategy, const Markets *markets,
                     const FeatureTables *tables, const RiskHistory *risk, const TradedBars *periods,
                     uint32_t period_count, const double *carried, Hardware hardware, Error *error) {
    FeatureTables part = {0};
    Range *bars;
    for (uint32_t p = 0; p < period_count; p++) decisions[p] = (Decisions){0};
    TRY(ALLOCATE(bars, markets->count, error));
    bool ok = true;
    for (uint32_t p = 0; ok && p < period_count; p++) {
        ok = targets_create(&decisions[p].targets, &periods[p], !strategy->model->is_portfolio, error);
        for (uint32_t m = 0; m < markets->count; m++)
            range_extend(&bars[m], periods[p].ranges[m], strategy->window - 1);
    }
    MarketTargets *last = decisions[period_count - 1].targets.markets;
    for (uint32_t m = 0; ok && carried && m < markets->count; m++) last[m].at_open[0] = carried[m];
    bool scales = !tables->are_scaled && !strategy->model->scorer->uses_device;
    if (ok && scales && (ok = feature_tables_copy(&part, tables, bars, error)))
        scaling_apply(&strategy->scaling, &part);
    ok = ok && strategy->model->decide(decisions, period_count, strategy, markets, scales ? &part : tables, risk,
                                       hardware, error);
    for (uint32_t m = 0; ok && m < markets->count; m++) last[m].at_open[0] = 0;
    feature_tables_destroy(&part);
    memory_free(bars);
    return ok;
}

void decisions_destroy(Decisions *decisions) {
    for (uint32_t m = 0; decisions->decisions && m < decisions->targets.traded->market_count; m++)
        memory_free(decisions->decisions[m]);
    memory_free(decisions->decisions);
    memory_free(decisions->leeways);
    targets_destroy(&decisions->targets);
    *decisions = (Decisions){0};
}

bool strategy_reads_across(const Strategy *strategy) {
    return feature_set_reads_across(&strategy->features) ||
           (strategy->model->is_portfolio && strategy->symbol_count > 1);
}

bool strategy_only_holds(const Strategy *strategy) {
    const Ensemble *ensemble = &strategy->ensemble;
    return weight_of_kind(ensemble, MEMBER_HOLD) > 0 && weight_of_kind(ensemble, MEMBER_NETWORK) +
                                                                weight_of_kind(ensemble, MEMBER_TREND) +
                                                                weight_of_kind(ensemble, MEMBER_CARRY) ==
                                                            0;
}
