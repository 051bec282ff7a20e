#include "app/core/committee/panel.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "app/core/committee/signals.h"
#include "app/core/model/model.h"
#include "app/core/portfolio/limits.h"
#include "app/core/portfolio/risk_history.h"
#include "app/core/trading/quantile.h"
#include "data/base/memory.h"

/* One wild bar must not decide a search. */
static const double LARGEST_RETURN = 5;
/* Of the markets' mean deviation. */
static const double LEAST_DEVIATION_SHARE = 0.02;
/* The horizon is one bar, and this many more for each deviation that a fill costs. */
static const double BARS_A_COST = 25, LONGEST_HORIZON = 250;

/* The host's side of what goes to the device. */
typedef struct {
    TrainingPanel *training;
    Trial *trial;
    const Markets *markets;
    const Range *ranges;
    float *const *deviations;
    Timeline rows;
    uint32_t *first_of_market; /* [markets + 1], in `slots_by_market` */
    uint32_t *slots_by_market, *block_of_slot, *market_of_slot, *later, *bars;
    float *earned, *root_holding;
    double usual_fill;
    atomic_bool has_holding_costs;
} Building;

/* Whether a signal at this bar's close can earn anything within the training period. */
static bool is_traded(const Building *work, uint32_t m, uint32_t bar) {
    return bar + 2 < work->ranges[m].first + work->ranges[m].count && bars_in_universe(&work->markets->bars[m], bar) &&
           work->deviations[m][bar] > 0 && !(session_flags(work->markets, m, bar + 1) & SESSION_CLOSED);
}

/* Of a fill at the open, as a share of the price. */
static double fill_cost(const Building *work, uint32_t m, uint32_t bar) {
    const Markets *markets = work->markets;
    const Costs *costs = &markets->rules[m].costs;
    return costs->fee + costs->slippage + impact_at(markets, m, bar, work->usual_fill) +
           spread_at(markets, m, bar) / 2 / markets->bars[m].open[bar];
}

/* A bid moves when the spread does, and nobody earns that. */
static double return_of_mid(const Markets *markets, uint32_t m, uint32_t bar) {
    bool is_bid = markets->rules[m].costs.quotes == QUOTES_BID && !(session_flags(markets, m, bar) & SESSION_ENDS);
    double widening = is_bid ? spread_at(markets, m, bar + 1) - spread_at(markets, m, bar) : 0;
    return return_from_open(markets, m, bar) + widening / 2 / markets->bars[m].open[bar];
}

/* A market has a slot in each block in which it is traded. Without the slots' arrays, it only counts them. */
static void list_slots(Building *work, uint32_t *next_slot) {
    for (uint32_t m = 0, listed = 0; m < work->markets->count; work->first_of_market[++m] = listed) {
        const uint32_t *rows = work->rows.rows[m];
        for (uint32_t i = 0, after = 0; i < work->ranges[m].count; i++) {
            uint32_t block = rows[i] / BLOCK_ROWS;
            if (block < after || !is_traded(work, m, work->ranges[m].first + i)) continue;
            uint32_t slot = next_slot[block]++;
            if (work->slots_by_market) {
                bool follows = listed > work->first_of_market[m] && block == after;
                work->training->earlier[slot] = follows ? work->slots_by_market[listed - 1] : NO_SLOT;
                if (follows) work->later[work->slots_by_market[listed - 1]] = slot;
                work->later[slot] = NO_SLOT;
                work->slots_by_market[listed] = slot;
                work->block_of_slot[slot] = block;
                work->market_of_slot[slot] = m;
            }
            listed++;
            after = block + 1;
        }
    }
}

