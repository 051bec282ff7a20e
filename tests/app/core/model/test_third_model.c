/* A model from one file: this one. Its MODELS is linked in place of models.c, so neither real model is in the program.
 * The "leaner" holds each market in proportion to its network's one signal. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "app/core/model/model.h"
#include "app/core/network/packing.h"
#include "app/include/evotrade.h"
#include "data/base/memory.h"
#include "data/times.h"
#include "gpu/scalar_evaluator.h"
#include "tests/support/check.h"

/* The caller frees them. */
static float *signals_of(PackedNetwork network, const FeatureTable *table, Range bars, Error *error) {
    float *signals, slots[MAX_NODES];
    if (!ALLOCATE(signals, bars.count, error)) return NULL;
    for (uint32_t i = 0, first = bars.first - table->bars.first; i < bars.count; i++)
        signals[i] = network_signal(network, -1, table_sources(table->values, table->bars.count, first + i, slots));
    return signals;
}

static bool create(void **scorer, ScorerSetup *setup, Error *error) {
    setup->backend = BACKEND_CPU;
    setup->description = "one thread";
    *scorer = setup;
    return (void)error, true;
}

/* The sum of each signal times the return of the next bar, in the first market. */
static bool score(void *scorer, Range islands, const Networks *networks, const uint32_t *first_network,
                  Outcome *outcomes, SearchWork *work, Error *error) {
    const ScorerSetup *setup = scorer;
    for (uint32_t island = 0; island < islands.count; island++) {
        const Trial *trial = &setup->trials[(setup->islands.first + island) / setup->settings->islands];
        const double *close = trial->markets->bars->close + trial->ranges[PERIOD_TRAIN]->first;
        for (uint32_t n = first_network[island]; n < first_network[island + 1]; n++) {
            float *signals =
                signals_of(network_at(networks, n), trial->tables.tables, *trial->ranges[PERIOD_TRAIN], error);
            double sum = 0;
            TRY(signals);
            for (uint32_t i = 1; i < trial->ranges[PERIOD_TRAIN]->count; i++)
                sum += signals[i - 1] * (close[i] / close[i - 1] - 1);
            outcomes[n] = (Outcome){(float)sum, (float)sum, 0};
            memory_free(signals);
        }
    }
    return (void)work, true;
}

#define LARGEST_SHARE 0.25

static bool decide(Decisions *decisions, uint32_t period_count, const Strategy *strategy, const Markets *markets,
                   const FeatureTables *tables, const RiskHistory *risk, Hardware hardware, Error *error) {
    (void)risk;
    Packer packer = {0};
    bool ok = packer_pack(&packer, &strategy->ensemble.members->genome, 1, error);
    for (Decisions *period = decisions; period < decisions + period_count; period++)
        for (uint32_t m = 0; ok && m < markets->count; m++) {
            Range bars = period->targets.traded->ranges[m];
            float *signals = signals_of(network_at(&packer.networks, 0), &tables->tables[m], bars, error);
            ok = signals != NULL;
            for (uint32_t i = 0; ok && i < bars.count; i++)
                period->targets.markets[m].at_open[i + 1] = LARGEST_SHARE * signals[i];
            memory_free(signals);
        }
    packer_destroy(&packer);
    return (void)hardware, ok;
}

static uint32_t one_output(Positions positions) { return (void)positions, 1; }

static const Scorer SCORER = {.share_of_bars = 1, .create = create, .score = score};

static const Model LEANER = {
    .name = "leaner",
    .settings = (const ModelSetting[]){{"features", .initial = "return"},
                                       {"window", .initial = "2"},
                                       {"population", .initial = "16"},
                                       {"fitness", .refusal = "it has one measure"},
                                       {0}},
    .output_names = (const char *const[]){"lean"},
    .output_count = one_output,
    .scorer = &SCORER,
    .decide = decide,
};

const Model *const MODELS[] = {&LEANER, NULL};

/* The tests. */

static char folder[] = "/tmp/evotrade-XXXXXX";
static EvotradeResult *result;

/* Each word is KEY=VALUE, or an argument. A `refusal` is a part of the error that is expected. */
static void ask(const char *command, const char *words, const char *refusal) {
    char copy[256], *rest = copy;
    EvotradeRequest *request = evotrade_request(command);
    snprintf(copy, sizeof copy, "%s", words);
    for (char *word; (word = strsep(&rest, " "));) {
        const char *key = strsep(&word, "=");
        word ? evotrade_set(request, key, word) : evotrade_add_argument(request, key);
    }
    evotrade_result_free(result);
    bool ok = evotrade_run(request, &result) == EVOTRADE_SUCCESS;
    if (refusal ? !strstr(evotrade_error(request), refusal) : !ok)
        check_failed(__FILE__, __LINE__, "%s %s gave \"%s\"", command, words, evotrade_error(request));
    evotrade_request_free(request);
}

static void assert_output_has(const char *text) {
    size_t size;
    const char *output = evotrade_output(result, &size);
    if (!strstr(output, text)) check_failed(__FILE__, __LINE__, "\"%s\" is not in:\n%.3000s", text, output);
}

