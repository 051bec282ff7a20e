#include "app/cli/commands/validations.h"

#include <inttypes.h>
#include <math.h>

#include "app/cli/commands/results.h"
#include "app/cli/commands/verdicts.h"
#include "app/cli/output/console.h"
#include "app/cli/output/table.h"
#include "app/core/trading/quantile.h"
#include "data/base/memory.h"

static const char PERMUTATIONS_TITLE[] = "Permutation verdict", WALK_TITLE[] = "Walk-forward verdict";

void permutations_put_members(Json *json, const StoredPermutations *stored) {
    verdict_put_members(json, &stored->verdict);
    json_put_integer(json, "permutations", stored->count);
    json_begin_array(json, "statistics");
    for (uint32_t i = 0; i < stored->count; i++) json_put_number(json, NULL, stored->permutations[i].statistic);
    json_end_array(json);
}

void walk_put_members(Json *json, const StoredWalk *walk) {
    verdict_put_members(json, &walk->verdict);
    json_put_integer(json, "walk_id", walk->id);
    json_put_bool(json, "anchored", walk->anchored);
    summary_put_json(json, PERIOD_NAMES[PERIOD_TEST], &walk->joined);
    json_begin_array(json, "folds");
    for (uint32_t i = 0; i < walk->fold_count; i++) {
        if (!walk->folds[i].run_id) continue;
        json_begin_object(json, NULL);
        json_put_integer(json, "fold", i + 1);
        json_put_integer(json, "run_id", walk->folds[i].run_id);
        for (int period = 0; period < PERIOD_COUNT; period++)
            summary_put_json(json, PERIOD_NAMES[period], &walk->folds[i].periods[period]);
        json_end_object(json);
    }
    json_end_array(json);
}

bool print_permutations(const StoredPermutations *stored, Error *error) {
    static const double SHARES[] = {0, 0.05, 0.5, 0.95, 1};
    double *statistics;
    TRY(ALLOCATE(statistics, stored->count, error));
    for (uint32_t i = 0; i < stored->count; i++) statistics[i] = fmax(stored->permutations[i].statistic, -INFINITY);
    Table table = {.alignment = "lrrrrrr"};
    table_add_each(&table, "history|real|  shuffled: worst|5%|median|95%|best|champion's fitness");
    table_add(&table, format_decimal(stored->verdict.evidence[EVIDENCE_STATISTIC], 2).text);
    for (size_t i = 0; i < COUNT_OF(SHARES); i++) {
        double value = stored->count ? quantile_of(statistics, stored->count, SHARES[i]) : NAN;
        table_add(&table, format_decimal(isfinite(value) ? value : NAN, 2).text);
    }
    memory_free(statistics);
    TRY(table_print(&table, error));
    print_verdict(PERMUTATIONS_TITLE, &stored->verdict);
    return true;
}

static void add_test_cells(Table *table, const Summary *test) {
    static const Figure OWN[] = {FIGURE_TRADES, FIGURE_TOTAL_RETURN, FIGURE_SHARPE, FIGURE_MAX_DRAWDOWN};
    table_addf(table, "%.10s", test->first_time);
    table_addf(table, "%.10s", test->last_time);
    for (size_t i = 0; i < COUNT_OF(OWN); i++) table_add(table, format_figure(&test->figures, OWN[i]).text);
    table_add(table, format_figure(&test->buy_and_hold, FIGURE_TOTAL_RETURN).text);
}

bool print_walk(const StoredWalk *walk, Error *error) {
    Table table = {.alignment = "lrlllrrrrr"};
    table_add_each(&table, "fold|run|trained from|tested from|to|trades|return|Sharpe|drawdown|held: return");
    for (uint32_t i = 0; i < walk->fold_count; i++) {
        table_addf(&table, "%u", i + 1);
        table_addf(&table, "%" PRId64, walk->folds[i].run_id);
        table_addf(&table, "%.10s", walk->folds[i].periods[PERIOD_TRAIN].first_time);
        add_test_cells(&table, &walk->folds[i].periods[PERIOD_TEST]);
    }
    table_add_each(&table, "joined|-|-");
    add_test_cells(&table, &walk->joined);
    TRY(table_print(&table, error));
    print_verdict(WALK_TITLE, &walk->verdict);
    return print_evidence(&walk->verdict, error);
}

void validations_put_json(Json *json, const Conclusions *conclusions) {
    if (conclusions->permutations.count) {
        json_begin_object(json, "permutation_test");
        permutations_put_members(json, &conclusions->permutations);
        json_end_object(json);
    } else {
        json_put_null(json, "permutation_test");
    }
    if (conclusions->walk.id) {
        json_begin_object(json, "walk_forward");
        walk_put_members(json, &conclusions->walk);
        json_end_object(json);
    } else {
        json_put_null(json, "walk_forward");
    }
}

void print_validations(const Conclusions *conclusions) {
    if (conclusions->permutations.count) print_verdict(PERMUTATIONS_TITLE, &conclusions->permutations.verdict);
    if (conclusions->walk.id) print_verdict(WALK_TITLE, &conclusions->walk.verdict);
}
