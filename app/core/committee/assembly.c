#include "app/core/committee/assembly.h"

#include <math.h>
#include <string.h>

#include "app/core/committee/joining.h"
#include "app/core/network/packing.h"
#include "app/core/portfolio/limits.h"
#include "data/base/memory.h"
#include "data/base/parallel.h"
#include "gpu/scalar_evaluator.h"

/* Over a row's live markets. */
typedef struct {
    double live, profit, costs;
    double sums[2], products[SIGNAL_PRODUCTS]; /* of the plain signals and the hedged ones */
} SignalSums;

/* As take_off_hurdle does. */
static void take_off_hurdles(const TrainingPanel *training, float *aim, double crowding) {
    for (const PanelBlock *block = training->blocks; block < training->blocks + training->panel.block_count; block++) {
        size_t first = (size_t)block->first_slot * BLOCK_ROWS, end = (size_t)block[1].first_slot * BLOCK_ROWS;
        double hurdles[BLOCK_ROWS] = {0};
        for (int step = 0; step < HURDLE_STEPS; step++) {
            double counts[BLOCK_ROWS] = {0}, above[BLOCK_ROWS] = {0}, all[BLOCK_ROWS] = {0};
            for (size_t cell = first, row; row = cell % BLOCK_ROWS, cell < end; cell++) {
                double own = training->sizes[cell] > 0 ? aim[cell] : 0;
                counts[row] += own > hurdles[row];
                above[row] += own > hurdles[row] ? own : 0;
                all[row] += own;
            }
            for (size_t row = 0; row < BLOCK_ROWS; row++)
                hurdles[row] = next_hurdle(crowding, counts[row], above[row], all[row]);
        }
        for (size_t cell = first; cell < end; cell++) aim[cell] -= (float)hurdles[cell % BLOCK_ROWS];
    }
}

static double usual_aim(const TrainingPanel *training, const float *aim) {
    double sum = 0;
    for (size_t cell = 0; cell < (size_t)training->panel.slot_count * BLOCK_ROWS; cell++)
        sum += training->sizes[cell] > 0 ? fabsf(aim[cell]) : 0;
    return ratio_or_zero(sum, training->cells);
}

/* The profits are those of the buffered holdings, which it leaves in place of the aim. */
static void sum_rows(const TrainingPanel *training, const float *plain, const float *hedged, float *aim,
                     const Sizing *sizing, SignalSums *rows) {
    double slack = sizing->buffer * sizing->usual_signal,
           lowest = tilt_positions(sizing) == POSITIONS_LONG_ONLY ? 0 : -INFINITY;
    for (size_t block = 0; block < training->panel.block_count; block++, rows += BLOCK_ROWS)
        for (size_t slot = training->blocks[block].first_slot; slot < training->blocks[block + 1].first_slot; slot++) {
            double held =
                training->earlier[slot] == NO_SLOT ? 0 : aim[((size_t)training->earlier[slot] + 1) * BLOCK_ROWS - 1];
            size_t cell = slot * BLOCK_ROWS;
            for (SignalSums *row = rows; row < rows + BLOCK_ROWS; row++, cell++) {
                double size = training->sizes[cell], own[2] = {plain[cell], hedged[cell]}, before = held;
                if (size > 0) held = between(held, size * (aim[cell] - slack), size * (aim[cell] + slack));
                held = greater_of(held, lowest);
                aim[cell] = (float)held;
                if (size == 0) continue;
                row->live++;
                row->costs += fabs(held - before) / size * training->root_cost[cell] * training->root_cost[cell] *
                              training->horizon;
                row->profit += held / size * training->returns[cell];
                for (int side = 0; side < 2; side++) row->sums[side] += own[side];
                for (int i = 0; i < SIGNAL_PRODUCTS; i++) row->products[i] += own[i > 1] * own[i > 0];
            }
        }
}

