#include "app/core/committee/signals.h"

#include <string.h>

#include "app/core/network/packing.h"
#include "app/core/portfolio/portfolio.h"
#include "data/base/memory.h"
#include "data/base/parallel.h"
#include "data/periods.h"
#include "gpu/signal_program.h"

typedef struct {
    Genome *genomes;
    WeightedNetwork *networks;
    uint32_t count, *first_step, *inputs;
    SignalStep *steps;
    Packer packer;
} Compilation;

static bool compile(MemberProgram *program, DeviceWork *work, Compilation *parts, uint32_t window, Error *error) {
    Range all = {0, parts->count};
    ProgramSize size;
    TRY(packer_pack(&parts->packer, parts->genomes, parts->count, error));
    size_t steps = most_steps(&parts->packer.networks, all);
    TRY(ALLOCATE(parts->steps, steps, error) && ALLOCATE(parts->inputs, steps, error) &&
        signal_programs_compile(&parts->packer.networks, all, window, parts->inputs, parts->steps, 0, parts->first_step,
                                &size, error));
    for (uint32_t i = 0; i < parts->count; i++) parts->networks[i].first_step = parts->first_step[i];
    *program =
        (MemberProgram){{parts->count, size.input_count, DEVICE_COPY(work, parts->networks, parts->count),
                         DEVICE_COPY(work, parts->steps, steps), DEVICE_COPY(work, parts->inputs, size.input_count)},
                        (size_t)size.plane_count * BLOCK_ROWS * sizeof(float)};
    return true;
}

bool members_compile(MemberProgram *program, DeviceWork *work, const Member *members, const uint32_t *outputs,
                     uint32_t count, uint32_t window, Error *error) {
    Compilation parts = {0};
    uint32_t last = 0;
    bool ok = ALLOCATE(parts.genomes, count, error) && ALLOCATE(parts.networks, count, error) &&
              ALLOCATE(parts.first_step, count, error);
    for (uint32_t i = 0; i < count; i++) last = MAX(last, outputs ? outputs[i] : 1);
    for (uint32_t output = 0; ok && output <= last; output++)
        for (uint32_t i = 0; i < count; i++) {
            if ((outputs ? outputs[i] : members[i].hedged) != output || members[i].factor == 0) continue;
            parts.genomes[parts.count] = members[i].genome;
            parts.networks[parts.count++] = (WeightedNetwork){0, output, members[i].factor};
        }
    ok = ok && compile(program, work, &parts, window, error);
    void *owned[] = {parts.genomes, parts.networks, parts.first_step, parts.inputs, parts.steps};
    for (size_t i = 0; i < COUNT_OF(owned); i++) memory_free(owned[i]);
    packer_destroy(&parts.packer);
    return ok;
}

bool send_scaling(const ScaledInput **sent, DeviceWork *work, const Strategy *strategy, Error *error) {
    uint32_t count = strategy->features.count * strategy->window;
    ScaledInput *inputs;
    TRY(ALLOCATE(inputs, count, error));
    for (uint32_t i = 0, feature; feature = i / strategy->window, i < count; i++)
        inputs[i] = (ScaledInput){feature, i % strategy->window, strategy->scaling.centre[feature],
                                  strategy->scaling.spread[feature]};
    *sent = DEVICE_COPY(work, inputs, count);
    memory_free(inputs);
    return true;
}

typedef struct {
    const Strategy *strategy;
    const Markets *markets;
    const FeatureTables *tables;
    DeviceWork device;
    const RiskHistory *risk;
    RiskHistory own_risk;
    Portfolio portfolio;
    Buffer pieces;
    SignalSeries *series;
    double *signals, *outputs;
} Deciding;

/* Up to the end of the last period that a market has. */
static bool list_bars(Deciding *work, const Decisions *decisions, uint32_t period_count, Error *error) {
    const Markets *markets = work->markets;
    uint32_t first = strategy_first_bar(work->strategy);
    size_t count = 0;
    TRY(ALLOCATE(work->series, markets->count, error));
    for (uint32_t m = 0; m < markets->count; m++) {
        Range traded = {0};
        for (uint32_t p = 0; p < period_count; p++) range_extend(&traded, decisions[p].targets.traded->ranges[m], 0);
        if (traded.count) work->series[m].bars = (Range){first, traded.first + traded.count - first};
        list_pieces(&work->pieces, &markets->bars[m], m, work->series[m].bars, BLOCK_ROWS);
        count += work->series[m].bars.count;
    }
    TRY(ALLOCATE(work->signals, 2 * count, error));
    for (SignalSeries *series = work->series; series < work->series + markets->count; series++) {
        series->plain = series == work->series ? work->signals : series[-1].plain + series[-1].bars.count;
        series->hedged = series->plain + count;
    }
    return buffer_check(&work->pieces, error);
}

