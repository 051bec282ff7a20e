#include <math.h>
#include <stdio.h>

#include "app/core/evolution/variation.h"
#include "app/core/search/search.h"
#include "app/core/verdict/shuffle.h"
#include "app/workflow/settings/settings.h"
#include "data/base/memory.h"
#include "gpu/scalar_evaluator.h"
#include "gpu/sent_bars.h"
#include "gpu/signal_scores.h"
#include "tests/support/check.h"
#include "tests/support/evaluation.h"
#include "tests/support/genomes.h"
#include "tests/support/walks.h"

enum { PANELS = 3, MOST_BLOCKS = 40, MOST_JOBS = 24 };

static Device under_test;
static const Device PLAINEST = {.vectors = VECTORS_PORTABLE};

/* On the host. */
typedef struct {
    Panel panel;
    PanelBlock blocks[MOST_BLOCKS + 1];
    uint32_t first_block[MOST_BLOCKS + 1];
    float *reward;
} MadePanel;

typedef struct {
    Shape shape;
    Random random;
    DeviceWork memory;
    MadePanel made[PANELS];
    Panel sent[PANELS];
    uint32_t count, job_count;
    Genome *genomes;
    Packer packer;
    SignalJob jobs[MOST_JOBS];
    uint8_t takes_block[MOST_JOBS][MOST_BLOCKS];
} SignalRig;

static int8_t *input_at(const Panel *panel, size_t input, uint32_t block, uint32_t slot, uint32_t row) {
    uint32_t index = slot - panel->blocks[block].first_slot;
    return (int8_t *)&panel->inputs[(input * panel->quad_count + panel->blocks[block].first_quad + index / QUAD_SLOTS) *
                                        BLOCK_ROWS +
                                    row] +
           index % QUAD_SLOTS;
}

static float *random_floats(size_t count, Random *random) {
    Error error;
    float *values;
    assert_ok(ALLOCATE(values, count, &error), error);
    for (size_t i = 0; i < count; i++) values[i] = random_bell(random);
    return values;
}

/* Each block has from none to `most_slots` slots, and chunks end at random. */
static void make_panel(SignalRig *rig, uint32_t index, uint32_t blocks, uint32_t most_slots) {
    Error error;
    MadePanel *made = &rig->made[index];
    Panel *panel = &made->panel;
    *panel = (Panel){rig->shape.feature_count * rig->shape.window, blocks, .blocks = made->blocks, made->first_block};
    for (uint32_t i = 0; i < blocks; i++) {
        uint32_t slots = random_below(&rig->random, most_slots + 1);
        made->blocks[i + 1] =
            (PanelBlock){panel->slot_count += slots, panel->quad_count += (slots + QUAD_SLOTS - 1) / QUAD_SLOTS};
        if (i + 1 == blocks || random_chance(&rig->random, 0.3)) made->first_block[++panel->chunk_count] = i + 1;
    }
    size_t words = (size_t)panel->input_count * panel->quad_count * BLOCK_ROWS;
    assert_ok(ALLOCATE(panel->inputs, words, &error), error);
    for (uint32_t block = 0; block < blocks; block++)
        for (uint32_t slot = made->blocks[block].first_slot; slot < made->blocks[block + 1].first_slot; slot++)
            for (uint32_t i = 0; i < panel->input_count * BLOCK_ROWS; i++)
                *input_at(panel, i / BLOCK_ROWS, block, slot, i % BLOCK_ROWS) =
                    (int8_t)((int)random_below(&rig->random, 255) - 127);
    made->reward = random_floats((size_t)panel->slot_count * BLOCK_ROWS, &rig->random);
    rig->sent[index] = *panel;
    rig->sent[index].blocks = DEVICE_COPY(&rig->memory, made->blocks, blocks + 1);
    rig->sent[index].first_block = DEVICE_COPY(&rig->memory, made->first_block, blocks + 1);
    rig->sent[index].inputs = DEVICE_COPY(&rig->memory, panel->inputs, words);
}