/* Splits each mean product into what the markets share and what is each one's own, as an analysis of variance does. */
static void fit_products(Sizing *sizing, const SignalSums *rows, uint32_t count) {
    for (int i = 0; i < SIGNAL_PRODUCTS; i++) {
        double within = 0, freedom = 0, between = 0, filled = 0;
        for (const SignalSums *row = rows; row < rows + count; row++) {
            if (row->live == 0) continue;
            double of_sums = row->sums[i > 1] * row->sums[i > 0] / row->live;
            within += row->products[i] - of_sums;
            between += of_sums;
            freedom += row->live - 1;
            filled++;
        }
        sizing->own[i] = ratio_or_zero(within, freedom);
        sizing->common[i] = ratio_or_zero(between - filled * sizing->own[i], filled + freedom);
    }
}

/* The variance of the profits, each in units of the deviation that was foretold for it. */
static double find_calibration(const Sizing *sizing, const TrainingPanel *training, const SignalSums *rows) {
    double count = 0, sum = 0, squares = 0;
    for (uint32_t row = 0; row < training->rows; row++) {
        double variance = rows[row].live > 0 ? foretold_variance(sizing, &training->shapes[row / BLOCK_ROWS]) : 0,
               profit = ratio_or_zero(rows[row].profit, sqrt(variance));
        count += variance > 0;
        sum += profit;
        squares += profit * profit;
    }
    return ratio_or_zero(fmax(squares - ratio_or_zero(sum * sum, count), 0), count);
}

static double trust_in_gain(const Ensemble *committee) {
    static const double CONVINCING_GAIN = 2;
    return fmin(committee->score * committee->score / 2 / CONVINCING_GAIN, 1);
}

/* An edge that has ended leaves only its costs. Trust falls from 1 to 0 as the t-statistic of the profit after costs,
 * in the last quarter of the very bars that were fitted, falls from -1 to -2. */
static double trust_in_latest(const SignalSums *rows, uint32_t count) {
    double sum = 0, squares = 0;
    for (const SignalSums *row = rows + count - count / 4; row < rows + count; row++) {
        sum += row->profit - row->costs;
        squares += (row->profit - row->costs) * (row->profit - row->costs);
    }
    return between(2 + ratio_or_zero(sum, sqrt(squares)), 0, 1);
}

/* A share may go quiet, as in a takeover, and still jump. A bond is calm by nature, and needs its size. */
static bool cap_positions(const Rounds *rounds, Ensemble *committee, Error *error) {
    static const double CALM_VOLATILITY = 0.1, MANY_MARKETS = 100;
    const TrainingPanel *training = &rounds->training;
    const PortfolioSettings *settings = &rounds->trial->problem->settings.portfolio;
    committee->sizing.max_position = settings->max_position;
    if (settings->max_position > 0) return true;
    committee->sizing.max_position =
        fmax(settings->risk, CALM_VOLATILITY) * fmax(MANY_MARKETS / training->market_count, 1);
    for (uint32_t m = 0; m < training->market_count; m++)
        if (training->usual_deviations[m] > 0 &&
            training->usual_deviations[m] * sqrt(training->rows_a_year) < CALM_VOLATILITY)
            buffer_printf(&committee->calm, "%s%ccalm%c", rounds->trial->strategy.symbols[m], 0, 0);
    return buffer_check(&committee->calm, error);
}

static bool calibrate(const Rounds *rounds, DeviceWork *room, Ensemble *committee, Error *error) {
    const TrainingPanel *training = &rounds->training;
    const Trial *trial = rounds->trial;
    Sizing *sizing = &committee->sizing;
    size_t cells = (size_t)training->panel.slot_count * BLOCK_ROWS;
    float *aim = NULL;
    SignalSums *rows = NULL;
    *sizing = training->limits;
    sizing->risk = trial->problem->settings.portfolio.risk / sqrt(training->rows_a_year);
    sizing->correlation = training->correlation;
    sizing->least_deviation = training->least_deviation;
    if (tilt_positions(sizing) == POSITIONS_LONG_ONLY)
        sizing->crowding = sizing->correlation / (1 - sizing->correlation);
    bool ok = cap_positions(rounds, committee, error) && ALLOCATE(aim, 3 * cells, error) &&
              ALLOCATE(rows, (size_t)training->panel.block_count * BLOCK_ROWS, error) &&
              fetch_aim(training, room, trial->strategy.window, committee->members, committee->count, aim + cells,
                        aim + 2 * cells, aim, error);
    if (ok) {
        sizing->usual_signal = usual_aim(training, aim);
        if (sizing->crowding > 0) take_off_hurdles(training, aim, sizing->crowding);
        sum_rows(training, aim + cells, aim + 2 * cells, aim, sizing, rows);
        fit_products(sizing, rows, training->rows);
        committee->trust_in_gain = trust_in_gain(committee);
        committee->trust_in_latest = trust_in_latest(rows, training->rows);
        double share = committee->trust_in_gain * committee->trust_in_latest;
        sizing->calibration = ratio_or_zero(find_calibration(sizing, training, rows), share * share);
    }
    memory_free(aim);
    memory_free(rows);
    return ok;
}

