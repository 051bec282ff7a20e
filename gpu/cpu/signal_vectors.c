/* Scores a group of signal networks on a chunk. A stage is a few slots: their bytes become floats, and every network of
 * the group runs on those. */
#include "gpu/cpu/cpu_kernel.h"
#include "gpu/cpu/vectors.h"

#include "data/base/memory.h"

/* The held values take half of the registers. */
enum {
    WIDTH = LANES == 16 ? 16 : 8,
    BLOCK_VECTORS = BLOCK_ROWS / LANES,
    STAGE_SLOTS = WIDTH / BLOCK_VECTORS,
    STAGE_CELLS = WIDTH * LANES
};
_Static_assert((int)STAGE_CELLS <= (int)MOST_STAGE_CELLS, "scratch is sized for the longest stage");

typedef float *Planes;

LANE_FUNCTION void load_plane(Planes planes, uint32_t plane, Real *values) {
    FOR_VECTORS(k, WIDTH) values[k] = load(planes + (size_t)plane * STAGE_CELLS + k * LANES);
}
LANE_FUNCTION void store_plane(Planes planes, uint32_t plane, const Real *values) {
    FOR_VECTORS(k, WIDTH) store(planes + (size_t)plane * STAGE_CELLS + k * LANES, values[k]);
}
LANE_FUNCTION void load_input(Planes planes, uint32_t plane, Real *values) { load_plane(planes, plane, values); }
LANE_FUNCTION SignalStep load_step(const SignalStep *step) { return *step; }

#include "gpu/steps/signal_steps.h"

typedef int32_t Words __attribute__((vector_size(sizeof(Real))));
typedef float Spans __attribute__((vector_size(BLOCK_SPANS * sizeof(float))));

typedef struct {
    Real rows[BLOCK_VECTORS]; /* of the block in hand */
    Spans sums, squares;
} Profits;

typedef struct {
    const SignalScoring *batch;
    const SignalGroup *group;
    float *planes, *rewards;
    uint32_t filled, block_ends; /* slots of the stage; and a bit for each that ends a block */
    Profits profits[GROUP_NETWORKS];
} Scoring;

LANE_FUNCTION void end_block(Profits *profits, Real *rows) {
    Spans halves[2 * BLOCK_SPANS], spans[BLOCK_SPANS];
    memcpy(halves, rows, sizeof halves);
    FOR_VECTORS(k, BLOCK_SPANS) spans[k] = halves[2 * k] + halves[2 * k + 1];
#define COLUMN(k) ((Spans){spans[0][k], spans[1][k], spans[2][k], spans[3][k]})
    Spans totals = (COLUMN(0) + COLUMN(2)) + (COLUMN(1) + COLUMN(3));
    profits->sums += totals;
    profits->squares += totals * totals;
    FOR_VECTORS(k, BLOCK_VECTORS) rows[k] = real(0);
}

LANE_FUNCTION void trade_stage(Scoring *work, uint32_t block_ends) {
    const SignalGroup *group = work->group;
    const uint32_t *first_step = work->batch->first_step + group->first_score;
    for (uint32_t n = 0; n < group->network_count; n++) {
        Real held[WIDTH], rows[BLOCK_VECTORS];
        run_signal_steps(work->batch->steps + first_step[n], work->planes, held);
        FOR_VECTORS(k, BLOCK_VECTORS) rows[k] = work->profits[n].rows[k];
        FOR_VECTORS(slot, STAGE_SLOTS) {
            FOR_VECTORS(k, BLOCK_VECTORS)
                rows[k] =
                    fused(held[slot * BLOCK_VECTORS + k], load(work->rewards + slot * BLOCK_ROWS + k * LANES), rows[k]);
            if (block_ends >> slot & 1) end_block(&work->profits[n], rows);
        }
        FOR_VECTORS(k, BLOCK_VECTORS) work->profits[n].rows[k] = rows[k];
    }
}

static void empty_stage(Scoring *work) {
    if (work->block_ends)
        trade_stage(work, work->block_ends);
    else
        trade_stage(work, 0);
    work->filled = work->block_ends = 0;
}

