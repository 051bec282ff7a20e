/* Finds the leading factors of some markets' correlations. Every sum has a fixed order.
 * Exported C holds this text, so it needs nothing but the lanes, formulas.h and the C library. */
#pragma once

#include <math.h>
#include <stddef.h>

#include "data/features/formulas.h"

/* Outside a step, one thread does it all. */
#ifndef STEP_FUNCTION
#define STEP_FUNCTION static inline
#define FOR_EACH(i, first, end) for (int i = (int)(first); i < (int)(end); i++)
#define FOR_EACH_ALIKE FOR_EACH
#define UNROLLED
#define DEEPLY_UNROLLED
#define TASK_SHARED
static inline void wait_for_all(void) {}
#endif

/* The search follows a few more directions than it keeps: one group of them, or two. A line has a float for each, and
 * zeros that fill up its vectors. */
enum { DIRECTION_GROUP = 12, MOST_DIRECTIONS = 24, GROUP_FLOATS = 16, LONGEST_LINE = 32 };

typedef struct {
    uint32_t count, rows;
    float *returns;    /* [count][rows], the oldest first; the fit scales them */
    float *directions; /* room for [count][LONGEST_LINE] */
    float *moves;      /* room for [rows][LONGEST_LINE] */
} FactorFit;

typedef struct {
    float *values; /* [count][floats] */
    size_t count, width, floats;
} Lines;

/* to[i][k] is the sum over j of matrix[i * i_step + j * j_step] * from[j][k]. */
STEP_FUNCTION void project(const float *matrix, size_t i_step, size_t j_step, Lines from, Lines to) {
    enum { AT_ONCE = LANES > 1 ? 8 : 4 };
    const size_t vectors = (to.width + LANES - 1) / LANES;
    FOR_EACH(part, 0, (to.count + AT_ONCE - 1) / AT_ONCE * vectors) {
        const size_t first = (size_t)part / vectors * AT_ONCE, k = (size_t)part % vectors * LANES;
        const float *own[AT_ONCE];
        Real sums[AT_ONCE];
        UNROLLED for (size_t i = 0; i < AT_ONCE; i++) {
            own[i] = matrix + (first + i < to.count ? first + i : first) * i_step;
            sums[i] = real(0);
        }
        DEEPLY_UNROLLED for (size_t j = 0; j < from.count; j++) {
            const Real along = load(from.values + j * from.floats + k);
            UNROLLED for (size_t i = 0; i < AT_ONCE; i++) sums[i] = sums[i] + times(real(own[i][j * j_step]), along);
        }
        UNROLLED for (size_t i = 0; i < AT_ONCE; i++) if (first + i < to.count)
            store(to.values + (first + i) * to.floats + k, sums[i]);
    }
    wait_for_all();
}

STEP_FUNCTION double column_product(Lines lines, size_t a, size_t b) {
    double sum = 0;
    DEEPLY_UNROLLED for (size_t i = 0; i < lines.count; i++) sum +=
        (double)lines.values[i * lines.floats + a] * lines.values[i * lines.floats + b];
    return sum;
}

/* Of one column with each. */
STEP_FUNCTION void column_products(Lines lines, size_t column, double *products) {
    FOR_EACH(part, 0, (lines.width + LANES - 1) / LANES) {
        const size_t first = (size_t)part * LANES;
        double sums[LANES] = {0};
        DEEPLY_UNROLLED for (size_t i = 0; i < lines.count; i++) {
            const float *line = lines.values + i * lines.floats;
            for (size_t k = 0; k < LANES; k++) sums[k] += (double)line[first + k] * line[column];
        }
        for (size_t k = 0; k < LANES && first + k < lines.width; k++) products[first + k] = sums[k];
    }
    wait_for_all();
}

/* By Gram and Schmidt. A direction that the earlier ones span becomes zero. */
STEP_FUNCTION void make_orthonormal(Lines lines) {
    TASK_SHARED double before[MOST_DIRECTIONS], along[MOST_DIRECTIONS];
    FOR_EACH(k, 0, lines.width) before[k] = column_product(lines, (size_t)k, (size_t)k);
    for (size_t k = 0; k < lines.width; k++) {
        FOR_EACH(once, 0, 1) along[k] = column_product(lines, k, k);
        wait_for_all();
        const float scale = along[k] > 1e-7 * before[k] && k < lines.count ? (float)(1 / sqrt(along[k])) : 0;
        FOR_EACH(i, 0, lines.count) lines.values[(size_t)i * lines.floats + k] *= scale;
        wait_for_all();
        column_products(lines, k, along);
        FOR_EACH(i, 0, lines.count) {
            float *line = lines.values + (size_t)i * lines.floats;
            for (size_t later = k + 1; later < lines.width; later++) line[later] -= (float)along[later] * line[k];
        }
        wait_for_all();
    }
}

typedef double SmallMatrix[MOST_DIRECTIONS][MOST_DIRECTIONS];

STEP_FUNCTION void rotate(double *a, double *b, double cosine, double sine) {
    double first = *a;
    *a = cosine * first - sine * *b;
    *b = sine * first + cosine * *b;
}