/* Each day undoes the one before, and the last of them rises. */
static int train_on_a_zigzag(void **state) {
    (void)state;
    assert_true(mkdtemp(folder) && chdir(folder) == 0);
    FILE *file = fopen("zigzag.csv", "w");
    assert_non_null(file);
    fputs("time,open,high,low,close\n", file);
    for (int day = 0; day < 400; day++) {
        char time[TIME_TEXT_SIZE];
        fprintf(file, "%s,%s\n", time_format((18262 + day) * MICROSECONDS_A_DAY, time),
                day % 2 ? "98,100,98,100" : "100,100,98,98");
    }
    assert_int_equal(fclose(file), 0);
    ask("train", "zigzag.csv name=whole generations=8 fee=0 trust-data=yes", NULL);
    return 0;
}

static int clean_up(void **state) {
    (void)state;
    evotrade_result_free(result);
    const char *files[] = {"zigzag.csv", "held.csv", "leaner.json", "evotrade.db", "evotrade.db-lock"};
    for (size_t i = 0; i < COUNT_OF(files); i++) unlink(files[i]);
    return rmdir(folder);
}

static void it_trains_with_its_own_settings_and_finds_the_edge(void **state) {
    (void)state;
    ask("show", "run=whole", NULL);
    assert_string_equal(evotrade_text(result, "model"), "leaner");
    assert_near(evotrade_number(result, "settings.window"), 2, 0);
    assert_true(evotrade_number(result, "test.total_return") > 0.3);
    assert_near(evotrade_number(result, "test.exposure"), LARGEST_SHARE, 0.01);
    assert_non_null(strstr(evotrade_text(result, "rule.lean"), "return"));
    assert_output_has("Rule: at each close, its signal is\n  lean");
    ask("train", "zigzag.csv fitness=sortino", "means nothing to a leaner: it has one measure");
    ask("train", "zigzag.csv model=champion", "is not one of leaner");
}

static void it_resumes_to_the_run_that_never_stopped(void **state) {
    (void)state;
    ask("show", "run=whole", NULL);
    double fitness = evotrade_number(result, "champion.fitness"), sharpe = evotrade_number(result, "test.sharpe");
    double place = evotrade_number(result, "champion.member");
    ask("train", "zigzag.csv name=halves generations=1 fee=0 trust-data=yes", NULL);
    ask("resume", "run=halves generations=8", NULL);
    assert_near(evotrade_number(result, "generations"), 8, 0);
    assert_near(evotrade_number(result, "champion.fitness"), fitness, 0);
    assert_near(evotrade_number(result, "champion.member"), place, 0);
    assert_near(evotrade_number(result, "test.sharpe"), sharpe, 0);
}

/* After the rise to 100 it is short by its largest share: 25 units on 10,000. */
static void it_predicts_and_resizes_a_holding_from_a_run_or_a_file(void **state) {
    (void)state;
    FILE *file = fopen("held.csv", "w");
    assert_true(file && fputs("symbol,units\nzigzag,-10\n", file) >= 0 && fclose(file) == 0);
    ask("export", "run=whole output=leaner.json", NULL);
    for (int from_file = 0; from_file < 2; from_file++) {
        ask("predict",
            from_file ? "zigzag.csv strategy=leaner.json as-of=2021-02-04 capital=10000 holdings=held.csv"
                      : "zigzag.csv run=whole as-of=2021-02-04 capital=10000 holdings=held.csv",
            NULL);
        assert_near(evotrade_number(result, "position"), -LARGEST_SHARE, 0);
        assert_near(evotrade_number(result, "orders.0.order"), -15, 1e-9);
        assert_output_has("-0.2500   -0.2500");
    }
}

static void it_is_reported_and_validated(void **state) {
    (void)state;
    ask("report", "run=whole output=-", NULL);
    assert_output_has("\"model\":\"leaner\"");
    assert_output_has("\"output\":\"lean\"");
    assert_output_has("\"accounts\":[");
    ask("validate", "run=whole permutations=3", NULL);
    assert_near(evotrade_number(result, "p_value"), 0.25, 0);
    ask("validate", "run=whole walk-forward=2", NULL);
    assert_true(evotrade_number(result, "folds.1.test.total_return") > 0);
}

static void an_export_that_cannot_hold_it_says_so(void **state) {
    (void)state;
    ask("export", "run=whole format=dot", NULL);
    assert_output_has("digraph leaner");
    ask("export", "run=whole format=c", "a leaner cannot be exported as C");
    ask("export", "run=whole format=onnx output=-", "a leaner cannot be exported as ONNX");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_trains_with_its_own_settings_and_finds_the_edge),
        cmocka_unit_test(it_resumes_to_the_run_that_never_stopped),
        cmocka_unit_test(it_predicts_and_resizes_a_holding_from_a_run_or_a_file),
        cmocka_unit_test(it_is_reported_and_validated),
        cmocka_unit_test(an_export_that_cannot_hold_it_says_so),
    };
    return cmocka_run_group_tests(tests, train_on_a_zigzag, clean_up);
}