static bool lay_out(Building *work, Error *error) {
    if (work->markets->impact > 0) work->usual_fill = usual_fill(work->markets, work->ranges);
    TrainingPanel *training = work->training;
    Panel *panel = &training->panel;
    uint32_t *next_slot = NULL, *first_block = NULL, *block_of_quad = NULL;
    panel->block_count = (work->rows.count + BLOCK_ROWS - 1) / BLOCK_ROWS;
    bool ok = ALLOCATE(training->blocks, panel->block_count + 1, error) &&
              ALLOCATE(work->first_of_market, work->markets->count + 1, error) &&
              ALLOCATE(first_block, panel->block_count + 1, error) && ALLOCATE(next_slot, panel->block_count, error);
    if (ok) list_slots(work, next_slot);
    for (uint32_t block = 0; ok && block < panel->block_count; block++) {
        uint32_t count = next_slot[block];
        next_slot[block] = panel->slot_count;
        training->blocks[block + 1] =
            (PanelBlock){panel->slot_count += count, panel->quad_count += (count + QUAD_SLOTS - 1) / QUAD_SLOTS};
        if (panel->slot_count - training->blocks[first_block[panel->chunk_count]].first_slot >= CHUNK_SLOTS ||
            block + 1 == panel->block_count)
            first_block[++panel->chunk_count] = block + 1;
    }
    uint32_t slots = panel->slot_count;
    ok = ok && ALLOCATE(training->earlier, slots, error) && ALLOCATE(work->later, slots, error) &&
         ALLOCATE(work->block_of_slot, slots, error) && ALLOCATE(work->market_of_slot, slots, error) &&
         ALLOCATE(work->slots_by_market, slots, error) && ALLOCATE(block_of_quad, panel->quad_count, error);
    if (ok) {
        list_slots(work, next_slot);
        for (uint32_t block = 0, quad = 0; quad < panel->quad_count; block_of_quad[quad++] = block)
            while (quad >= training->blocks[block + 1].first_quad) block++;
        panel->blocks = DEVICE_COPY(&training->memory, training->blocks, panel->block_count + 1);
        panel->first_block = DEVICE_COPY(&training->memory, first_block, panel->chunk_count + 1);
        training->block_of_quad = DEVICE_COPY(&training->memory, block_of_quad, panel->quad_count);
    }
    memory_free(next_slot);
    memory_free(first_block);
    memory_free(block_of_quad);
    return ok;
}

/* The best band of no trade widens as the cube root of the cost. Counting in hundredths needs no library's root. */
static double buffer_for(double cost) {
    enum { NARROWEST = 25, WIDEST = 80, CUBE_A_COST = 8000000 };
    int hundredths = NARROWEST;
    while (hundredths < WIDEST && hundredths * hundredths * hundredths < CUBE_A_COST * cost) hundredths++;
    return hundredths / 100.0;
}

/* From a sample of the traded bars. */
static bool find_horizon(const Building *work, Error *error) {
    enum { MOST_SAMPLED = 4001 };
    size_t bars = work->rows.first[work->rows.count], count = 0, sampled = MIN(bars, MOST_SAMPLED);
    double *costs, deviations = 0;
    TRY(ALLOCATE(costs, sampled, error));
    for (size_t i = 0; i < sampled; i++) {
        MarketBar at = work->rows.bars[i * bars / sampled];
        if (!is_traded(work, at.market, at.bar)) continue;
        deviations += work->deviations[at.market][at.bar];
        costs[count++] = fill_cost(work, at.market, at.bar + 1) / work->deviations[at.market][at.bar];
    }
    double cost = count ? fmax(quantile_of(costs, count, 0.5), 0) : 0;
    work->training->horizon = fmin(1 + BARS_A_COST * cost, LONGEST_HORIZON);
    if (isnan(work->training->limits.buffer)) work->training->limits.buffer = buffer_for(cost);
    work->training->least_deviation = count ? LEAST_DEVIATION_SHARE * deviations / (double)count : 0;
    memory_free(costs);
    return true;
}

/* The bar that is traded is the one after the signal's. A locked one earns nothing, since the order would wait. */
static void fill_cell(Building *work, uint32_t m, uint32_t bar, size_t cell) {
    TrainingPanel *training = work->training;
    const Markets *markets = work->markets;
    const Costs *costs = &markets->rules[m].costs;
    double size = 1 / sizing_deviation(work->deviations[m][bar], training->least_deviation),
           fill = fmax(fill_cost(work, m, bar + 1), 0);
    double years = years_between(markets->bars[m].time[bar], markets->bars[m].time[bar + 1]);
    double earned = market_lock(markets, m, bar + 1)
                        ? 0
                        : return_of_mid(markets, m, bar + 1) - years * (costs->carry_long - costs->carry_short) / 2;
    double holding = years * (costs->carry_long + costs->carry_short) / 2 +
                     (session_flags(markets, m, bar + 1) & SESSION_ENDS ? 2 * fill : 0);
    training->sizes[cell] = (float)size;
    training->returns[cell] = (float)fmax(fmin(earned * size, LARGEST_RETURN), -LARGEST_RETURN);
    work->training->root_cost[cell] = (float)sqrt(fmin(fill * size, 1e6) / training->horizon + 1e-9);
    if (holding > 0) work->root_holding[cell] = (float)sqrt(fmin(holding * size, 1e6));
    if (holding > 0 && !work->has_holding_costs) work->has_holding_costs = true;
}

