/* The steps on a committee's books: the risk model's products, the members' Gram matrices and the rewards. */
#pragma once

#include "gpu/steps/tasks.h"

/* One Real's rows of one block. */
typedef struct {
    const Trading *trading;
    uint32_t block, first, end, row;
} BlockRows;

STEP_FUNCTION BlockRows block_rows(const Panel *panel, const Trading *trading, size_t block, uint32_t row) {
    const BlockRows rows = {trading, (uint32_t)block, panel->blocks[block].first_slot,
                            panel->blocks[block + 1].first_slot, row};
    return rows;
}

STEP_FUNCTION size_t cell_of(BlockRows at, size_t slot) { return slot * BLOCK_ROWS + at.row; }

STEP_FUNCTION Real where_live(BlockRows at, size_t slot, Real value) {
    return choose(less(real(0), load(at.trading->size + cell_of(at, slot))), value, real(0));
}

/* Each row takes the value of the one before or after it, in the same market. Past its ends, a market's repeat. */
STEP_FUNCTION Real neighbours(BlockRows at, const float *values, size_t slot, int direction) {
    const float *own = values + slot * BLOCK_ROWS;
    const bool is_inside = direction < 0 ? at.row > 0 : at.row + LANES < BLOCK_ROWS;
    if (LANES > 1 && is_inside) return load(own + at.row + direction);
    const uint32_t other = (direction < 0 ? at.trading->earlier : at.trading->later)[slot],
                   edge = direction < 0 ? 0 : BLOCK_ROWS - 1;
    const size_t beyond =
        other == NO_SLOT ? slot * BLOCK_ROWS + edge : (size_t)other * BLOCK_ROWS + BLOCK_ROWS - 1 - edge;
    /* A warp's threads all take one path. */
    if (LANES == 1) return real(values[is_inside ? cell_of(at, slot) + (size_t)direction : beyond]);
    return direction < 0 ? lanes_before(real(values[beyond]), load(own))
                         : lanes_after(load(own + at.row), real(values[beyond]));
}

/* A batch is SLOTS_AT_ONCE slots, and the parts of a team take turns at them. One that is short repeats its last. */
#define FOR_OWN_BATCHES(slot, at)                                                        \
    for (size_t slot = (at).first + (size_t)OWN_PART * SLOTS_AT_ONCE; (slot) < (at).end; \
         (slot) += (size_t)TEAM * SLOTS_AT_ONCE)
#define FOR_BATCH(i) UNROLLED for (size_t i = 0; i < SLOTS_AT_ONCE; i++) /* NOLINT(*-parentheses) */

STEP_FUNCTION size_t slot_of(BlockRows at, size_t first, size_t i) { return MIN(first + i, at.end - (size_t)1); }

STEP_FUNCTION void store_batch(BlockRows at, size_t first, const Real *values, float *to) {
    FOR_BATCH(i)
        if (first + i < at.end) store(to + cell_of(at, first + i), values[i]);
}

STEP_FUNCTION const float *loadings_of(const Trading *trading, size_t slot, uint32_t first_factor) {
    return (const float *)__builtin_assume_aligned(trading->loadings + slot * trading->factor_count + first_factor,
                                                   FACTORS_AT_ONCE * sizeof(float));
}

/* Factors go FACTORS_AT_ONCE at a time, which keeps their sums in registers. This gives a part's own of those. */
STEP_FUNCTION void find_exposures(BlockRows at, const float *values, uint32_t first_factor, Real *exposures) {
    UNROLLED for (int k = 0; k < OWN_FACTORS; k++) exposures[k] = real(0);
    DEEPLY_UNROLLED for (size_t slot = at.first; slot < at.end; slot++) {
        const Real value = where_live(at, slot, load(values + cell_of(at, slot)));
        const float *loadings = loadings_of(at.trading, slot, first_factor) + (size_t)OWN_PART * OWN_FACTORS;
        UNROLLED for (int k = 0; k < OWN_FACTORS; k++) exposures[k] = fused(real(loadings[k]), value, exposures[k]);
    }
}

STEP_FUNCTION void add_loadings(BlockRows at, const float *from, uint32_t first_factor, const Real *amounts,
                                float *to) {
    FOR_OWN_BATCHES(first, at) {
        Real values[SLOTS_AT_ONCE];
        FOR_BATCH(i) {
            const float *loadings = loadings_of(at.trading, slot_of(at, first, i), first_factor);
            values[i] = load(from + cell_of(at, slot_of(at, first, i)));
            UNROLLED for (int k = 0; k < FACTORS_AT_ONCE; k++) values[i] =
                fused(real(loadings[k]), amounts[k], values[i]);
        }
        store_batch(at, first, values, to);
    }
    wait_for_all();
}