/* Products of factors, as rounds evolve them, some of which are then changed in any way. */
static Genome evolved_genome(Shape shape, Random *random) {
    Error error;
    EvolutionSettings settings = DEFAULT_EVOLUTION;
    Genome genome;
    settings.factor_rate = 0.3;
    settings.initial_connections = 2;
    settings.activations |= 1U << ACTIVATION_GATE;
    assert_ok(genome_create(&genome, 16, 48, &error), error);
    const Variation change = {&genome, &settings, shape, random, .gate_rate = 0.6};
    genome_found(&change);
    for (uint32_t left = random_below(random, 8); left > 0; left--) genome_mutate(&change, NULL);
    return genome;
}

static SignalRig *rig_for(Device device, uint32_t features, uint32_t window, uint32_t count) {
    Error error;
    SignalRig *rig;
    assert_ok(ALLOCATE(rig, 1, &error), error);
    *rig =
        (SignalRig){{features, window, 1}, random_stream(count, RANDOM_WORKLOAD), {.device = device}, .count = count};
    assert_ok(ALLOCATE(rig->genomes, count, &error), error);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t hidden = random_below(&rig->random, i % 8 ? 3 : 9);
        rig->genomes[i] =
            i % 2 ? evolved_genome(rig->shape, &rig->random)
                  : random_genome(rig->shape, hidden, random_below(&rig->random, 8 + 4 * hidden), &rig->random);
    }
    return rig;
}

static void rig_destroy(SignalRig *rig) {
    for (uint32_t i = 0; i < PANELS; i++) {
        memory_free(rig->made[i].panel.inputs);
        memory_free(rig->made[i].reward);
    }
    device_release(&rig->memory);
    genomes_destroy(rig->genomes, rig->count);
    packer_destroy(&rig->packer);
    memory_free(rig);
}

static void add_job(SignalRig *rig, Range networks, uint32_t panel, double share_of_blocks) {
    uint8_t *takes_block = rig->takes_block[rig->job_count];
    for (uint32_t i = 0; i < MOST_BLOCKS; i++) takes_block[i] = random_chance(&rig->random, share_of_blocks);
    const float *reward =
        DEVICE_COPY(&rig->memory, rig->made[panel].reward, (size_t)rig->sent[panel].slot_count * BLOCK_ROWS);
    rig->jobs[rig->job_count++] =
        (SignalJob){networks, &rig->sent[panel], reward, DEVICE_COPY(&rig->memory, takes_block, MOST_BLOCKS)};
}

static void block_profits(const SignalRig *rig, const MadePanel *made, PackedNetwork network, uint32_t block,
                          float profits[BLOCK_ROWS]) {
    float slots[MAX_NODES], inputs[1024];
    for (uint32_t slot = made->blocks[block].first_slot; slot < made->blocks[block + 1].first_slot; slot++)
        for (uint32_t row = 0; row < BLOCK_ROWS; row++) {
            for (uint32_t i = 0; i < made->panel.input_count; i++)
                inputs[i] = (float)*input_at(&made->panel, i, block, slot, row) / INPUT_STEPS;
            float signal = network_signal(network, -1, (BarSources){inputs, rig->shape.window, 1, slots, 1});
            profits[row] = fmaf(signal, made->reward[slot * BLOCK_ROWS + row], profits[row]);
        }
}

static float folded(float *values, uint32_t count) {
    for (uint32_t half = count / 2; half; half /= 2)
        for (uint32_t i = 0; i < half; i++) values[i] += values[i + half];
    return *values;
}

/* The rules of gpu/panel.h, a row at a time. */
static SignalScore plain_score(const SignalRig *rig, uint32_t job, PackedNetwork network) {
    const MadePanel *made = &rig->made[rig->jobs[job].panel - rig->sent];
    double sum = 0, square = 0;
    for (uint32_t chunk = 0; chunk < made->panel.chunk_count; chunk++) {
        float sums[BLOCK_SPANS] = {0}, squares[BLOCK_SPANS] = {0};
        for (uint32_t block = made->first_block[chunk]; block < made->first_block[chunk + 1]; block++) {
            float profits[BLOCK_ROWS] = {0};
            if (rig->takes_block[job][block]) block_profits(rig, made, network, block, profits);
            for (size_t span = 0; span < BLOCK_SPANS; span++) {
                float profit = folded(profits + span * SPAN_ROWS, SPAN_ROWS);
                sums[span] += profit;
                squares[span] += profit * profit;
            }
        }
        sum += folded(sums, BLOCK_SPANS);
        square += folded(squares, BLOCK_SPANS);
    }
    return (SignalScore){(float)sum, (float)square};
}