/* From its last bar back, for the fading. In a row where it has no bar, a slot repeats the inputs before, so that the
 * signal stays and costs nothing. */
static bool fill_market(void *context, size_t market, Error *error) {
    Building *work = context;
    uint32_t m = (uint32_t)market, first = work->ranges[m].first, left = work->ranges[m].count;
    const uint32_t *rows = work->rows.rows[m];
    double kept = 1 - 1 / work->training->horizon, faded = 0;
    double deviations = 0, count = 0;
    for (uint32_t listed = work->first_of_market[m + 1]; listed-- > work->first_of_market[m];) {
        uint32_t slot = work->slots_by_market[listed], first_row = work->block_of_slot[slot] * BLOCK_ROWS;
        for (; rows[left - 1] >= first_row + BLOCK_ROWS; left--) faded *= kept;
        for (uint32_t row = BLOCK_ROWS; row-- > 0;) {
            size_t cell = (size_t)slot * BLOCK_ROWS + row;
            work->bars[cell] = first + MAX(left, 1) - 1;
            if (left == 0 || rows[left - 1] != first_row + row) continue;
            bool traded = is_traded(work, m, first + --left);
            if (traded) {
                fill_cell(work, m, first + left, cell);
                deviations += work->deviations[m][first + left];
                count++;
            }
            faded = kept * faded + (1 - kept) * work->training->returns[cell];
            if (traded) work->earned[cell] = (float)faded;
        }
    }
    work->training->usual_deviations[m] = ratio_or_zero(deviations, count);
    return (void)error, true;
}

static void measure_returns(const Building *work) {
    TrainingPanel *training = work->training;
    double products = 0, pairs = 0, squares = 0;
    for (const PanelBlock *block = training->blocks; block < training->blocks + training->panel.block_count; block++) {
        double sums[BLOCK_ROWS] = {0}, own_squares[BLOCK_ROWS] = {0}, faded[BLOCK_ROWS] = {0}, live[BLOCK_ROWS] = {0};
        for (size_t first = (size_t)block->first_slot * BLOCK_ROWS; first < (size_t)block[1].first_slot * BLOCK_ROWS;
             first += BLOCK_ROWS)
            for (size_t row = 0; row < BLOCK_ROWS; row++) {
                double value = training->returns[first + row];
                sums[row] += value;
                own_squares[row] += value * value;
                faded[row] += (double)work->earned[first + row] * work->earned[first + row];
                live[row] += training->sizes[first + row] > 0;
            }
        for (size_t row = 0; row < BLOCK_ROWS; row++) {
            products += sums[row] * sums[row] - own_squares[row];
            pairs += live[row] * (live[row] - 1);
            squares += own_squares[row];
            training->cells += live[row];
            training->earned_squares += faded[row];
        }
    }
    training->correlation =
        pairs > 0 && squares > 0 ? fmax(fmin(products / pairs / (squares / training->cells), 0.999), 0) : 0;
}

