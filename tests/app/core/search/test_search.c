#include <math.h>
#include <string.h>

#include "app/cli/bench/workloads.h"
#include "app/core/search/checkpoint.h"
#include "app/core/search/packing.h"
#include "tests/support/check.h"
#include "tests/support/genomes.h"

enum { ISLANDS = 4, POPULATION = 24 };

static PreparedWorkload small_workload(void) {
    Error error;
    PreparedWorkload prepared;
    Workload workload = {"small", ISLANDS * POPULATION, 600, .generations = 1};
    assert_ok(prepared_workload_create(&prepared, &workload, (Hardware){.backend = BACKEND_CPU}, &error), error);
    prepared.settings.report_genomes = true;
    return prepared;
}

static Search *searched(const PreparedWorkload *prepared, const Trial *trials, uint32_t count, uint32_t generations) {
    Error error;
    Search *search;
    assert_ok(search_create(&prepared->settings, trials, count, &search, &error), error);
    while (search_generation(search) < generations) assert_ok(search_step(search, &error), error);
    return search;
}

static Score score_alone(Search *search, const Genome *genome, Range bars) {
    Error error;
    Packer packer = {0};
    Score score;
    assert_ok(packer_pack(&packer, genome, 1, &error), error);
    Batch batch = {packer.networks, 1, &(Job){.networks = {0, 1}, .bars = bars}};
    assert_ok(evaluator_score(search_evaluator(search), &batch, &score, &error), error);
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
    PreparedWorkload prepared = small_workload();
    Trial trial = prepared_workload_trial(&prepared);
    Search *search = searched(&prepared, &trial, 1, 15);
    MarketScale market_scale = market_scale_of(&prepared.market.history, prepared.periods.train);
    assert_true(search_work(search).networks_skipped > UINT64_C(14) * ISLANDS);
    for (uint32_t i = 0; i < ISLANDS * POPULATION; i++) {
        const IslandReport *report = search_report(search, 0, i / POPULATION);
        MemberReport member = report->members[i % POPULATION];
        Score score = score_alone(search, &report->genomes[i % POPULATION], prepared.periods.train);
        assert_int_equal(member.trades, score.trades);
        if (score.trades < 20)
            assert_true(isnan(member.fitness));
        else
            assert_near(member.fitness,
                        measure_score(MEASURE_SHARPE, &score, &market_scale) - 0.05 * member.connections, 1e-5);
    }
    search_destroy(search);
    prepared_workload_destroy(&prepared);
}

static void the_champion_is_the_first_leader_with_the_best_validation(void **state) {
    (void)state;
    Error error;
    PreparedWorkload prepared = small_workload();
    Trial trial = prepared_workload_trial(&prepared);
    Search *search = searched(&prepared, &trial, 1, 0);
    MarketScale market_scale = market_scale_of(&prepared.market.history, prepared.periods.validation);
    Champion expected = {.validation_fitness = -INFINITY};
    for (uint32_t generation = 1; generation <= 30; generation++) {
        assert_ok(search_step(search, &error), error);
        for (uint32_t island = 0; island < ISLANDS; island++) {
            const IslandReport *report = search_report(search, 0, island);
            Score score = score_alone(search, &report->leader_genome, prepared.periods.validation);
            for (uint32_t i = 0; i < POPULATION; i++) assert_false(report->members[i].fitness > report->best_fitness);
            assert_near(report->validation_fitness,
                        measure_score(MEASURE_SHARPE, &score, &market_scale) -
                            0.05 * report->members[report->leader].connections,
                        1e-5);
            if (report->validation_fitness > expected.validation_fitness)
                expected =
                    (Champion){generation, island, report->leader, .validation_fitness = report->validation_fitness};
        }
    }
    assert_memory_equal(search_champion(search, 0), &expected, 3 * sizeof(uint32_t));
    search_destroy(search);
    prepared_workload_destroy(&prepared);
}