/* Multiplies by the inverse of the correlations. */
STEP_FUNCTION void hedge_rows(BlockRows at, const float *from, float *to) {
    const float *strengths = at.trading->strengths + (size_t)at.block * at.trading->factor_count;
    for (uint32_t first = 0; first < at.trading->factor_count; first += FACTORS_AT_ONCE, from = to) {
        Real own[OWN_FACTORS], amounts[FACTORS_AT_ONCE];
        find_exposures(at, from, first, own);
        share_factors(own, amounts);
        UNROLLED for (uint32_t k = 0; k < FACTORS_AT_ONCE; k++) amounts[k] =
            times(amounts[k], real(1 / strengths[first + k] - 1));
        add_loadings(at, from, first, amounts, to);
    }
}

/* Over one group's slots: its size, its exposure, and the size's sums with beta and its square. */
typedef struct {
    Real size, value, beta, value_beta, beta_beta;
    size_t end;
} GroupSums;

STEP_FUNCTION GroupSums sum_group(BlockRows at, const float *values, bool of_reward, size_t first) {
    GroupSums sums = {real(1e-20F), real(0), real(0), real(0), real(0), first};
    for (uint32_t listed = 0; !(listed & ENDS_GROUP);) {
        const size_t slot = (listed = at.trading->by_group[sums.end++]) & ~ENDS_GROUP;
        const Real size = load(at.trading->size + cell_of(at, slot)), own = load(values + cell_of(at, slot));
        const Real value = of_reward ? where_live(at, slot, own) : times(size, own),
                   beta = real(at.trading->betas ? at.trading->betas[slot] : 0);
        sums.size = sums.size + size;
        sums.value = sums.value + value;
        sums.beta = fused(size, beta, sums.beta);
        sums.value_beta = fused(value, beta, sums.value_beta);
        sums.beta_beta = fused(times(size, beta), beta, sums.beta_beta);
    }
    return sums;
}

/* Takes an amount off each group's positions, and one times the betas, so that the targets have neither exposure; or
 * does the transpose, to a reward. */
STEP_FUNCTION void neutralise_rows(BlockRows at, float *values, bool of_reward) {
    const Real by_groups = real(at.trading->is_neutral ? 1.0F : 0.0F);
    Real exposure = real(0), squares = real(1e-20F);
    for (size_t first = at.first; OWN_PART == 0 && at.trading->betas && first < at.end;) {
        const GroupSums sums = sum_group(at, values, of_reward, first);
        const Real mean_beta = times(times(sums.beta, by_groups), reciprocal(sums.size));
        exposure = exposure + (sums.value_beta - times(sums.value, mean_beta));
        squares = squares + (times(sums.beta_beta, real(1.0001F)) - times(sums.beta, mean_beta));
        first = sums.end;
    }
    const Real of_beta = times(exposure, reciprocal(squares));
    for (size_t first = at.first; OWN_PART == 0 && first < at.end;) {
        const GroupSums sums = sum_group(at, values, of_reward, first);
        const Real of_group = times(times(sums.value - times(of_beta, sums.beta), by_groups), reciprocal(sums.size));
        for (; first < sums.end; first++) {
            const size_t slot = at.trading->by_group[first] & ~ENDS_GROUP;
            const Real share = of_reward ? load(at.trading->size + cell_of(at, slot)) : real(1),
                       amount = fused(of_beta, real(at.trading->betas ? at.trading->betas[slot] : 0), of_group);
            store(values + cell_of(at, slot), load(values + cell_of(at, slot)) - times(share, amount));
        }
    }
    wait_for_all();
}

STEP_FUNCTION size_t factor_slot(const Panel *panel, BlockRows at, uint32_t factor) {
    return panel->slot_count + (size_t)at.block * at.trading->factor_count + factor;
}