/* A block keeps the model of its first row. With no factors, the markets' mean is the one. */
static void fill_factors(const Building *work, uint32_t block, uint32_t *index_of, float *loadings, float *strengths) {
    const TrainingPanel *training = work->training;
    const RiskModel *model = risk_model_at(&work->trial->risk, work->rows.time[(size_t)block * BLOCK_ROWS]);
    size_t first = training->blocks[block].first_slot, end = training->blocks[block + 1].first_slot,
           width = training->trading.factor_count, factors = work->trial->risk.factors;
    double live = (double)(end - first), rho = training->correlation;
    for (size_t k = 0; k < width; k++) strengths[block * width + k] = model && k < factors ? model->strengths[k] : 1;
    if (factors == 0) strengths[block * width] = (float)((1 - rho + rho * fmax(live, 1)) / (1 - rho));
    for (size_t slot = first; slot < end; slot++) index_of[work->market_of_slot[slot]] = UINT32_MAX;
    for (uint32_t i = 0; model && i < model->count; i++) index_of[model->markets[i]] = i;
    for (size_t slot = first; slot < end; slot++) {
        uint32_t index = index_of[work->market_of_slot[slot]];
        if (factors == 0) loadings[slot * width] = (float)(1 / sqrt(live));
        if (model && index != UINT32_MAX)
            memcpy(loadings + slot * width, model->loadings + index * factors, factors * sizeof *loadings);
    }
}

static RiskShape shape_of_block(const Building *work, uint32_t block, const float *loadings, const float *strengths) {
    const TrainingPanel *training = work->training;
    Positions positions = tilt_positions(&training->limits);
    size_t first = training->blocks[block].first_slot, end = training->blocks[block + 1].first_slot,
           width = training->trading.factor_count;
    uint32_t factors = MIN(work->trial->risk.factors, training->trading.factor_count);
    LoadingSums sums[MOST_FACTORS] = {0};
    if (work->trial->risk.factors == 0) return even_risk_shape(positions, training->correlation, (double)(end - first));
    for (const float *own = loadings + first * width; own < loadings + end * width; own += width)
        for (uint32_t k = 0; k < factors; k++)
            sums[k] = (LoadingSums){sums[k].sum + own[k], sums[k].squares + (double)own[k] * own[k]};
    return factor_risk_shape(positions, (double)(end - first), factors, sums, strengths + block * width);
}

/* By each market's mean deviation in the block. Their scale is of no account. */
static void fill_betas(const TrainingPanel *training, uint32_t block, const float *loadings, const float *strengths,
                       float *betas) {
    uint32_t width = training->trading.factor_count, first = training->blocks[block].first_slot,
             end = training->blocks[block + 1].first_slot;
    double exposures[MOST_FACTORS + FACTORS_AT_ONCE] = {0}, total = 0;
    for (size_t slot = first; slot < end; slot++) {
        double sum = 0, count = 0;
        for (const float *size = training->sizes + slot * BLOCK_ROWS; size < training->sizes + (slot + 1) * BLOCK_ROWS;
             size++)
            sum += *size, count += *size > 0;
        betas[slot] = (float)own_deviation(sum / count, loadings + slot * width, strengths, width);
        for (uint32_t k = 0; k < width; k++) exposures[k] += (double)betas[slot] * loadings[slot * width + k];
    }
    for (size_t slot = first; slot < end; slot++)
        total += betas[slot] =
            (float)covariance_with_all(betas[slot], loadings + slot * width, strengths, width, exposures);
    for (size_t slot = first; slot < end; slot++)
        betas[slot] = (float)ratio_or_zero((double)betas[slot] * (end - first), total);
}

static int compare_keys(const void *left, const void *right) {
    return (*(const uint64_t *)left > *(const uint64_t *)right) - (*(const uint64_t *)left < *(const uint64_t *)right);
}

static bool send_hedges(const Building *work, const float *loadings, const float *strengths, Error *error) {
    TrainingPanel *training = work->training;
    const uint32_t slots = training->panel.slot_count,
                   *groups = training->limits.hedges_groups ? work->markets->groups.numbers : NULL;
    uint32_t *by_group = NULL;
    uint64_t *keys = NULL; /* a group and a slot */
    float *betas = NULL;
    bool ok = ALLOCATE(by_group, slots, error) && ALLOCATE(keys, slots, error) && ALLOCATE(betas, slots, error);
    for (uint32_t block = 0; ok && block < training->panel.block_count; block++) {
        uint32_t first = training->blocks[block].first_slot, end = training->blocks[block + 1].first_slot;
        for (uint32_t slot = first; slot < end; slot++)
            keys[slot] = (uint64_t)(groups ? groups[work->market_of_slot[slot]] : 0) << 32 | slot;
        qsort(keys + first, end - first, sizeof *keys, compare_keys);
        for (uint32_t i = first; i < end; i++)
            by_group[i] = (uint32_t)keys[i] | (i + 1 == end || keys[i + 1] >> 32 != keys[i] >> 32 ? ENDS_GROUP : 0);
        if (training->limits.hedges_beta)
            fill_betas(training, block, loadings, strengths + (size_t)block * training->trading.factor_count, betas);
    }
    training->trading.is_neutral = tilt_positions(&training->limits) == POSITIONS_NEUTRAL;
    if (ok) training->trading.by_group = DEVICE_COPY(&training->memory, by_group, slots);
    if (ok && training->limits.hedges_beta) training->trading.betas = DEVICE_COPY(&training->memory, betas, slots);
    memory_free(by_group);
    memory_free(keys);
    memory_free(betas);
    return ok;
}

