#include "app/formats/text/verdict_text.h"

#include <math.h>

#include "app/formats/text/table.h"
#include "data/base/text.h"

void page_verdict(Page *page, const char *title, const Verdict *verdict) {
    static const Style STYLES[FINDING_COUNT] = {[FINDING_UNTESTED] = STYLE_BOLD,
                                                [FINDING_INCONCLUSIVE] = STYLE_YELLOW,
                                                [FINDING_NO_EDGE] = STYLE_RED,
                                                [FINDING_EDGE] = STYLE_GREEN};
    page_blank_line(page);
    page_styled(page, STYLES[verdict->finding], "%s: %s", title, FINDING_NAMES[verdict->finding]);
    page_paragraph(page, 2, "%s", verdict->reason);
    for (uint32_t i = 0; i < verdict->caveat_count; i++) page_paragraph(page, 2, "Caveat: %s", verdict->caveats[i]);
}

/* A verdict of the first release lacks some of the evidence. */
static void add_ratio(Table *table, const char *name, double value, const char *meaning) {
    if (isnan(value)) return;
    table_add(table, name);
    table_add(table, format_decimal(value, 2).text);
    table_add(table, meaning);
}

static void add_share(Table *table, const char *name, double value, const char *meaning) {
    if (isnan(value)) return;
    table_add(table, name);
    table_add(table, format_percent(value, 1).text);
    table_add(table, meaning);
}

static void add_skill_rows(Table *table, const double *evidence) {
    table_add(table, "p-value of the skill");
    table_addf(table, "%.2g", evidence[EVIDENCE_P_VALUE]);
    table_addf(table, "an edge needs %.2g", evidence[EVIDENCE_LEVEL]);
    add_ratio(table, "timing", evidence[EVIDENCE_TIMING], "the skill in when to hold the markets");
    add_ratio(table, "selection", evidence[EVIDENCE_SELECTION], "the skill in which of them to hold");
    add_share(table, "alpha", evidence[EVIDENCE_ALPHA], "a year, after costs, beyond the markets' mean");
    add_ratio(table, "beta", evidence[EVIDENCE_BETA], "against the markets' mean");
}

static void add_sharpe_rows(Table *table, const double *evidence) {
    table_add(table, "test Sharpe ratio");
    table_addf(table, "%s to %s", format_decimal(evidence[EVIDENCE_SHARPE_LOW], 2).text,
               format_decimal(evidence[EVIDENCE_SHARPE_HIGH], 2).text);
    table_add(table, "a 95% interval, by block bootstrap");
    add_share(table, "probabilistic Sharpe", evidence[EVIDENCE_PROBABILISTIC_SHARPE],
              "the confidence that the test ratio is above 0");
    add_ratio(table, "detectable Sharpe", evidence[EVIDENCE_DETECTABLE_SHARPE],
              "the least that this test finds 4 times in 5");
    add_ratio(table, "Sharpe a bar late", evidence[EVIDENCE_LATE_SHARPE], "with each order filled a bar later");
    add_ratio(table, "Sharpe at double costs", evidence[EVIDENCE_COSTLY_SHARPE], "twice the fee, slippage and spread");
    table_add(table, "break-even fee");
    table_addf(table, "%s bp", format_decimal(1e4 * evidence[EVIDENCE_BREAK_EVEN_FEE], 2).text);
    table_add(table, "a fill, at which the test's profit is gone");
}

static void add_training_row(Table *table, const double *evidence) {
    table_add(table, "deflated Sharpe");
    table_add(table, format_percent(evidence[EVIDENCE_DEFLATED_SHARPE], 1).text);
    table_addf(table, "that training beat %s, the luckiest of %s",
               format_decimal(evidence[EVIDENCE_LUCKIEST_SHARPE], 2).text,
               format_count(evidence[EVIDENCE_NETWORKS_TRIED]).text);
}

void page_evidence(Page *page, const Verdict *verdict) {
    bool tested = !isnan(verdict->evidence[EVIDENCE_P_VALUE]),
         deflated = !isnan(verdict->evidence[EVIDENCE_NETWORKS_TRIED]);
    if (!tested && !deflated) return;
    Table table = {.alignment = "lrl"};
    table_add_each(&table, "evidence|value|meaning");
    if (tested) add_skill_rows(&table, verdict->evidence);
    if (tested) add_sharpe_rows(&table, verdict->evidence);
    if (deflated) add_training_row(&table, verdict->evidence);
    page_blank_line(page);
    page_table(page, &table);
}