/* Jacobi's method: leaves the eigenvalues on the diagonal, and each one's vector in that row of `turn`. */
STEP_FUNCTION void diagonalise(SmallMatrix matrix, size_t width, SmallMatrix turn) {
    for (size_t a = 0; a < width; a++)
        FOR_EACH(b, 0, width) turn[a][b] = a == (size_t)b;
    for (int sweep = 0; sweep < 8; sweep++)
        for (size_t a = 0; a < width; a++)
            for (size_t b = a + 1; b < width; b++) {
                if (!(fabs(matrix[a][b]) > 1e-7 * (matrix[a][a] + matrix[b][b]) + 1e-30)) continue;
                double ratio = (matrix[b][b] - matrix[a][a]) / (2 * matrix[a][b]);
                double tangent = (ratio < 0 ? -1 : 1) / (fabs(ratio) + sqrt(ratio * ratio + 1)),
                       cosine = 1 / sqrt(tangent * tangent + 1);
                wait_for_all();
                FOR_EACH(k, 0, width) rotate(&matrix[k][a], &matrix[k][b], cosine, tangent * cosine);
                wait_for_all();
                FOR_EACH_ALIKE(k, 0, width) {
                    rotate(&matrix[a][k], &matrix[b][k], cosine, tangent * cosine);
                    rotate(&turn[a][k], &turn[b][k], cosine, tangent * cosine);
                }
                wait_for_all();
            }
    wait_for_all();
}

/* Gives each market's returns a length of 1, and counts those that have moved. The directions are room for that. */
STEP_FUNCTION uint32_t scale_returns(FactorFit fit) {
    uint32_t moved = 0;
    FOR_EACH(m, 0, fit.count) {
        const Lines own = {fit.returns + (size_t)m * fit.rows, fit.rows, 1, 1};
        const double squares = column_product(own, 0, 0);
        fit.directions[m] = squares > 1e-12 ? (float)(1 / sqrt(squares)) : 0;
    }
    wait_for_all();
    for (size_t m = 0; m < fit.count; m++) {
        const float scale = fit.directions[m];
        FOR_EACH_ALIKE(t, 0, fit.rows) fit.returns[m * fit.rows + (size_t)t] *= scale;
        moved += scale > 0;
    }
    wait_for_all();
    return moved;
}

/* Subspace iteration, from mixtures of the rows that depend on their age alone. */
STEP_FUNCTION void find_directions(const float *returns, Lines directions, Lines moves) {
    FOR_EACH(t, 0, moves.count) {
        uint64_t bits = (moves.count - (size_t)t) * UINT64_C(0x9e3779b97f4a7c15);
        bits = (bits ^ bits >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
        for (size_t k = 0; k < moves.floats; k++)
            moves.values[(size_t)t * moves.floats + k] = k < moves.width ? (float)(bits >> (63 - k) & 1) * 2 - 1 : 0;
    }
    wait_for_all();
    for (int pass = 0; pass < (directions.count <= directions.width ? 2 : 5); pass++) {
        project(returns, moves.count, 1, moves, directions);
        make_orthonormal(directions);
        project(returns, 1, moves.count, directions, moves);
    }
}

/* Fills loadings[count][factors] and strengths[factors]: each factor's variance over that of a market's own moves. A
 * factor that chance could give, by Marchenko and Pastur's bound, has a strength of 1, and so no effect. */
STEP_FUNCTION void fit_factors(FactorFit fit, uint32_t factors, float *loadings, float *strengths) {
    const size_t groups = factors + 4 <= DIRECTION_GROUP ? 1 : 2, width = groups * DIRECTION_GROUP;
    const Lines directions = {fit.directions, fit.count, width, groups * GROUP_FLOATS},
                moves = {fit.moves, fit.rows, width, groups * GROUP_FLOATS};
    FOR_EACH(i, 0, fit.count * factors) loadings[i] = 0;
    FOR_EACH(k, 0, factors) strengths[k] = 1;
    uint32_t moved = scale_returns(fit), kept = factors < moved / 2 ? factors : moved / 2, rows = 0, taken = 0;
    double rest = moved;
    TASK_SHARED double values[MOST_DIRECTIONS];
    TASK_SHARED SmallMatrix products, turn;
    if (kept == 0) return;
    find_directions(fit.returns, directions, moves);
    for (size_t t = 0; t < fit.rows; t++) rows += fit.moves[t * moves.floats] != 0;
    for (size_t a = 0; a < width; a++) column_products(moves, a, products[a]);
    diagonalise(products, width, turn);
    for (uint32_t k = 0; k < kept; k++) {
        size_t best = width;
        for (size_t a = 0; a < width; a++)
            if (!(taken >> a & 1) && (best == width || products[a][a] > products[best][best])) best = a;
        taken |= 1U << best;
        rest -= products[best][best];
        FOR_EACH(once, 0, 1) values[k] = products[best][best];
        FOR_EACH(m, 0, fit.count) {
            double loading = 0;
            for (size_t a = 0; a < width; a++)
                loading += turn[best][a] * fit.directions[(size_t)m * directions.floats + a];
            loadings[(size_t)m * factors + k] = (float)loading;
        }
    }
    wait_for_all();
    double own = greater_of(rest / (moved - kept), 0.01), root_of_chance = 1 + sqrt((double)moved / (rows ? rows : 1));
    FOR_EACH(k, 0, kept)
        if (rows >= 3 * kept + 10 && values[k] / own > root_of_chance * root_of_chance)
            strengths[k] = (float)(values[k] / own);
}