STEP_FUNCTION void hedge_signals(const Hedging *a, size_t task, char *memory) {
    const Trading *trading = &a->trading;
    const size_t index = task % a->count, block = task / a->count;
    float *book = a->books + index * book_floats(&a->panel, trading);
    (void)memory;
    FOR_ROWS(row) {
        const BlockRows at = block_rows(&a->panel, trading, block, row);
        if (a->is_hedged[index]) hedge_rows(at, book, book);
        if (trading->by_group) neutralise_rows(at, book, false);
        for (uint32_t first = 0; first < trading->factor_count; first += FACTORS_AT_ONCE) {
            const uint32_t own = first + OWN_PART * OWN_FACTORS;
            Real exposures[OWN_FACTORS];
            find_exposures(at, book, first, exposures);
            UNROLLED for (uint32_t k = 0; k < OWN_FACTORS; k++) store(
                book + cell_of(at, factor_slot(&a->panel, at, own + k)),
                times(exposures[k], real(sqrtf(trading->strengths[block * trading->factor_count + own + k] - 1))));
        }
        if (OWN_PART > 0) continue;
        Real profit = real(0);
        DEEPLY_UNROLLED for (size_t slot = at.first; slot < at.end; slot++) profit =
            fused(load(book + cell_of(at, slot)), load(trading->rewards[PLAIN_REWARD] + cell_of(at, slot)), profit);
        store(a->profits + (index * a->panel.block_count + block) * BLOCK_ROWS + row, profit);
    }
}

/* The books of a tile's two sides, and the sums of their products. */
typedef struct {
    const float *books[2][TILE];
    Real sums[TILE][TILE], costs[TILE];
} PairTile;

typedef enum { OF_POSITIONS, OF_FACTORS, OF_TRADES, OF_HOLDINGS } Multiplied;

/* Of the first `size` books of each side. Slots past the end weigh nothing. */
STEP_FUNCTION void multiply_slots(BlockRows at, Multiplied what, size_t first, size_t end, int size, PairTile *tile) {
    const size_t at_once = size == 1 ? SLOTS_AT_ONCE : SLOTS_AT_ONCE / 4 + (SLOTS_AT_ONCE < 4);
    for (; first < end; first += at_once) UNROLLED for (size_t k = 0; k < at_once; k++) {
            const size_t slot = MIN(first + k, end - 1), cell = cell_of(at, slot);
            const Real there = real(k == 0 || first + k < end ? 1 : 0);
            const Real weight = what == OF_POSITIONS ? where_live(at, slot, there)
                                : what == OF_FACTORS ? there
                                : what == OF_TRADES
                                    ? load(at.trading->root_cost + cell) * real(at.trading->root_share) * there
                                    : load(at.trading->root_holding + cell) * there;
            Real values[2][TILE];
            UNROLLED for (int side = 0; side < 2; side++) UNROLLED for (int i = 0; i < size; i++) {
                const float *book = tile->books[size == 1 ? 0 : side][i];
                values[side][i] = times(weight, what == OF_TRADES ? load(book + cell) - neighbours(at, book, slot, -1)
                                                                  : load(book + cell));
            }
            UNROLLED for (int i = 0; i < size; i++) {
                UNROLLED for (int j = 0; j < size; j++) tile->sums[i][j] =
                    fused(values[0][i], values[1][j], tile->sums[i][j]);
                if (what >= OF_TRADES) tile->costs[i] = fused(magnitude(values[0][i]), weight, tile->costs[i]);
            }
        }
}

/* From the block `at` to the end of `last`. */
STEP_FUNCTION void multiply_blocks(const Panel *panel, BlockRows at, BlockRows last, size_t kind, int size,
                                   PairTile *tile) {
    if (kind == PRODUCT_OF_RISK) {
        multiply_slots(at, OF_POSITIONS, at.first, last.end, size, tile);
        multiply_slots(at, OF_FACTORS, factor_slot(panel, at, 0), factor_slot(panel, last, at.trading->factor_count),
                       size, tile);
    } else {
        multiply_slots(at, OF_TRADES, at.first, last.end, size, tile);
        if (at.trading->root_holding) multiply_slots(at, OF_HOLDINGS, at.first, last.end, size, tile);
    }
}

