#include "tests/support/evaluation.h"

#include "app/cli/bench/made_up.h"
#include "app/core/evolution/islands.h"
#include "app/core/search/decisions.h"
#include "app/core/search/packing.h"
#include "data/base/memory.h"
#include "gpu/scalar_evaluator.h"
#include "tests/support/check.h"
#include "tests/support/genomes.h"

#include "gpu/float_account.h"

static Hardware under_test;

typedef struct {
    Shape shape;
    Rules rules;
    MadeUpMarket markets[2];
    uint32_t count;
    Genome *genomes;
    Evaluator *evaluator;
    Random random;
} Rig;

static Rig rig_for(Rules rules, uint32_t features, uint32_t window, uint32_t bars, uint32_t count) {
    Rig rig = {.shape = {features, window, output_count_for(rules.positions)},
               .rules = rules,
               .count = count,
               .random = random_stream(bars, RANDOM_WORKLOAD)};
    Error error;
    History histories[2];
    for (uint32_t i = 0; i < 2; i++) {
        assert_ok(made_up_market_create(&rig.markets[i], window - 1 + bars, features, i, &error), error);
        histories[i] = rig.markets[i].history;
    }
    EvaluatorSetup setup = {.hardware = under_test,
                            .rules = rules,
                            .feature_count = features,
                            .window = window,
                            .history_count = 2,
                            .histories = histories,
                            .capacity = {count, 3 * count, 400, 800}};
    assert_ok(evaluator_create(&setup, &rig.evaluator, &error), error);
    assert_ok(ALLOCATE(rig.genomes, count, &error), error);
    return rig;
}

static void fill_with_random_genomes(Rig *rig, uint32_t first) {
    for (uint32_t i = first; i < rig->count; i++) {
        uint32_t hidden = random_below(&rig->random, i % 8 ? 4 : 20);
        rig->genomes[i] = random_genome(rig->shape, hidden, random_below(&rig->random, 12 + 4 * hidden), &rig->random);
    }
}

static void rig_destroy(Rig *rig) {
    evaluator_destroy(rig->evaluator);
    genomes_destroy(rig->genomes, rig->count);
    for (uint32_t i = 0; i < 2; i++) made_up_market_destroy(&rig->markets[i]);
}

/* The account a bar at a time, in plain floats. */
static Score score_of_decisions(const Rig *rig, const Job *job, const uint8_t *decisions) {
    Terms terms = terms_for(&rig->rules);
    FloatAccount account;
    Score score;
    float_account_open(&account);
    score_clear(&score, 0, false);
    for (uint32_t step = 0, steps = job->bars.count - 1; step < steps; step++) {
        Quote quote;
        Extremes extremes;
        quotes_fill(&rig->markets[job->history].history, &rig->rules, (Range){job->bars.first + step + 1, 1}, &quote,
                    &extremes);
        if (step % TILE_BARS == 0) float_account_start_tile(&account);
        float_account_step(&account, &terms, decisions[step] & 1, decisions[step] & 2, quote, extremes, terms.extended,
                           step + 1 == steps);
        if ((step + 1) % TILE_BARS == 0 || step + 1 == steps) score_add_tile(&score, &account, 0);
    }
    return score;
}

typedef struct {
    const Job *job;
    const uint8_t *decisions; /* [networks][bars] */
    size_t next;
} Expected;

/* Moves on to the next change, and says whether there is one. */
static bool find_change(Expected *expected) {
    size_t bars = expected->job->bars.count, end = bars * expected->job->networks.count;
    while (expected->next < end && expected->next % bars &&
           expected->decisions[expected->next] == expected->decisions[expected->next - 1])
        expected->next++;
    return expected->next < end;
}