static void each_islands_best_moves_to_the_next_in_the_ring(void **state) {
    (void)state;
    Error error;
    PreparedWorkload prepared = small_workload();
    Trial trial = prepared_workload_trial(&prepared);
    Genome leaders[ISLANDS];
    prepared.settings.evolution.migration_interval = 3;
    Search *search = searched(&prepared, &trial, 1, 1);
    for (uint32_t generation = 1; generation <= 6; generation++) {
        for (uint32_t i = 0; i < ISLANDS; i++)
            assert_ok(genome_clone(&leaders[i], &search_report(search, 0, i)->leader_genome, &error), error);
        assert_ok(search_step(search, &error), error);
        for (uint32_t i = 0; i < ISLANDS; i++) {
            const Genome *last = &search_report(search, 0, (i + 1) % ISLANDS)->genomes[POPULATION - 1];
            assert_int_equal(same_genes(last, &leaders[i]), generation % 3 == 0);
            genome_destroy(&leaders[i]);
        }
    }
    search_destroy(search);
    prepared_workload_destroy(&prepared);
}

static void a_trial_is_the_same_alone_as_beside_another(void **state) {
    (void)state;
    Error error;
    PreparedWorkload prepared = small_workload();
    prepared.settings.evolution.migration_interval = 4;
    TrialMarket markets[] = {prepared.periods, {.history = prepared.periods.history, .train = {100, 300}}};
    Trial trials[] = {{.random = random_stream(5, RANDOM_FOLD), 2, markets}, prepared_workload_trial(&prepared)};
    Search *together = searched(&prepared, trials, 2, 10), *alone = searched(&prepared, &trials[1], 1, 10);
    Buffer a = {0}, b = {0};
    assert_ok(search_save(together, 1, &a, &error) && search_save(alone, 0, &b, &error), error);
    assert_int_equal(a.size, b.size);
    assert_memory_equal(a.bytes, b.bytes, a.size);
    buffer_destroy(&a);
    buffer_destroy(&b);
    search_destroy(together);
    search_destroy(alone);
    prepared_workload_destroy(&prepared);
}

static void a_checkpoint_whose_generation_would_wrap_round_is_refused(void **state) {
    (void)state;
    Error error;
    PreparedWorkload prepared = small_workload();
    Trial trial = prepared_workload_trial(&prepared);
    Search *search = searched(&prepared, &trial, 1, 1);
    Buffer saved = {0};
    assert_ok(search_save(search, 0, &saved, &error) && search_restore(search, 0, saved.bytes, saved.size, &error),
              error);
    memset(saved.bytes + offsetof(CheckpointHeader, generation), 0xff, sizeof(uint32_t));
    assert_fails_with(search_restore(search, 0, saved.bytes, saved.size, &error), error, "impossible");
    buffer_destroy(&saved);
    search_destroy(search);
    prepared_workload_destroy(&prepared);
}

static void packing_drops_dead_nodes_and_reuses_slots(void **state) {
    (void)state;
    Error error;
    Random random = {0};
    Shape shape = {2, 4, 3};
    Genome genomes[] = {chain_genome(shape, 50, &random), wide_genome(shape, 50, &random),
                        chain_genome(shape, 50, &random)};
    genomes[2].connections[0].enabled = 0; /* the chain's link to an output */
    Packer packer = {0};
    assert_ok(packer_pack(&packer, genomes, 3, &error), error);
    assert_memory_equal(packer.networks.slot_count, ((uint32_t[]){1, 50, 0}), 3 * sizeof(uint32_t));
    assert_memory_equal(packer.networks.first_row, ((uint32_t[]){0, 53, 106, 109}), 4 * sizeof(uint32_t));
    assert_int_equal(network_connections(&packer.networks, 2), 0);
    packer_destroy(&packer);
    for (int i = 0; i < 3; i++) genome_destroy(&genomes[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(skipped_networks_have_the_fitness_that_scoring_gives),
        cmocka_unit_test(the_champion_is_the_first_leader_with_the_best_validation),
        cmocka_unit_test(each_islands_best_moves_to_the_next_in_the_ring),
        cmocka_unit_test(a_trial_is_the_same_alone_as_beside_another),
        cmocka_unit_test(a_checkpoint_whose_generation_would_wrap_round_is_refused),
        cmocka_unit_test(packing_drops_dead_nodes_and_reuses_slots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