static void check_jobs(SignalRig *rig) {
    Error error;
    SignalLaunch launch = {.work.device = rig->memory.device};
    DeviceWork on_host = {rig->memory.device, .lies_on_host = true};
    SignalScore *scores = device_take(&on_host, (size_t)rig->job_count * rig->count * sizeof *scores);
    uint32_t earning = 0, checked = 0;
    assert_ok(device_finish(&on_host, &error) && device_finish(&rig->memory, &error) &&
                  packer_pack(&rig->packer, rig->genomes, rig->count, &error),
              error);
    for (int again = 0; again < 2; again++)
        assert_ok(signal_launch_score(&launch, &rig->packer.networks, rig->shape.window, rig->jobs, rig->job_count,
                                      scores, &error),
                  error);
    for (uint32_t job = 0; job < rig->job_count; job++)
        for (uint32_t i = 0; i < rig->jobs[job].networks.count; i++, checked++) {
            SignalScore expected =
                plain_score(rig, job, network_at(&rig->packer.networks, rig->jobs[job].networks.first + i));
            assert_near(scores[checked].sum, expected.sum, 0);
            assert_near(scores[checked].squares, expected.squares, 0);
            earning += expected.squares > 0;
        }
    assert_true(earning > checked / 2);
    signal_launch_destroy(&launch);
    device_release(&on_host);
    rig_destroy(rig);
}

static void a_score_is_what_arithmetic_says(void **state) {
    (void)state;
    Error error;
    DeviceWork memory = {.device = under_test};
    DeviceWork on_host = {under_test, .lies_on_host = true};
    SignalLaunch launch = {.work.device = under_test};
    uint32_t inputs[2][BLOCK_ROWS] = {{0}};
    float reward[2][BLOCK_ROWS];
    SignalScore *score = device_take(&on_host, sizeof *score);
    for (uint32_t row = 0; row < BLOCK_ROWS; row++) {
        inputs[1][row] = row % 2 ? 0x0808 : 0xa0a0; /* two markets, at 1/4 and -3 */
        reward[0][row] = reward[1][row] = row < SPAN_ROWS ? 4 : 1;
    }
    const Networks twice_the_input = {1,
                                      (uint32_t[]){0, 1},
                                      (uint32_t[]){0},
                                      &(Row){.activation = ACTIVATION_IDENTITY},
                                      (uint32_t[]){0, 1},
                                      &(Connection){MAX_WINDOW, 2}};
    const PanelBlock blocks[] = {{0, 0}, {2, 1}};
    const uint32_t first_block[] = {0, 1};
    const Panel panel = {2,
                         1,
                         1,
                         2,
                         1,
                         DEVICE_COPY(&memory, blocks, 2),
                         DEVICE_COPY(&memory, first_block, 2),
                         DEVICE_COPY(&memory, inputs, 2)};
    const SignalJob job = {{0, 1}, &panel, DEVICE_COPY(&memory, reward, 2), device_copy(&memory, "\1", 1)};
    assert_ok(device_finish(&on_host, &error) && device_finish(&memory, &error) &&
                  signal_launch_score(&launch, &twice_the_input, 1, &job, 1, score, &error),
              error);
    /* The signals are -1 and 0.5 in turn, so a span of both markets earns -4 times its reward. */
    assert_near(score->sum, -16 - 3 * 4, 0);
    assert_near(score->squares, 256 + 3 * 16, 0);
    signal_launch_destroy(&launch);
    device_release(&on_host);
    device_release(&memory);
}

static void thousands_of_random_signal_networks_match_the_scalar_code(void **state) {
    (void)state;
    SignalRig *rig = rig_for(under_test, 18, 1, 3003);
    make_panel(rig, 0, 4, 6);
    add_job(rig, (Range){0, 2000}, 0, 1);
    add_job(rig, (Range){2000, 1003}, 0, 1);
    check_jobs(rig);
}