/* A member's weight is divided between holding, by the square of its mean signal, and its features, by how far its
 * signal moves when each is held at its centre. */
enum { SAMPLED_QUADS = 32, SAMPLED_ROWS = 8, SAMPLES = SAMPLED_QUADS * SAMPLED_ROWS * QUAD_SLOTS, MOST_PROBED = 16 };
/* Many members share the samples out, since their errors cancel. */
enum { MEMBERS_A_SAMPLE = 200 };

typedef struct {
    double samples, sum, squares;
    uint32_t count;
    uint16_t features[MOST_PROBED];
    double moved[MOST_PROBED];
} Sensitivity;

typedef struct {
    Shape shape;
    Packer packer;
    uint32_t sample_count;
    float *samples; /* [sample][feature][lag] */
    Sensitivity *found;
} Probing;

static bool take_samples(Probing *work, const TrainingPanel *training, Error *error) {
    DeviceWork reading = {.device = training->memory.device};
    const Panel *panel = &training->panel;
    size_t inputs = panel->input_count;
    Random random = random_stream(0, RANDOM_WORKLOAD);
    uint32_t *words;
    TRY(ALLOCATE(work->samples, SAMPLES * inputs, error) && ALLOCATE(words, inputs * BLOCK_ROWS, error));
    for (uint32_t i = 0, block = 0; panel->quad_count && i < SAMPLED_QUADS; i++) {
        uint32_t quad = (uint32_t)((i + random_unit(&random)) * panel->quad_count / SAMPLED_QUADS);
        while (quad >= training->blocks[block + 1].first_quad) block++;
        uint32_t slots = training->blocks[block + 1].first_slot - training->blocks[block].first_slot -
                         (quad - training->blocks[block].first_quad) * QUAD_SLOTS;
        device_read_rows(&reading, words, panel->inputs + (size_t)quad * BLOCK_ROWS, BLOCK_ROWS * sizeof *words, inputs,
                         (size_t)panel->quad_count * BLOCK_ROWS * sizeof *words);
        for (uint32_t k = 0; k < SAMPLED_ROWS * MIN(slots, QUAD_SLOTS); k++, work->sample_count++)
            for (size_t input = 0; input < inputs; input++)
                work->samples[work->sample_count * inputs + input] =
                    (float)(int8_t)(words[input * BLOCK_ROWS +
                                          (size_t)(k % SAMPLED_ROWS) * (BLOCK_ROWS / SAMPLED_ROWS)] >>
                                    8 * (k / SAMPLED_ROWS)) /
                    INPUT_STEPS;
    }
    memory_free(words);
    return device_finish(&reading, error);
}

static bool probe_member(void *context, size_t member, Error *error) {
    const Probing *work = context;
    PackedNetwork network = network_at(&work->packer.networks, (uint32_t)member);
    Sensitivity *found = &work->found[member];
    size_t window = work->shape.window, count = work->shape.feature_count * window,
           stride = 1 + work->packer.networks.count / MEMBERS_A_SAMPLE;
    float slots[MAX_NODES], *inputs;
    for (uint32_t i = network.first_connection[0]; i < network.first_connection[network.row_count]; i++) {
        uint32_t source = network.connections[i].source, k = 0;
        while (k < found->count && found->features[k] != source / MAX_WINDOW) k++;
        if (source < FIRST_SLOT_SOURCE && k == found->count && k < MOST_PROBED)
            found->features[found->count++] = (uint16_t)(source / MAX_WINDOW);
    }
    TRY(ALLOCATE(inputs, count, error));
    BarSources sources = {inputs, (ptrdiff_t)window, 1, slots, 1};
    for (size_t i = member % stride; i < work->sample_count; i += stride) {
        const float *sample = work->samples + i * count;
        memcpy(inputs, sample, count * sizeof *inputs);
        double signal = network_signal(network, -1, sources);
        found->samples++;
        found->sum += signal;
        found->squares += signal * signal;
        for (uint32_t k = 0; k < found->count; k++) {
            size_t first = found->features[k] * window;
            memset(inputs + first, 0, window * sizeof *inputs);
            double change = signal - network_signal(network, -1, sources);
            found->moved[k] += change * change;
            memcpy(inputs + first, sample + first, window * sizeof *inputs);
        }
    }
    memory_free(inputs);
    return true;
}