static bool send_factors(Building *work, Error *error) {
    TrainingPanel *training = work->training;
    uint32_t factors = work->trial->problem->settings.portfolio.factors, *index_of = NULL;
    size_t width =
        work->markets->count > 1 ? (MAX(factors, 1) + FACTORS_AT_ONCE - 1) / FACTORS_AT_ONCE * FACTORS_AT_ONCE : 0;
    float *loadings = NULL, *strengths = NULL;
    training->trading.factor_count = (uint32_t)width;
    bool ok = ALLOCATE(loadings, training->panel.slot_count * width, error) &&
              ALLOCATE(strengths, training->panel.block_count * width, error) &&
              ALLOCATE(index_of, work->markets->count, error) &&
              ALLOCATE(training->shapes, training->panel.block_count, error);
    for (uint32_t block = 0; ok && block < training->panel.block_count; block++) {
        if (width) fill_factors(work, block, index_of, loadings, strengths);
        training->shapes[block] = shape_of_block(work, block, loadings, strengths);
    }
    if (ok) training->trading.loadings = DEVICE_COPY(&training->memory, loadings, training->panel.slot_count * width);
    if (ok)
        training->trading.strengths = DEVICE_COPY(&training->memory, strengths, training->panel.block_count * width);
    ok = ok && (!has_hedges(&training->limits) || send_hedges(work, loadings, strengths, error));
    memory_free(loadings);
    memory_free(strengths);
    memory_free(index_of);
    return ok;
}

static void send_cells(const Building *work) {
    TrainingPanel *training = work->training;
    Trading *trading = &training->trading;
    DeviceWork *memory = &training->memory;
    size_t slots = training->panel.slot_count, cells = slots * BLOCK_ROWS,
           book = book_floats(&training->panel, trading);
    trading->size = DEVICE_SHARE(memory, training->sizes, cells);
    trading->earlier = DEVICE_SHARE(memory, training->earlier, slots);
    trading->later = DEVICE_COPY(memory, work->later, slots);
    trading->earned = DEVICE_COPY(memory, work->earned, cells);
    trading->root_cost = DEVICE_COPY(memory, work->training->root_cost, cells);
    trading->root_share = 1;
    if (work->has_holding_costs) trading->root_holding = DEVICE_COPY(memory, work->root_holding, cells);
    device_clear(memory, DEVICE_TAKE(memory, trading->aim, book), book * sizeof(float));
    for (int kind = 0; kind < REWARD_COUNT; kind++) DEVICE_TAKE(memory, trading->rewards[kind], cells);
}

static bool fill_inputs(const Building *work, Error *error) {
    TrainingPanel *training = work->training;
    Panel *panel = &training->panel;
    DeviceWork passing = {.device = training->memory.device};
    panel->input_count = work->trial->strategy.features.count * work->trial->strategy.window;
    DEVICE_TAKE(&training->memory, panel->inputs, (size_t)panel->input_count * panel->quad_count * BLOCK_ROWS);
    Filling step = {*panel, work->trial->tables.series, .block_of_quad = training->block_of_quad};
    bool ok =
        device_finish(&training->memory, error) && send_scaling(&step.inputs, &passing, &work->trial->strategy, error);
    step.market_of_slot = DEVICE_SHARE(&passing, work->market_of_slot, panel->slot_count);
    step.bars = DEVICE_SHARE(&passing, work->bars, (size_t)panel->slot_count * BLOCK_ROWS);
    if (ok) device_run(&passing, FILL_PANEL, &step, panel->quad_count, 0);
    ok = ok && device_finish(&passing, error);
    device_release(&passing);
    return ok;
}