static void jobs_of_any_size_on_ragged_panels_share_a_launch(void **state) {
    (void)state;
    SignalRig *rig = rig_for(under_test, 5, 3, 200);
    make_panel(rig, 0, MOST_BLOCKS, 1);
    make_panel(rig, 1, 9, 53);
    make_panel(rig, 2, 23, 5);
    for (uint32_t i = 0; i < MOST_JOBS - 1; i++) add_job(rig, (Range){3 * i, i * i % 75}, i % PANELS, 0.5);
    add_job(rig, (Range){0, 9}, 0, 0);
    check_jobs(rig);
}

static void empty_deep_and_oversized_signal_networks_match_the_scalar_code(void **state) {
    (void)state;
    SignalRig *rig = rig_for(under_test, 6, 2, 30);
    const Genome unusual[] = {
        random_genome(rig->shape, 0, 0, &rig->random),  random_genome(rig->shape, 30, 0, &rig->random),
        random_genome(rig->shape, 0, 90, &rig->random), random_genome(rig->shape, 40, 400, &rig->random),
        chain_genome(rig->shape, 20, &rig->random),     chain_genome(rig->shape, 900, &rig->random),
        wide_genome(rig->shape, 9, &rig->random),       wide_genome(rig->shape, 240, &rig->random)};
    for (size_t i = 0; i < COUNT_OF(unusual); i++) {
        genome_destroy(&rig->genomes[3 * i]);
        rig->genomes[3 * i] = unusual[i];
    }
    make_panel(rig, 0, 10, 6);
    add_job(rig, (Range){0, 30}, 0, 1);
    add_job(rig, (Range){12, 15}, 0, 0.5);
    check_jobs(rig);
}

static void one_plane_or_hundreds_match_the_scalar_code(void **state) {
    (void)state;
    const uint32_t shapes[][2] = {{1, 1}, {45, 1}, {40, 16}, {2, MAX_WINDOW}, {MAX_FEATURES, 1}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        SignalRig *rig = rig_for(under_test, shapes[i][0], shapes[i][1], 80);
        genome_destroy(&rig->genomes[70]);
        rig->genomes[70] = random_genome(rig->shape, 2, 300, &rig->random);
        make_panel(rig, 0, 4, 6);
        add_job(rig, (Range){0, 80}, 0, 1);
        check_jobs(rig);
    }
}

/* A committee's trial on ragged markets with a changing universe, to the end of its second round. */
typedef struct {
    Bars bars[21];
    SearchSettings settings;
    Problem problem;
    Trial trial;
    float *features;
    size_t feature_count;
    TrialResults results;
} Grown;

static void make_markets(Grown *grown) {
    Error error;
    for (uint32_t m = 0; m < COUNT_OF(grown->bars); m++) {
        Bars *bars = &grown->bars[m];
        make_walk(bars, m, m ? 900 - 9 * m : 2500, 0, 2);
        delay_bars(bars, (m ? 1600 + 4 * m : 0) * MICROSECONDS_A_DAY + m % 2 * MICROSECONDS_AN_HOUR);
        memory_free(bars->market);
        assert_ok(ALLOCATE(bars->market, 8, &error) && ALLOCATE(bars->in_universe, bars->count, &error), error);
        snprintf(bars->market, 8, "M%02u", m);
        for (uint32_t bar = 0; bar < bars->count; bar++) {
            double day = floor((double)bars->time[bar] / MICROSECONDS_A_DAY),
                   common = 1 + 0.02 * sin(day * 1.7) + 0.02 * sin(day * 0.9 + m);
            bars->in_universe[bar] = (bar / 50 + m) % 7 != 0;
            for (double *const *price = (double *const[]){bars->open, bars->high, bars->low, bars->close, NULL}; *price;
                 price++)
                (*price)[bar] *= common;
            bars->volume[bar] = 1 + (bar * (m + 3)) % 17;
        }
    }
}

