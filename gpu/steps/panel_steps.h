/* The steps that fill a panel, and that run networks on it or on bars. */
#pragma once

#include "gpu/steps/tasks.h"

/* A block's rows of each plane, in a task's scratch. On a GPU it points to the thread's own row. */
typedef float *Planes;

#ifdef __CUDACC__
enum { WIDTH = 1 };
#define OWN_ROW (threadIdx.x % BLOCK_ROWS)
#define FOR_OWN_ROWS(i) for (int i = 0; i < 1; i++)
#else
enum { WIDTH = BLOCK_ROWS / LANES, OWN_ROW = 0 };
#define FOR_OWN_ROWS(i) FOR_EACH_ALIKE(i, 0, BLOCK_ROWS)
#endif

LANE_FUNCTION void load_plane(Planes planes, uint32_t plane, Real *values) {
    UNROLLED for (size_t k = 0; k < WIDTH; k++) values[k] = load(planes + (size_t)plane * BLOCK_ROWS + k * LANES);
}
LANE_FUNCTION void store_plane(Planes planes, uint32_t plane, const Real *values) {
    UNROLLED for (size_t k = 0; k < WIDTH; k++) store(planes + (size_t)plane * BLOCK_ROWS + k * LANES, values[k]);
}
LANE_FUNCTION void load_input(Planes planes, uint32_t plane, Real *values) { load_plane(planes, plane, values); }
LANE_FUNCTION SignalStep load_step(const SignalStep *step) { return *step; }

#include "gpu/steps/signal_steps.h"

STEP_FUNCTION void fill_panel(const Filling *a, size_t quad, char *memory) {
    const PanelBlock *block = &a->panel.blocks[a->block_of_quad[quad]];
    const uint32_t first = block->first_slot + ((uint32_t)quad - block->first_quad) * QUAD_SLOTS,
                   end = MIN(first + QUAD_SLOTS, block[1].first_slot);
    (void)memory;
    for (size_t input = 0; input < a->panel.input_count; input++) {
        const ScaledInput scaled = a->inputs[input];
        const double steps = scaled.spread > 0 ? INPUT_STEPS / scaled.spread : 0;
        uint32_t words[WIDTH * LANES] = {0};
        for (uint32_t slot = first; slot < end; slot++) {
            const MarketSeries *market = &a->markets[a->market_of_slot[slot]];
            const float *values = market->table + (size_t)scaled.feature * market->count;
            const uint32_t *bars = a->bars + (size_t)slot * BLOCK_ROWS + OWN_ROW;
            float own[WIDTH * LANES];
            if (WIDTH * LANES > 1 && bars[WIDTH * LANES - 1] - bars[0] == WIDTH * LANES - 1)
                memcpy(own, values + bars[0] - scaled.lag, sizeof own);
            else
                for (int i = 0; i < WIDTH * LANES; i++) own[i] = values[bars[i] - scaled.lag];
            FOR_OWN_ROWS(i) {
                double value = own[i] == own[i] ? between((own[i] - scaled.centre) * steps, -127, 127) : 0;
                words[i] |= ((uint32_t)((int32_t)(value + 128.5) - 128) & UINT8_MAX) << 8 * (slot - first);
            }
        }
        FOR_OWN_ROWS(i)
            a->panel.inputs[(input * a->panel.quad_count + quad) * BLOCK_ROWS + OWN_ROW + (size_t)i] = words[i];
    }
}

/* Runs the networks of one output from `*next` on, and leaves that at the first of the following output. */
STEP_FUNCTION void sum_signals(const Signalling *signalling, uint32_t *next, uint32_t output, float lowest,
                               Planes planes, double *sums) {
    FOR_OWN_ROWS(i) sums[i] = 0;
    for (; *next < signalling->network_count && signalling->networks[*next].output == output; ++*next) {
        const WeightedNetwork network = signalling->networks[*next];
        Real held[WIDTH];
        float signals[WIDTH * LANES];
        run_signal_steps(signalling->steps + network.first_step, planes, held);
        UNROLLED for (size_t k = 0; k < WIDTH; k++) store(signals + k * LANES, maximum(held[k], real(lowest)));
        FOR_OWN_ROWS(i) sums[i] += network.factor * signals[i];
    }
}

STEP_FUNCTION void signal_panel(const PanelSignals *a, size_t task, char *memory) {
    const size_t quad = task / QUAD_SLOTS;
    const PanelBlock *block = &a->panel.blocks[a->block_of_quad[quad]];
    const size_t slot = block->first_slot + task - (size_t)block->first_quad * QUAD_SLOTS;
    const int shift = 24 - 8 * (int)(task % QUAD_SLOTS);
    Planes planes = (float *)memory + OWN_ROW;
    if (slot >= block[1].first_slot) return;
    PARTLY_UNROLLED for (size_t plane = 0; plane < a->signalling.input_count; plane++) {
        const uint32_t *words =
            a->panel.inputs + ((size_t)a->signalling.inputs[plane] * a->panel.quad_count + quad) * BLOCK_ROWS + OWN_ROW;
        FOR_OWN_ROWS(i)
            planes[plane * BLOCK_ROWS + (size_t)i] = (float)((int32_t)(words[i] << shift) >> 24) * (1.0F / INPUT_STEPS);
    }
    for (uint32_t output = 0, next = 0; output < a->output_count; output++) {
        double sums[WIDTH * LANES];
        float *book = a->outputs + output * a->book_floats + slot * BLOCK_ROWS + OWN_ROW;
        sum_signals(&a->signalling, &next, output, -1, planes, sums);
        FOR_OWN_ROWS(i) book[i] = (float)sums[i];
    }
}

STEP_FUNCTION void signal_bars(const BarSignals *a, size_t task, char *memory) {
    const Piece piece = a->pieces[task];
    const MarketSeries *market = &a->markets[piece.market];
    Planes planes = (float *)memory + OWN_ROW;
    for (size_t plane = 0; plane < a->signalling.input_count; plane++) {
        const ScaledInput scaled = a->inputs[a->signalling.inputs[plane]];
        const float *values = market->table + (size_t)scaled.feature * market->count + piece.bars.first - scaled.lag;
        FOR_OWN_ROWS(i)
            planes[plane * BLOCK_ROWS + (size_t)i] = feature_scale(
                values[MIN(OWN_ROW + (uint32_t)i, piece.bars.count - 1)], scaled.centre, scaled.spread, a->limit);
    }
    for (uint32_t output = 0, next = 0; output < 2; output++) {
        double sums[WIDTH * LANES];
        sum_signals(&a->signalling, &next, output, a->lowest, planes, sums);
        FOR_OWN_ROWS(i) a->outputs[(task * 2 + output) * BLOCK_ROWS + OWN_ROW + (size_t)i] = sums[i];
    }
}