static bool find_signals(Deciding *work, Error *error) {
    enum { PIECES_AT_ONCE = 1 << 13, PIECE_VALUES = 2 * BLOCK_ROWS };
    const Strategy *strategy = work->strategy;
    const Piece *pieces = (const Piece *)work->pieces.bytes;
    size_t count = work->pieces.size / sizeof *pieces, room = MIN(count, PIECES_AT_ONCE) * PIECE_VALUES;
    BarSignals step = {
        .markets = work->tables->series, .limit = strategy->scaling.limit, .lowest = strategy->ensemble.lowest_signal};
    MemberProgram program;
    TRY(members_compile(&program, &work->device, strategy->ensemble.members, NULL, strategy->ensemble.count,
                        strategy->window, error) &&
        send_scaling(&step.inputs, &work->device, strategy, error) && ALLOCATE(work->outputs, room, error));
    step.signalling = program.signalling;
    DEVICE_TAKE(&work->device, step.outputs, room);
    for (size_t first = 0, some; some = MIN(count - first, PIECES_AT_ONCE), first < count; first += some) {
        step.pieces = DEVICE_SHARE(&work->device, pieces + first, some);
        device_run(&work->device, SIGNAL_BARS, &step, some, program.scratch_bytes);
        device_read(&work->device, work->outputs, step.outputs, some * PIECE_VALUES * sizeof(double));
        for (size_t i = 0; i < some; i++) {
            Piece piece = pieces[first + i];
            const SignalSeries *series = &work->series[piece.market];
            memcpy(series->plain + (piece.bars.first - series->bars.first), work->outputs + i * PIECE_VALUES,
                   piece.bars.count * sizeof(double));
            memcpy(series->hedged + (piece.bars.first - series->bars.first),
                   work->outputs + i * PIECE_VALUES + BLOCK_ROWS, piece.bars.count * sizeof(double));
        }
    }
    return device_finish(&work->device, error);
}

static bool keep_signals(Targets *targets, const SignalSeries *series, Error *error) {
    for (uint32_t m = 0; m < targets->traded->market_count; m++, series++) {
        Range range = targets->traded->ranges[m];
        TRY(ALLOCATE(targets->markets[m].signals, range.count, error));
        for (uint32_t i = 0, at = range.first - series->bars.first; i < range.count; i++, at++)
            targets->markets[m].signals[i] = series->plain[at] + series->hedged[at];
    }
    return true;
}

/* No part needs another. */
static bool prepare_part(void *context, size_t part, Error *error) {
    Deciding *work = context;
    const Strategy *strategy = work->strategy;
    const Sizing *sizing = &strategy->ensemble.sizing;
    float *const *deviations = work->tables->deviations;
    if (part == 0) return find_signals(work, error);
    if (part == 1)
        return portfolio_create(&work->portfolio,
                                (PortfolioSource){sizing, work->markets, work->series, deviations, work->risk,
                                                  &strategy->ensemble.calm, strategy->period},
                                error);
    return risk_history_create(
        &work->own_risk,
        &(RiskSource){work->markets, deviations, strategy->period, sizing->factors, work->device.device}, error);
}

bool committee_decide(Decisions *decisions, uint32_t period_count, const Strategy *strategy, const Markets *markets,
                      const FeatureTables *tables, const RiskHistory *risk, Hardware hardware, Error *error) {
    Deciding work = {strategy, markets, tables, .device.device = tables->memory.device};
    Targets *periods[PERIOD_COUNT];
    Decisions *latest = &decisions[period_count - 1];
    work.device.device.vectors = hardware.vectors;
    work.risk = risk ? risk : &work.own_risk;
    for (uint32_t p = 0; p < period_count; p++) periods[p] = &decisions[p].targets;
    bool ok = ALLOCATE(latest->leeways, markets->count, error) && list_bars(&work, decisions, period_count, error) &&
              run_in_parallel(prepare_part, &work, risk ? 2 : 3, (double)work.pieces.size / sizeof(Piece) * BLOCK_ROWS,
                              error);
    LastSizes last = {latest->leeways, 0};
    ok = ok && portfolio_size(&work.portfolio, periods, period_count, &last, error);
    latest->decided_at = last.found_at;
    for (uint32_t p = 0; ok && p < period_count; p++) ok = keep_signals(periods[p], work.series, error);
    portfolio_destroy(&work.portfolio);
    risk_history_destroy(&work.own_risk);
    device_release(&work.device);
    buffer_destroy(&work.pieces);
    void *owned[] = {work.series, work.signals, work.outputs};
    for (size_t i = 0; i < COUNT_OF(owned); i++) memory_free(owned[i]);
    return ok;
}