static void grow(Grown *grown, Hardware hardware, const char *positions) {
    static const Cluster ALONE = {0};
    Error error;
    Settings *settings;
    Search *search;
    make_markets(grown);
    assert_ok(ALLOCATE(settings, 1, &error), error);
    settings_set_defaults(settings, MODELS[1]);
    const char *const given[][2] = {
        {"positions", positions},
        {"round-length", "2"},
        {"population", "16"},
        {"islands", "14"},
        {"carry-short", "2%"},
        {"fee", "1bp"},
        {"split", "90/0/10"},
        {"window", "2"},
        {"add-features", "rsi:3,macd:2:5,hour,of:M03:smooth:3:rank:atr:2,smooth:40:common:stochastic,"
                         "ema:5,adx:4,plus-di:3,minus-di:3,donchian,rank:every:1w:adx:1,smooth:3:every:1mo:range"}};
    for (size_t i = 0; i < COUNT_OF(given); i++)
        assert_ok(setting_assign(setting_find(given[i][0]), settings, given[i][1], &error), error);
    settings->search.hardware = hardware;
    ProblemSource source = settings_problem(settings);
    source.bars = grown->bars;
    source.bar_sets = COUNT_OF(grown->bars);
    assert_ok(problem_create(&grown->problem, &source, &error) &&
                  trial_create(&grown->trial, &grown->problem, grown->problem.periods, random_stream(1, RANDOM_SEARCH),
                               0, &error) &&
                  search_create(&grown->trial, 1, &ALONE, 1, &search, &error),
              error);
    for (int generation = 0; generation < 5; generation++) assert_ok(search_step(search, 0, &error), error);
    assert_ok(search_take_strategies(search, true, &error) && trial_replay(&grown->trial, &grown->results, &error),
              error);
    FeatureTables *tables = &grown->problem.features;
    for (uint32_t m = 0; m < tables->count; m++)
        grown->feature_count += (size_t)tables->tables->feature_count * grown->bars[m].count;
    assert_ok(ALLOCATE(grown->features, grown->feature_count, &error), error);
    device_read(&tables->memory, grown->features, tables->tables->values, grown->feature_count * sizeof(float));
    assert_ok(device_finish(&tables->memory, &error), error);
    search_destroy(search);
    memory_free(settings);
}

static void grown_destroy(Grown *grown) {
    trial_results_destroy(&grown->results);
    trial_destroy(&grown->trial);
    problem_destroy(&grown->problem);
    for (size_t m = 0; m < COUNT_OF(grown->bars); m++) bars_destroy(&grown->bars[m]);
    memory_free(grown->features);
}

static void assert_sent(DeviceWork *work, const double *sent, const double *expected, uint32_t count) {
    Error error;
    double *found;
    assert_ok(ALLOCATE(found, count, &error), error);
    device_read(work, found, sent, count * sizeof *found);
    assert_ok(device_finish(work, &error), error);
    assert_memory_equal(found, expected, count * sizeof *found);
    memory_free(found);
}

static void a_shuffle_on_the_device_has_the_bits_of_the_hosts(void **state) {
    (void)state;
    enum { COUNT = 3 };
    Error error;
    Bars real[COUNT], shuffled[COUNT] = {{0}};
    Periods periods[COUNT];
    Shuffler shuffler;
    BarOrigins origins = {0};
    SentBars sent_real, sent;
    for (uint32_t m = 0; m < COUNT; m++) {
        make_walk(&real[m], m, 700 - 100 * m, 0, 2);
        periods[m] = (Periods){{{20, 600 - 100 * m}}};
    }
    assert_ok(bars_add_extra(&real[1], "x", &error), error);
    for (uint32_t bar = 0; bar < real[1].count; bar++) real[1].extras->values[bar] = bar / 3.0;
    assert_ok(shuffler_create(&shuffler, real, periods, COUNT, 0, &error) &&
                  ALLOCATE(origins.sources, shuffler.bar_count, &error) &&
                  ALLOCATE(origins.scales, shuffler.bar_count, &error) &&
                  shuffler_draw(&shuffler, random_stream(1, RANDOM_SHUFFLE), shuffled, origins, &error),
              error);
    assert_ok(sent_bars_create(&sent_real, shuffler.kept, COUNT, under_test, &error), error);
    assert_ok(sent_bars_shuffle(&sent, &sent_real, origins, &error), error);
    assert_sent(&sent.memory, sent.markets[1].extras->values, shuffled[1].extras->values, shuffled[1].count);
    for (uint32_t m = 0; m < COUNT; m++) {
        const Bars *own = &sent.markets[m], *host = &shuffled[m];
        const double *columns[][2] = {{own->open, host->open},
                                      {own->high, host->high},
                                      {own->low, host->low},
                                      {own->close, host->close},
                                      {own->volume, host->volume}};
        assert_int_equal(own->count, 620 - 100 * m);
        assert_memory_not_equal(host->close, real[m].close, own->count * sizeof(double));
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            assert_sent(&sent.memory, columns[i][0], columns[i][1], own->count);
        bars_destroy(&real[m]);
        bars_destroy(&shuffled[m]);
    }
    sent_bars_destroy(&sent);
    sent_bars_destroy(&sent_real);
    shuffler_destroy(&shuffler);
    memory_free(origins.sources);
    memory_free(origins.scales);
}

