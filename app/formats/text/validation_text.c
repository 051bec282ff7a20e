#include "app/formats/text/validation_text.h"

#include <inttypes.h>
#include <math.h>

#include "app/core/trading/quantile.h"
#include "app/formats/text/results_text.h"
#include "app/formats/text/verdict_text.h"
#include "data/base/memory.h"
#include "data/times.h"

static const char PERMUTATIONS_TITLE[] = "Permutation verdict", WALK_TITLE[] = "Walk-forward verdict";

void page_permutations(Page *page, const PermutationOutcome *permutations) {
    static const double SHARES[] = {0, 0.05, 0.5, 0.95, 1};
    double *statistics;
    if (!ALLOCATE(statistics, permutations->count, &(Error){0})) {
        page->text.failed = true;
        return;
    }
    for (uint32_t i = 0; i < permutations->count; i++) statistics[i] = fmax(permutations->statistics[i], -INFINITY);
    Table table = {.alignment = "lrrrrrr"};
    table_add_each(&table, "history|real|  shuffled: worst|5%|median|95%|best|fitness");
    table_add(&table, format_decimal(permutations->verdict.evidence[EVIDENCE_STATISTIC], 2).text);
    for (size_t i = 0; i < COUNT_OF(SHARES); i++) {
        double value = permutations->count ? quantile_of(statistics, permutations->count, SHARES[i]) : NAN;
        table_add(&table, format_decimal(isfinite(value) ? value : NAN, 2).text);
    }
    memory_free(statistics);
    page_table(page, &table);
    page_verdict(page, PERMUTATIONS_TITLE, &permutations->verdict);
}

static void add_date(Table *table, int64_t time) {
    char text[TIME_TEXT_SIZE];
    table_addf(table, "%.10s", time_format(time, text));
}

static void add_test_cells(Table *table, const Summary *test) {
    static const Figure OWN[] = {FIGURE_TRADES, FIGURE_TOTAL_RETURN, FIGURE_SHARPE, FIGURE_MAX_DRAWDOWN};
    if (!test->exists) {
        table_add_each(table, "-|-|-|-|-|-|-");
        return;
    }
    add_date(table, test->first_time);
    add_date(table, test->last_time);
    for (size_t i = 0; i < COUNT_OF(OWN); i++) table_add(table, format_figure(&test->figures, OWN[i]).text);
    table_add(table, format_figure(&test->baselines[BASELINE_BUY_AND_HOLD], FIGURE_TOTAL_RETURN).text);
}

static void page_baselines(Page *page, const Summary *joined) {
    ShortText ratios[BASELINE_COUNT];
    for (int i = 0; i < BASELINE_COUNT; i++) ratios[i] = format_figure(&joined->baselines[i], FIGURE_SHARPE);
    if (isnan(joined->baselines[BASELINE_EQUAL_WEIGHT].of[FIGURE_SHARPE]))
        page_line(page, "On the joined bars, holding has a Sharpe ratio of %s.", ratios[BASELINE_BUY_AND_HOLD].text);
    else
        page_paragraph(
            page, 0, "On the joined bars, holding has a Sharpe ratio of %s, equal weights %s and the trend rule %s.",
            ratios[BASELINE_BUY_AND_HOLD].text, ratios[BASELINE_EQUAL_WEIGHT].text, ratios[BASELINE_TREND].text);
}

void page_walk(Page *page, const WalkOutcome *walk) {
    Table table = {.alignment = "lrlllrrrrr"};
    table_add_each(&table, "fold|run|trained from|tested from|to|trades|return|Sharpe|drawdown|held: return");
    for (uint32_t i = 0; i < walk->fold_count; i++) {
        const FoldOutcome *fold = &walk->folds[i];
        if (!fold->run_id) continue;
        table_addf(&table, "%u", i + 1);
        table_addf(&table, "%" PRId64, fold->run_id);
        add_date(&table, fold->trained_from);
        add_test_cells(&table, &fold->periods[PERIOD_TEST]);
    }
    table_add_each(&table, "joined|-|-");
    add_test_cells(&table, &walk->joined);
    page_table(page, &table);
    if (walk->joined.exists) page_baselines(page, &walk->joined);
    if (walk->never_rebalances)
        page_paragraph(page, 0,
                       "Each market has an account of its own, which is never rebalanced. So the folds' returns, "
                       "which each start from equal accounts, do not compound to the joined one.");
    page_verdict(page, WALK_TITLE, &walk->verdict);
    page_evidence(page, &walk->verdict);
}

void page_validations(Page *page, const Conclusions *conclusions) {
    if (conclusions->permutations.count) page_verdict(page, PERMUTATIONS_TITLE, &conclusions->permutations.verdict);
    if (!conclusions->walk.id) return;
    page_blank_line(page);
    page_walk(page, &conclusions->walk);
}
