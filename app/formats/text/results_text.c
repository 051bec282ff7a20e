#include "app/formats/text/results_text.h"

#include <math.h>

#include "app/formats/text/table.h"
#include "data/base/memory.h"
#include "data/times.h"

ShortText format_figure(const Figures *figures, Figure figure) {
    double value = figures->of[figure];
    if (FIGURE_FORMS[figure] == SHOWN_AS_COUNT) return format_count(value);
    return FIGURE_FORMS[figure] == SHOWN_AS_PERCENT ? format_percent(value, 1) : format_decimal(value, 2);
}

static bool has_other_baselines(const Summary *summary) {
    return summary->exists && !isnan(summary->baselines[BASELINE_EQUAL_WEIGHT].of[FIGURE_BARS]);
}

void page_periods(Page *page, const Summary summaries[PERIOD_COUNT]) {
    static const Figure OWN[] = {FIGURE_TRADES, FIGURE_TOTAL_RETURN, FIGURE_SHARPE, FIGURE_MAX_DRAWDOWN};
    bool several = has_other_baselines(&summaries[PERIOD_TRAIN]) || has_other_baselines(&summaries[PERIOD_TEST]);
    Table table = {.alignment = several ? "lllrrrrrrrrr" : "lllrrrrrrr"};
    table_add_each(&table, "period|from|to|trades|return|Sharpe|drawdown|held: return|Sharpe|drawdown");
    if (several) table_add_each(&table, "equal|trend");
    for (int period = 0; period < PERIOD_COUNT; period++) {
        const Summary *summary = &summaries[period];
        char time[TIME_TEXT_SIZE];
        if (!summary->exists) continue;
        table_add(&table, PERIOD_NAMES[period]);
        table_addf(&table, "%.10s", time_format(summary->first_time, time));
        table_addf(&table, "%.10s", time_format(summary->last_time, time));
        for (size_t i = 0; i < COUNT_OF(OWN); i++) table_add(&table, format_figure(&summary->figures, OWN[i]).text);
        for (size_t i = 1; i < COUNT_OF(OWN); i++)
            table_add(&table, format_figure(&summary->baselines[BASELINE_BUY_AND_HOLD], OWN[i]).text);
        for (Baseline baseline = BASELINE_EQUAL_WEIGHT; several && baseline < BASELINE_COUNT; baseline++)
            table_add(&table, format_figure(&summary->baselines[baseline], FIGURE_SHARPE).text);
    }
    page_table(page, &table);
}

void page_figures(Page *page, const char *heading, const Summary *summary) {
    int baselines = has_other_baselines(summary) ? BASELINE_COUNT : 1;
    Table table = {.alignment = baselines > 1 ? "lrrrr" : "lrr"};
    table_add(&table, "");
    table_add(&table, heading);
    for (int baseline = 0; baseline < baselines; baseline++) table_add(&table, BASELINE_NAMES[baseline]);
    for (Figure figure = 0; figure < FIGURE_BARS; figure++) {
        bool is_part = figure >= FIGURE_FEES_PAID;
        if (is_part && summary->figures.of[figure] == 0 && summary->baselines->of[figure] == 0) continue;
        table_addf(&table, "%s%s", is_part ? "  " : "", FIGURE_LABELS[figure]);
        table_add(&table, format_figure(&summary->figures, figure).text);
        for (int baseline = 0; baseline < baselines; baseline++)
            table_add(&table, format_figure(&summary->baselines[baseline], figure).text);
    }
    page_table(page, &table);
}

void table_add_contribution(Table *table, const char *market, Contribution contribution) {
    table_add(table, market);
    table_add(table, format_percent(contribution.profit, 2).text);
    table_add(table, format_percent(contribution.costs_paid, 2).text);
    table_add(table, format_count(contribution.trades).text);
    table_add(table, format_percent(contribution.exposure, 1).text);
}

Table table_of_contributions(void) {
    Table table = {.alignment = "lrrrr"};
    table_add_each(&table, "market|profit|costs paid|trades|exposure");
    return table;
}
