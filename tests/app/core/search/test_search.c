#include <math.h>
#include <string.h>

#include "app/cli/bench/workloads.h"
#include "app/core/champion/fitness.h"
#include "app/core/search/worker.h"
#include "data/base/memory.h"
#include "tests/support/check.h"

enum { ISLANDS = 4, POPULATION = 24 };

static Error error;
static PreparedWorkload prepared;
static Trial trials[3];
static Evaluator *evaluator; /* scores apart from the search */

static int set_up(void **state) {
    (void)state;
    Workload workload = {"small", ISLANDS * POPULATION, 600, .generations = 1};
    Hardware cpu = {.backend = BACKEND_CPU};
    assert_ok(prepared_workload_create(&prepared, &workload, cpu, &error), error);
    prepared.problem.settings.record = RECORD_ALL;
    const Strategy *strategy = &prepared.problem.strategy;
    EvaluatorSetup setup = {.hardware = cpu,
                            .rules = strategy->terms.rules,
                            .feature_count = strategy->features.count,
                            .window = strategy->window,
                            .history_count = 1,
                            .histories = &prepared.market.history,
                            .capacity = {1, 1, MAX_NODES, MAX_CONNECTIONS}};
    assert_ok(evaluator_create(&setup, &evaluator, &error), error);
    assert_ok(trial_create(trials, &prepared.problem, &prepared.periods, random_stream(1, RANDOM_WORKLOAD), 0, &error),
              error);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(trials); i++) trial_destroy(&trials[i]);
    evaluator_destroy(evaluator);
    prepared_workload_destroy(&prepared);
    return 0;
}

static Search *searched(Trial *first, uint32_t count, uint32_t generations) {
    static const Cluster ALONE = {0};
    Search *search;
    assert_ok(search_create(first, count, &ALONE, 1, &search, &error), error);
    while (search_generation(search) < generations) assert_ok(search_step(search, 0, &error), error);
    return search;
}

static Score score_alone(const Genome *genome, Range bars) {
    Packer packer = {0};
    Score score;
    assert_ok(packer_pack(&packer, genome, 1, &error), error);
    Batch batch = {packer.networks, 1, &(Job){.networks = {0, 1}, .bars = bars}};
    assert_ok(evaluator_score(evaluator, &batch, &score, &error), error);
    packer_destroy(&packer);
    return score;
}

static bool same_genes(const Genome *a, const Genome *b) {
    Buffer x = {0}, y = {0};
    genome_write(a, &x);
    genome_write(b, &y);
    bool same = x.size == y.size && memcmp(x.bytes, y.bytes, x.size) == 0;
    buffer_destroy(&x);
    buffer_destroy(&y);
    return same;
}

static void skipped_networks_have_the_fitness_that_scoring_gives(void **state) {
    (void)state;
    Search *search = searched(trials, 1, 15);
    MarketScale market_scale = market_scale_of(&prepared.market.history, prepared.periods.bars[PERIOD_TRAIN]);
    assert_true(search_work(search).networks_skipped > UINT64_C(14) * ISLANDS);
    for (uint32_t i = 0; i < ISLANDS * POPULATION; i++) {
        const IslandReport *report = search_report(search, search_generation(search), 0, i / POPULATION);
        MemberReport member = report->members[i % POPULATION];
        Score score = score_alone(&report->genomes[i % POPULATION], prepared.periods.bars[PERIOD_TRAIN]);
        assert_int_equal(member.trades, score.trades);
        if (score.trades < 20)
            assert_true(isnan(member.fitness));
        else
            assert_near(member.fitness,
                        measure_score(MEASURE_SHARPE, &score, &market_scale) - 0.05 * member.connections, 1e-5);
    }
    search_destroy(search);
}