static bool compare_changes(void *context, const DecisionChange *changes, size_t count, Error *error) {
    Expected *expected = context;
    const Job *job = expected->job;
    for (size_t i = 0; i < count; i++, expected->next++)
        if (!find_change(expected) || changes[i].network != job->networks.first + expected->next / job->bars.count ||
            changes[i].bar != job->bars.first + expected->next % job->bars.count ||
            changes[i].decision != expected->decisions[expected->next])
            return FAIL(error, "network %u has a wrong change at bar %u", changes[i].network, changes[i].bar);
    return true;
}

/* Returns how many of the accounts were ruined. */
static uint32_t check_job(const Rig *rig, const Networks *networks, const Job *job, const Score *scores) {
    Error error;
    uint8_t *decisions;
    uint32_t ruined = 0;
    const History *history = &rig->markets[job->history].history;
    float slots[MAX_NODES];
    assert_ok(ALLOCATE(decisions, (size_t)job->networks.count * job->bars.count, &error), error);
    for (uint32_t i = 0; i < job->networks.count; i++) {
        uint8_t *row = decisions + (size_t)i * job->bars.count;
        PackedNetwork network = network_at(networks, job->networks.first + i);
        for (uint32_t bar = 0; bar < job->bars.count; bar++)
            row[bar] = (uint8_t)network_decision(
                network, rig->shape.output_count,
                table_sources(history->features, history->bar_count, job->bars.first + bar, slots));
        Score score = score_of_decisions(rig, job, row);
        assert_memory_equal(&scores[job->first_score + i], &score, sizeof score);
        ruined += score.ruined;
    }
    Expected expected = {job, decisions, 0};
    assert_ok(evaluator_record(rig->evaluator, networks, job, compare_changes, &expected, &error), error);
    assert_false(find_change(&expected));
    memory_free(decisions);
    return ruined;
}

static uint32_t check_jobs(const Rig *rig, Job *jobs, uint32_t job_count) {
    Error error;
    Packer packer = {0};
    Score *scores;
    uint32_t score_count = 0, ruined = 0;
    for (uint32_t i = 0; i < job_count; score_count += jobs[i++].networks.count) jobs[i].first_score = score_count;
    for (uint32_t i = 0; i < rig->count; i++) assert_ok(genome_validate(&rig->genomes[i], rig->shape, &error), error);
    assert_ok(ALLOCATE(scores, score_count, &error) && packer_pack(&packer, rig->genomes, rig->count, &error), error);
    assert_ok(evaluator_score(rig->evaluator, &(Batch){packer.networks, job_count, jobs}, scores, &error), error);
    for (uint32_t i = 0; i < job_count; i++) ruined += check_job(rig, &packer.networks, &jobs[i], scores);
    memory_free(scores);
    packer_destroy(&packer);
    return ruined;
}

static uint32_t check_all_and_destroy(Rig *rig) {
    uint32_t first = rig->shape.window - 1;
    Job job = {.networks = {0, rig->count}, .history = 1, .bars = {first, rig->markets[1].bars.count - first}};
    uint32_t ruined = check_jobs(rig, &job, 1);
    rig_destroy(rig);
    return ruined;
}

static void thousands_of_random_genomes_match_the_scalar_code(void **state) {
    (void)state;
    Rig rig = rig_for((Rules){.costs.fee = 5e-4}, 8, 16, 301, 4099); /* more words than a GPU records at once */
    fill_with_random_genomes(&rig, 0);
    check_all_and_destroy(&rig);
}

static void crowded_blocks_match_the_scalar_code(void **state) {
    (void)state;
    Rig rig = rig_for((Rules){.costs.fee = 5e-4}, 3, 2, 19, 17001);
    fill_with_random_genomes(&rig, 0);
    check_all_and_destroy(&rig);
}