static void share_out(Ensemble *committee, const Member *member, const Sensitivity *found) {
    double moved = 0, constant = member->hedged || found->squares == 0
                                     ? 0
                                     : found->sum * found->sum / found->samples / found->squares;
    for (uint32_t k = 0; k < found->count; k++) moved += found->moved[k];
    if (moved > 0 || member->kind == MEMBER_HOLD) committee->holding += member->weight * (moved > 0 ? constant : 1);
    for (uint32_t k = 0; k < found->count; k++)
        committee->drivers[found->features[k]] +=
            member->weight * (moved > 0 ? (1 - constant) * found->moved[k] / moved : 1.0 / found->count);
}

static bool find_drivers(const Rounds *rounds, Ensemble *committee, Error *error) {
    Probing work = {.shape = strategy_shape(&rounds->trial->strategy)};
    Genome *genomes = NULL;
    bool ok = ALLOCATE(genomes, committee->count, error) && ALLOCATE(work.found, committee->count, error);
    for (uint32_t k = 0; ok && k < committee->count; k++) genomes[k] = committee->members[k].genome;
    ok = ok && packer_pack(&work.packer, genomes, committee->count, error) &&
         take_samples(&work, &rounds->training, error) &&
         run_in_parallel(probe_member, &work, committee->count, (double)committee->count * SAMPLES, error);
    for (uint32_t k = 0; ok && k < committee->count; k++)
        if (committee->members[k].kind != MEMBER_TREND) share_out(committee, &committee->members[k], &work.found[k]);
    packer_destroy(&work.packer);
    memory_free(work.samples);
    memory_free(work.found);
    memory_free(genomes);
    return ok;
}

typedef struct {
    const Rounds *rounds;
    DeviceWork *room;
} Finishing;

/* Neither part needs the other. */
static bool finish_part(void *context, size_t part, Error *error) {
    const Finishing *work = context;
    Ensemble *committee = &work->rounds->trial->strategy.ensemble;
    return part ? find_drivers(work->rounds, committee, error) : calibrate(work->rounds, work->room, committee, error);
}

bool committee_assemble(const Rounds *rounds, DeviceWork *room, const Leader *leaders, bool for_trading, Error *error) {
    Ensemble *committee = &rounds->trial->strategy.ensemble, late = {0};
    double gain = 0, total = 0;
    bool ok = !leaders || rounds_weigh(rounds, room, leaders, &late, &gain, error);
    /* A gain is half of the square of the score that would give it. */
    *committee = (Ensemble){.lowest_signal = -1};
    ok = ok && ensemble_append_gains(committee, rounds->joined.gains, rounds->joined.round_count, error) &&
         ensemble_append_gains(committee, &gain, leaders != NULL, error);
    for (uint32_t round = 0; round < committee->round_count; round++) committee->score += committee->gains[round];
    committee->score = sqrt(2 * committee->score);
    ok = ok && (!for_trading || ensemble_append(committee, rounds->joined.members, rounds->joined.count, error));
    for (uint32_t i = 0; ok && for_trading && i < late.count; i++)
        ok = late.members[i].weight == 0 || ensemble_append(committee, &late.members[i], 1, error);
    for (uint32_t k = 0; k < committee->count; k++) total += committee->members[k].weight;
    for (uint32_t k = 0; total > 0 && k < committee->count; k++) committee->members[k].weight /= total;
    ok = ok &&
         (!for_trading || run_in_parallel(finish_part, &(Finishing){rounds, room}, 2, rounds->training.cells, error));
    ensemble_destroy(&late);
    return ok;
}