static bool fill_cells(Building *work, Error *error) {
    enum { FEWEST_ROWS = 2 * BLOCK_ROWS };
    TrainingPanel *training = work->training;
    const Timeline *rows = &work->rows;
    TRY(timeline_create(&work->rows, work->markets->bars, work->ranges, work->markets->count, ALIGN_BY_PERIOD, error));
    if (rows->count < FEWEST_ROWS)
        return FAIL(error,
                    "too few bars: after %u to warm up, the training period has %u, and a committee needs %d; use a "
                    "longer history or shorter `features`",
                    strategy_first_bar(&work->trial->strategy), rows->count, FEWEST_ROWS);
    training->rows = rows->count;
    training->rows_a_year = (rows->count - 1) / years_between(rows->time[0], rows->time[rows->count - 1]);
    TRY(lay_out(work, error) && find_horizon(work, error));
    size_t cells = (size_t)training->panel.slot_count * BLOCK_ROWS;
    TRY(ALLOCATE(training->sizes, cells, error) && ALLOCATE(training->returns, cells, error) &&
        ALLOCATE(work->earned, cells, error) && ALLOCATE(work->training->root_cost, cells, error) &&
        ALLOCATE(training->usual_deviations, work->markets->count, error) &&
        ALLOCATE(work->root_holding, cells, error) && ALLOCATE(work->bars, cells, error) &&
        run_in_parallel(fill_market, work, work->markets->count, (double)cells, error));
    measure_returns(work);
    return device_finish(&training->memory, error);
}

/* Neither part needs the other. */
static bool build_part(void *context, size_t part, Error *error) {
    Building *work = context;
    Trial *trial = work->trial;
    RiskSource source = {work->markets, work->deviations, trial->strategy.period,
                         trial->problem->settings.portfolio.factors, trial->tables.memory.device};
    if (part == 0) return fill_cells(work, error);
    risk_history_destroy(&trial->risk);
    return risk_history_create(&trial->risk, &source, error);
}

static bool build(Building *work, Error *error) {
    TRY(run_in_parallel(build_part, work, 2, trial_training_bars(work->trial), error) && send_factors(work, error));
    if (work->trial->shuffle) risk_history_destroy(&work->trial->risk); /* only a replay would use it again */
    send_cells(work);
    return fill_inputs(work, error);
}

bool training_panel_create(TrainingPanel *training, Trial *trial, Error *error) {
    Building work = {training, trial, trial->markets, trial->ranges[PERIOD_TRAIN],
                     .deviations = trial->tables.deviations};
    *training = (TrainingPanel){.memory.device = trial->tables.memory.device, .market_count = trial->markets->count};
    const PortfolioSettings *settings = &trial->problem->settings.portfolio;
    training->limits = (Sizing){trial->strategy.terms.rules.positions,
                                settings->factors,
                                .moves_to_edge = true,
                                .max_leverage = settings->max_leverage,
                                .buffer = settings->buffer,
                                .hedges_beta = settings->hedges >> HEDGE_BETA & 1,
                                .hedges_groups = settings->hedges >> HEDGE_GROUPS & 1,
                                .follows_benchmark = trial->strategy.terms.rules.positions == POSITIONS_LONG_ONLY &&
                                                     *trial->strategy.terms.baselines.benchmark};
    bool ok = build(&work, error);
    void *owned[] = {work.first_of_market, work.slots_by_market, work.block_of_slot,
                     work.market_of_slot,  work.later,           work.bars,
                     work.earned,          work.root_holding};
    for (size_t i = 0; i < COUNT_OF(owned); i++) memory_free(owned[i]);
    timeline_destroy(&work.rows);
    return ok;
}

void training_panel_destroy(TrainingPanel *training) {
    device_release(&training->memory);
    void *owned[] = {training->blocks,    training->earlier, training->sizes,           training->returns,
                     training->root_cost, training->shapes,  training->usual_deviations};
    for (size_t i = 0; i < COUNT_OF(owned); i++) memory_free(owned[i]);
    *training = (TrainingPanel){0};
}