static void the_champion_is_the_first_leader_with_the_best_validation(void **state) {
    (void)state;
    Search *search = searched(trials, 1, 0);
    MarketScale market_scale = market_scale_of(&prepared.market.history, prepared.periods.bars[PERIOD_VALIDATION]);
    Leader expected = {.validation_fitness = -INFINITY};
    for (uint32_t generation = 1; generation <= 30; generation++) {
        assert_ok(search_step(search, 0, &error), error);
        for (uint32_t island = 0; island < ISLANDS; island++) {
            const IslandReport *report = search_report(search, search_generation(search), 0, island);
            Score score = score_alone(&report->leader.genome, prepared.periods.bars[PERIOD_VALIDATION]);
            for (uint32_t i = 0; i < POPULATION; i++) assert_false(report->members[i].fitness > report->leader.fitness);
            assert_near(report->leader.validation_fitness,
                        measure_score(MEASURE_SHARPE, &score, &market_scale) -
                            0.05 * report->members[report->leader.member].connections,
                        1e-5);
            if (report->leader.validation_fitness > expected.validation_fitness)
                expected = (Leader){generation, island, report->leader.member,
                                    .validation_fitness = report->leader.validation_fitness};
        }
    }
    assert_memory_equal(search_best(search, 0), &expected, 3 * sizeof(uint32_t));
    search_destroy(search);
}

static void each_islands_best_moves_to_the_next_in_the_ring(void **state) {
    (void)state;
    Genome leaders[ISLANDS];
    prepared.problem.settings.evolution.migration_interval = 3;
    Search *search = searched(trials, 1, 1);
    for (uint32_t generation = 1; generation <= 6; generation++) {
        for (uint32_t i = 0; i < ISLANDS; i++)
            assert_ok(genome_clone(&leaders[i], &search_report(search, search_generation(search), 0, i)->leader.genome,
                                   &error),
                      error);
        assert_ok(search_step(search, 0, &error), error);
        for (uint32_t i = 0; i < ISLANDS; i++) {
            const Genome *last =
                &search_report(search, search_generation(search), 0, (i + 1) % ISLANDS)->genomes[POPULATION - 1];
            assert_int_equal(same_genes(last, &leaders[i]), generation % 3 == 0);
            genome_destroy(&leaders[i]);
        }
    }
    search_destroy(search);
}

static void a_trial_is_the_same_alone_as_beside_another(void **state) {
    (void)state;
    prepared.problem.settings.evolution.migration_interval = 4;
    Periods other = {.bars[PERIOD_TRAIN] = {100, 300}};
    assert_ok(trial_create(&trials[1], &prepared.problem, &other, random_stream(5, RANDOM_FOLD), 0, &error) &&
                  trial_create(&trials[2], &prepared.problem, &prepared.periods, trials->random, 0, &error),
              error);
    Search *together = searched(&trials[1], 2, 10), *alone = searched(trials, 1, 10);
    Buffer a = {0}, b = {0};
    assert_ok(search_save(together, 1, &a, &error) && search_save(alone, 0, &b, &error), error);
    assert_int_equal(a.size, b.size);
    assert_memory_equal(a.bytes, b.bytes, a.size);
    buffer_destroy(&a);
    buffer_destroy(&b);
    search_destroy(together);
    search_destroy(alone);
}

static void a_checkpoint_whose_generation_would_wrap_round_is_refused(void **state) {
    (void)state;
    Search *search = searched(trials, 1, 1);
    Buffer saved = {0};
    assert_ok(search_save(search, 0, &saved, &error) && search_restore(search, 0, cursor_on(&saved), &error), error);
    memset(saved.bytes + offsetof(CheckpointHeader, generation), 0xff, sizeof(uint32_t));
    assert_fails_with(search_restore(search, 0, cursor_on(&saved), &error), error, "impossible");
    buffer_destroy(&saved);
    search_destroy(search);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(skipped_networks_have_the_fitness_that_scoring_gives),
        TEST(the_champion_is_the_first_leader_with_the_best_validation),
        TEST(each_islands_best_moves_to_the_next_in_the_ring),
        TEST(a_trial_is_the_same_alone_as_beside_another),
        TEST(a_checkpoint_whose_generation_would_wrap_round_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