static void empty_deep_and_oversized_networks_match_the_scalar_code(void **state) {
    (void)state;
    Rig rig = rig_for((Rules){.positions = POSITIONS_ALWAYS_IN, .costs.slippage = 1e-4}, 5, 7, 530, 19);
    rig.genomes[0] = random_genome(rig.shape, 0, 0, &rig.random);
    rig.genomes[1] = random_genome(rig.shape, 30, 0, &rig.random);
    rig.genomes[2] = chain_genome(rig.shape, 100, &rig.random);
    rig.genomes[3] = chain_genome(rig.shape, 300, &rig.random); /* past a GPU's limit on programs */
    rig.genomes[4] = wide_genome(rig.shape, 20, &rig.random);
    rig.genomes[5] = wide_genome(rig.shape, 240, &rig.random); /* more scratch than any GPU's shared memory */
    fill_with_random_genomes(&rig, 6);
    check_all_and_destroy(&rig);
}

static void the_largest_and_smallest_windows_match_the_scalar_code(void **state) {
    (void)state;
    const uint32_t shapes[][2] = {{1, 1}, {2, MAX_WINDOW}, {64, 17}, {64, MAX_WINDOW}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        Rig rig = rig_for((Rules){.positions = POSITIONS_LONG_ONLY}, shapes[i][0], shapes[i][1], 600, 21);
        fill_with_random_genomes(&rig, 0);
        check_all_and_destroy(&rig);
    }
}

static void jobs_of_any_length_share_a_batch(void **state) {
    (void)state;
    const Rules rules = {.costs.fee = 1e-4,
                         .costs.slippage = 1e-4,
                         .stop_loss = 1e-3,
                         .take_profit = 2e-3,
                         .costs.carry_long = 0.1,
                         .costs.carry_short = -0.2};
    const uint32_t lengths[] = {2, 3, 32, 33, 34, 256, 257, 258, 512, 513, 514, 1100};
    Rig rig = rig_for(rules, 4, 9, 1200, 100);
    Job jobs[COUNT_OF(lengths) + 1] = {[COUNT_OF(lengths)] = {.bars = {8, 50}}};
    fill_with_random_genomes(&rig, 0);
    for (uint32_t i = 0; i < COUNT_OF(lengths); i++)
        jobs[i] = (Job){.networks = {5 * i, 1 + 3 * i}, .history = i % 2, .bars = {8 + 7 * i, lengths[i]}};
    check_jobs(&rig, jobs, COUNT_OF(jobs));
    rig_destroy(&rig);
}

static void ruined_accounts_match_the_scalar_code(void **state) {
    (void)state;
    Rig rig = rig_for((Rules){.costs.carry_short = 500}, 4, 4, 700, 150);
    fill_with_random_genomes(&rig, 0);
    assert_in_range(check_all_and_destroy(&rig), 5, 145);
}

static void a_job_outside_its_history_is_refused(void **state) {
    (void)state;
    Rig rig = rig_for((Rules){0}, 2, 4, 50, 1);
    Error error;
    Score score;
    fill_with_random_genomes(&rig, 0);
    assert_fails_with(score_genome(rig.evaluator, rig.genomes, 0, (Range){2, 10}, &score, &error), error, "outside");
    assert_fails_with(score_genome(rig.evaluator, rig.genomes, 0, (Range){3, 51}, &score, &error), error, "outside");
    rig_destroy(&rig);
}

int test_evaluation_on(Hardware hardware) {
    Error lack = {.message = "this processor lacks the instructions"};
    if (hardware.backend == BACKEND_CUDA ? !gpu_start(0, &lack) : !cpu_has_vectors(hardware.vectors)) {
        print_message("skipped: %s\n", lack.message);
        return EXIT_SKIPPED;
    }
    under_test = hardware;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thousands_of_random_genomes_match_the_scalar_code),
        cmocka_unit_test(crowded_blocks_match_the_scalar_code),
        cmocka_unit_test(empty_deep_and_oversized_networks_match_the_scalar_code),
        cmocka_unit_test(the_largest_and_smallest_windows_match_the_scalar_code),
        cmocka_unit_test(jobs_of_any_length_share_a_batch),
        cmocka_unit_test(ruined_accounts_match_the_scalar_code),
        cmocka_unit_test(a_job_outside_its_history_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + test_signals_on(hardware);
}