/* `index` counts the block's slots. */
LANE_FUNCTION void stage_slot(Scoring *work, const PanelBlock *block, uint32_t index) {
    const SignalGroup *group = work->group;
    const uint32_t *inputs = work->batch->inputs + group->first_input, shift = 24 - 8 * (index % QUAD_SLOTS);
    const uint32_t *quad = group->panel.inputs + (size_t)(block->first_quad + index / QUAD_SLOTS) * BLOCK_ROWS;
    const size_t input_words = (size_t)group->panel.quad_count * BLOCK_ROWS, at = (size_t)work->filled * BLOCK_ROWS;
    const float *reward = group->reward + (size_t)(block->first_slot + index) * BLOCK_ROWS;
    for (size_t plane = 0; plane < group->input_count; plane++) {
        const uint32_t *words = quad + inputs[plane] * input_words;
        __builtin_prefetch(words + (size_t)2 * BLOCK_ROWS + (size_t)(index % 2) * CACHE_LINE_FLOATS);
        FOR_VECTORS(k, BLOCK_VECTORS) {
            Bits bits;
            memcpy(&bits, words + k * LANES, sizeof bits);
            store(work->planes + plane * STAGE_CELLS + at + k * LANES,
                  __builtin_convertvector((Words)(bits << shift) >> 24, Real) * real(1.0F / INPUT_STEPS));
        }
    }
    memcpy(work->rewards + at, reward, BLOCK_ROWS * sizeof *reward);
    work->block_ends |= (uint32_t)(block->first_slot + index + 1 == block[1].first_slot) << work->filled++;
}

static void score_chunk(const SignalScoring *batch, const SignalGroup *group, size_t chunk, char *scratch) {
    const Panel *panel = &group->panel;
    SignalScore *sums = batch->sums + chunk * batch->score_count + group->first_score;
    uint32_t block = chunk < panel->chunk_count ? panel->first_block[chunk] : 0,
             end = chunk < panel->chunk_count ? panel->first_block[chunk + 1] : 0;
    while (block < end && !group->takes_block[block]) block++;
    memset(sums, 0, group->network_count * sizeof *sums);
    if (block == end) return;
    Scoring work = {batch, group, (float *)scratch + STAGE_CELLS, (float *)scratch, .filled = 0};
    memset(work.planes, 0,
           (size_t)group->input_count * STAGE_CELLS * sizeof(float)); /* the last stage may not fill them */
    for (; block < end; block++) {
        const PanelBlock *own = &panel->blocks[block];
        for (uint32_t i = 0; group->takes_block[block] && i < own[1].first_slot - own->first_slot; i++) {
            stage_slot(&work, own, i);
            if (work.filled == STAGE_SLOTS) empty_stage(&work);
        }
    }
    if (work.filled) {
        memset(work.rewards + (size_t)work.filled * BLOCK_ROWS, 0,
               (size_t)(STAGE_SLOTS - work.filled) * BLOCK_ROWS * sizeof(float));
        empty_stage(&work);
    }
    for (uint32_t n = 0; n < group->network_count; n++) {
        Spans sum = work.profits[n].sums, squares = work.profits[n].squares;
        sums[n] =
            (SignalScore){(sum[0] + sum[2]) + (sum[1] + sum[3]), (squares[0] + squares[2]) + (squares[1] + squares[3])};
    }
}

void FOR_THESE_VECTORS(score_signals)(const SignalScoring *batch, size_t task, char *scratch) {
    const size_t index = task % batch->group_count;
    const SignalGroup *group = &batch->groups[index];
    score_chunk(batch, group, task / batch->group_count, scratch);
    if (__atomic_add_fetch(&batch->counters[index], 1, __ATOMIC_ACQ_REL) < batch->chunk_count) return;
    for (size_t n = group->first_score; n < group->first_score + group->network_count; n++) {
        double sum = 0, squares = 0;
        for (size_t chunk = 0; chunk < batch->chunk_count; chunk++) {
            sum += batch->sums[chunk * batch->score_count + n].sum;
            squares += batch->sums[chunk * batch->score_count + n].squares;
        }
        batch->scores[n] = (SignalScore){(float)sum, (float)squares};
    }
}
