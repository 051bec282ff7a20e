#include "app/cli/commands/verdicts.h"

#include <math.h>

#include "app/cli/output/console.h"
#include "app/cli/output/table.h"
#include "data/base/text.h"

void verdict_put_members(Json *json, const Verdict *verdict) {
    json_put_text(json, "verdict", FINDING_NAMES[verdict->finding]);
    json_put_text(json, "reason", verdict->reason);
    json_put_number(json, "p_value", verdict->evidence[EVIDENCE_P_VALUE]);
    json_begin_object(json, "evidence");
    for (int i = 0; i < EVIDENCE_COUNT; i++) json_put_number(json, EVIDENCE_NAMES[i], verdict->evidence[i]);
    json_end_object(json);
}

void print_verdict(const char *title, const Verdict *verdict) {
    static const Style STYLES[FINDING_COUNT] = {[FINDING_UNTESTED] = STYLE_BOLD,
                                                [FINDING_INCONCLUSIVE] = STYLE_YELLOW,
                                                [FINDING_NO_EDGE] = STYLE_RED,
                                                [FINDING_EDGE] = STYLE_GREEN};
    print_blank_line();
    print_styled(STYLES[verdict->finding], "%s: %s", title, FINDING_NAMES[verdict->finding]);
    print_paragraph(2, "%s", verdict->reason);
}

static void add_test_rows(Table *table, const double *evidence) {
    table_add(table, "p-value of the timing");
    table_addf(table, "%.2g", evidence[EVIDENCE_P_VALUE]);
    table_addf(table, "against %s shifts; an edge needs %.2g", format_count(evidence[EVIDENCE_DRAWS]).text,
               evidence[EVIDENCE_LEVEL]);
    table_add(table, "test Sharpe ratio");
    table_addf(table, "%s to %s", format_decimal(evidence[EVIDENCE_SHARPE_LOW], 2).text,
               format_decimal(evidence[EVIDENCE_SHARPE_HIGH], 2).text);
    table_add_each(table, "a 95% interval, by block bootstrap|probabilistic Sharpe");
    table_add(table, format_percent(evidence[EVIDENCE_PROBABILISTIC_SHARPE], 1).text);
    table_add_each(table, "the confidence that the test ratio is above 0|detectable Sharpe");
    table_add(table, format_decimal(evidence[EVIDENCE_DETECTABLE_SHARPE], 2).text);
    table_add_each(table, "the least that this test finds 4 times in 5|break-even fee");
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

bool print_evidence(const Verdict *verdict, Error *error) {
    bool tested = !isnan(verdict->evidence[EVIDENCE_LOOK]),
         deflated = !isnan(verdict->evidence[EVIDENCE_NETWORKS_TRIED]);
    if (!tested && !deflated) return true;
    Table table = {.alignment = "lrl"};
    table_add_each(&table, "evidence|value|meaning");
    if (tested) add_test_rows(&table, verdict->evidence);
    if (deflated) add_training_row(&table, verdict->evidence);
    print_blank_line();
    return table_print(&table, error);
}