static Hardware hardware_under_test;

static void every_step_of_a_committee_has_the_bits_of_the_plainest_code(void **state) {
    (void)state;
    Error error;
    for (int neutral = 0; neutral < 2; neutral++) {
        Grown *grown;
        Hardware hardware = hardware_under_test;
        hardware.memory_mebibytes = neutral ? 1 : 0;
        hardware.longest_launch = neutral ? 1e-6 : 0;
        assert_ok(ALLOCATE(grown, 2, &error), error);
        grow(&grown[0], (Hardware){BACKEND_CPU, .vectors = PLAINEST.vectors}, neutral ? "neutral" : "long-short");
        grow(&grown[1], hardware, neutral ? "neutral" : "long-short");
        for (size_t i = 0; i < grown->feature_count; i++)
            if (grown[0].features[i] != grown[1].features[i] &&
                !(isnan(grown[0].features[i]) && isnan(grown[1].features[i])))
                check_failed(__FILE__, __LINE__, "value %zu of the features is %a, not %a", i,
                             (double)grown[1].features[i], (double)grown[0].features[i]);
        for (size_t m = 0; m < COUNT_OF(grown->bars); m++)
            assert_memory_equal(grown[0].problem.features.deviations[m] + DEVIATION_BARS,
                                grown[1].problem.features.deviations[m] + DEVIATION_BARS,
                                (grown->bars[m].count - DEVIATION_BARS) * sizeof(float));
        const Ensemble *expected = &grown[0].trial.strategy.ensemble, *found = &grown[1].trial.strategy.ensemble;
        assert_memory_equal(&grown[0].trial.strategy.scaling.spread, &grown[1].trial.strategy.scaling.spread,
                            sizeof grown->trial.strategy.scaling.spread);
        assert_true(expected->round_count == 4 && expected->gains[1] > 0 && expected->gains[2] > 0);
        for (uint32_t round = 0; round < expected->round_count; round++)
            assert_near(found->gains[round], expected->gains[round], 0);
        assert_near(found->sizing.calibration, expected->sizing.calibration, 0);
        assert_near(found->holding, expected->holding, 0);
        assert_near(grown[1].results.periods[PERIOD_TEST].own.figures.of[FIGURE_LOG_RETURN],
                    grown[0].results.periods[PERIOD_TEST].own.figures.of[FIGURE_LOG_RETURN], 0);
        grown_destroy(&grown[0]);
        grown_destroy(&grown[1]);
        memory_free(grown);
    }
}

int test_signals_on(Hardware hardware) {
    Error error;
    hardware_under_test = hardware;
    if (!device_open(&under_test, hardware, (WorkEstimate){0}, (char[DESCRIPTION_SIZE]){0}, &error)) return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_score_is_what_arithmetic_says),
        cmocka_unit_test(thousands_of_random_signal_networks_match_the_scalar_code),
        cmocka_unit_test(jobs_of_any_size_on_ragged_panels_share_a_launch),
        cmocka_unit_test(empty_deep_and_oversized_signal_networks_match_the_scalar_code),
        cmocka_unit_test(one_plane_or_hundreds_match_the_scalar_code),
        cmocka_unit_test(a_shuffle_on_the_device_has_the_bits_of_the_hosts),
        cmocka_unit_test(every_step_of_a_committee_has_the_bits_of_the_plainest_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