STEP_FUNCTION void multiply_members(const Multiplying *a, size_t task, char *memory) {
    const Trading *trading = &a->trading;
    const size_t pairs = pair_count((a->count + TILE - 1) / TILE), kind = task / pairs % PRODUCT_KINDS,
                 chunk = task / pairs / PRODUCT_KINDS;
    size_t sides[2] = {0, task % pairs};
    while (sides[1] > sides[0]) sides[1] -= ++sides[0];
    const uint32_t first_block = a->panel.first_block[chunk], end_block = a->panel.first_block[chunk + 1];
    (void)memory;
    FOR_ROWS(row) {
        const BlockRows at = block_rows(&a->panel, trading, first_block, row),
                        last = block_rows(&a->panel, trading, end_block - 1, row);
        PairTile tile;
        UNROLLED for (size_t i = 0; i < TILE; i++) {
            UNROLLED for (int side = 0; side < 2; side++) {
                const size_t book = MIN(sides[side] * TILE + i, a->count - (size_t)1);
                tile.books[side][i] = book ? a->books + (book - 1) * book_floats(&a->panel, trading) : trading->aim;
            }
            UNROLLED for (int j = 0; j < TILE; j++) tile.sums[i][j] = real(0);
            tile.costs[i] = real(0);
        }
        if (a->count == 1)
            multiply_blocks(&a->panel, at, last, kind, 1, &tile);
        else
            multiply_blocks(&a->panel, at, last, kind, TILE, &tile);
        float *products = a->products + chunk * product_count(a->count) * BLOCK_ROWS + row;
        UNROLLED for (size_t i = 0; i < TILE; i++) {
            const size_t book = sides[0] * TILE + i;
            UNROLLED for (size_t j = 0; j < TILE; j++) if (book < a->count && sides[1] * TILE + j <= book) store(
                products + product_index(a->count, kind, book, sides[1] * TILE + j) * BLOCK_ROWS, tile.sums[i][j]);
            if (book < a->count && sides[1] == 0 && kind == PRODUCT_OF_TRADES)
                store(products + cost_index(a->count, book) * BLOCK_ROWS, tile.costs[i]);
        }
    }
}

STEP_FUNCTION void add_to_aim(const Joining *a, size_t task, char *memory) {
    const size_t first = task * SUMS_A_TASK;
    (void)memory;
    FOR_EACH_ALIKE(i, 0, MIN(a->floats - first, (size_t)SUMS_A_TASK)) {
        const size_t at = first + (size_t)i;
        a->sum[at] = (a->aim ? a->aim[at] : 0) + (a->books[at] + a->books[a->floats + at]);
    }
}

STEP_FUNCTION Real slope_of_costs(BlockRows at, size_t slot) {
    const Trading *trading = at.trading;
    const size_t cell = cell_of(at, slot);
    const Real aim = load(trading->aim + cell), share = real(trading->root_share),
               cost = load(trading->root_cost + cell) * share,
               next_cost = neighbours(at, trading->root_cost, slot, 1) * share;
    const Real holding = trading->root_holding ? load(trading->root_holding + cell) : real(0);
    return cost * cost * (aim - neighbours(at, trading->aim, slot, -1)) +
           next_cost * next_cost * (aim - neighbours(at, trading->aim, slot, 1)) + holding * holding * aim;
}

STEP_FUNCTION void keep_live(BlockRows at, const float *from, float *to) {
    FOR_OWN_BATCHES(first, at) {
        Real values[SLOTS_AT_ONCE];
        FOR_BATCH(i) values[i] = where_live(at, slot_of(at, first, i), load(from + cell_of(at, slot_of(at, first, i))));
        store_batch(at, first, values, to);
    }
}

/* What one more unit of risk would add: its return, less the aim's risk with it, less what it does to the costs. Those
 * are taken as quadratic, and equal to the true ones at the aim's turnover. */
STEP_FUNCTION void find_rewards(const Rewarding *a, size_t block, char *memory) {
    const Trading *trading = &a->trading;
    const float trades = a->products[product_index(1, PRODUCT_OF_TRADES, 0, 0)],
                push = trades > 0 ? a->products[cost_index(1, 0)] / trades : 0;
    float *plain = trading->rewards[PLAIN_REWARD], *hedged = trading->rewards[HEDGED_REWARD];
    (void)memory;
    FOR_ROWS(row) {
        const BlockRows at = block_rows(&a->panel, trading, block, row);
        FOR_OWN_BATCHES(first, at) {
            Real values[SLOTS_AT_ONCE];
            FOR_BATCH(i) {
                const size_t slot = slot_of(at, first, i), cell = cell_of(at, slot);
                values[i] =
                    load(trading->earned + cell) - load(trading->aim + cell) - real(push) * slope_of_costs(at, slot);
            }
            store_batch(at, first, values, plain);
        }
        wait_for_all();
        for (uint32_t first = 0; first < trading->factor_count; first += FACTORS_AT_ONCE) {
            Real amounts[FACTORS_AT_ONCE];
            UNROLLED for (uint32_t k = 0; k < FACTORS_AT_ONCE; k++) amounts[k] =
                times(load(trading->aim + cell_of(at, factor_slot(&a->panel, at, first + k))),
                      real(-sqrtf(trading->strengths[block * trading->factor_count + first + k] - 1)));
            add_loadings(at, plain, first, amounts, plain);
        }
        if (trading->by_group) neutralise_rows(at, plain, true);
        hedge_rows(at, plain, hedged);
        keep_live(at, plain, plain);
        keep_live(at, trading->factor_count ? hedged : plain, hedged);
    }
}
