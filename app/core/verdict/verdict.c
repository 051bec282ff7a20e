#include "app/core/verdict/verdict.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "app/core/verdict/artefacts.h"
#include "app/core/verdict/sharpe.h"
#include "app/core/verdict/timing.h"
#include "data/base/text.h"

enum { FEWEST_BARS = 100, FEWEST_TRADES = 10 };

const char *const FINDING_NAMES[FINDING_COUNT] = {"untested", "inconclusive", "no-edge", "edge"};

const char *const EVIDENCE_NAMES[EVIDENCE_COUNT] = {
    [EVIDENCE_P_VALUE] = "p_value",
    [EVIDENCE_LEVEL] = "level",
    [EVIDENCE_LOOK] = "look",
    [EVIDENCE_STATISTIC] = "statistic",
    [EVIDENCE_DRAWS] = "draws",
    [EVIDENCE_SHARPE_LOW] = "sharpe_low",
    [EVIDENCE_SHARPE_HIGH] = "sharpe_high",
    [EVIDENCE_PROBABILISTIC_SHARPE] = "probabilistic_sharpe",
    [EVIDENCE_DETECTABLE_SHARPE] = "detectable_sharpe",
    [EVIDENCE_BREAK_EVEN_FEE] = "break_even_fee",
    [EVIDENCE_NETWORKS_TRIED] = "networks_tried",
    [EVIDENCE_LUCKIEST_SHARPE] = "luckiest_sharpe",
    [EVIDENCE_DEFLATED_SHARPE] = "deflated_sharpe",
};

Verdict verdict_untested(const char *reason) {
    Verdict verdict = {.finding = FINDING_UNTESTED};
    for (int i = 0; i < EVIDENCE_COUNT; i++) verdict.evidence[i] = NAN;
    verdict_add_sentence(&verdict, "%s", reason);
    return verdict;
}

void verdict_add_sentence(Verdict *verdict, const char *format, ...) {
    size_t length = strlen(verdict->reason);
    if (length > 0 && length + 1 < REASON_SIZE) verdict->reason[length++] = ' ';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(verdict->reason + length, REASON_SIZE - length, format, arguments);
    va_end(arguments);
}

static double years_of(const Curve *curve) { return years_between(curve->time[0], curve->time[curve->count - 1]); }
static double annualiser_of(const Curve *curve) { return sqrt((curve->count - 1) / years_of(curve)); }

static bool gather_evidence(const Test *test, double *evidence, Error *error) {
    const Curve *curve = replay_curve(test->replay);
    Random random = random_stream(test->seed, RANDOM_BOOTSTRAP);
    double level = level_of_look(test->look), low, high;
    Timing timing;
    TRY(timing_test(test->replay, test->rules, test->memory, level, random_branch(random, 0), &timing, error));
    TRY(sharpe_interval(curve, random_branch(random, 1), &low, &high, error));
    evidence[EVIDENCE_P_VALUE] = timing.p_value;
    evidence[EVIDENCE_LEVEL] = level;
    evidence[EVIDENCE_LOOK] = test->look;
    evidence[EVIDENCE_STATISTIC] = timing.statistic;
    evidence[EVIDENCE_DRAWS] = timing.shifts;
    evidence[EVIDENCE_SHARPE_LOW] = low * annualiser_of(curve);
    evidence[EVIDENCE_SHARPE_HIGH] = high * annualiser_of(curve);
    evidence[EVIDENCE_PROBABILISTIC_SHARPE] = probabilistic_sharpe(track_record_of(curve), 0);
    evidence[EVIDENCE_DETECTABLE_SHARPE] = detectable_yearly_sharpe(years_of(curve), level);
    evidence[EVIDENCE_BREAK_EVEN_FEE] = break_even_fee(test->replay, test->rules);
    return true;
}

static bool level_is_in_reach(const Verdict *verdict) {
    return 1 / (verdict->evidence[EVIDENCE_DRAWS] + 1) <= verdict->evidence[EVIDENCE_LEVEL];
}

/* Gives the sentence that says why there is nothing to weigh, if that is so. */
static bool is_unreadable(const Test *test, Verdict *verdict) {
    const double *figures = test->replay->headline.figures.of;
    describe_artefact(test->replay, test->rules, verdict->reason, REASON_SIZE);
    if (*verdict->reason) return true;
    if (figures[FIGURE_BARS] < FEWEST_BARS)
        verdict_add_sentence(verdict, "There are only %.0f test bars, and it takes %d to tell an edge from luck.",
                             figures[FIGURE_BARS], FEWEST_BARS);
    else if (figures[FIGURE_TRADES] < FEWEST_TRADES)
        verdict_add_sentence(verdict, "The test bars saw %.0f trade%s, and it takes %d to tell timing from luck.",
                             figures[FIGURE_TRADES], figures[FIGURE_TRADES] == 1 ? "" : "s", FEWEST_TRADES);
    return *verdict->reason;
}

static Finding weigh(const Test *test, Verdict *verdict) {
    const Curve *curve = replay_curve(test->replay);
    double p_value = verdict->evidence[EVIDENCE_P_VALUE], growth = equity_log(curve->equity[curve->count - 1]);
    bool profits = growth > 0, passes = p_value <= verdict->evidence[EVIDENCE_LEVEL];
    bool nearly = !passes && p_value <= FALSE_EDGE_RATE;
    const char *timing = nearly ? "did not beat chance by enough" : "was no better than chance";
    double change = fabs(expm1(growth));
    verdict_add_sentence(verdict,
                         "On %s test bars the strategy %s %s after costs, %s its timing %s at the same exposure and "
                         "turnover (p = %.2g).",
                         format_count(curve->count).text, profits ? "made" : "lost",
                         change < 1e4 ? format_percent(change, change < 0.001 ? 3 : 1).text : "over 1,000,000%",
                         profits == passes ? "and" : "but", passes ? "beat chance" : timing, p_value);
    if (profits && passes) return FINDING_EDGE;
    return profits && nearly && !level_is_in_reach(verdict) ? FINDING_INCONCLUSIVE : FINDING_NO_EDGE;
}

static void explain_level(Verdict *verdict) {
    const double *evidence = verdict->evidence;
    verdict_add_sentence(verdict,
                         "This is look %.0f at these test dates, so an edge needs p <= %.2g, which holds the chance "
                         "of a false one over all looks to 5%%.",
                         evidence[EVIDENCE_LOOK], evidence[EVIDENCE_LEVEL]);
    if (!level_is_in_reach(verdict))
        verdict_add_sentence(verdict, "These bars cannot give a p below %.2g, so only new bars can show an edge.",
                             1 / (evidence[EVIDENCE_DRAWS] + 1));
    else if (verdict->finding != FINDING_EDGE)
        verdict_add_sentence(verdict, "A test of this length could well miss a true Sharpe ratio below %s.",
                             format_decimal(evidence[EVIDENCE_DETECTABLE_SHARPE], 1).text);
}

bool verdict_judge(const Test *test, Verdict *verdict, Error *error) {
    *verdict = verdict_untested("");
    TRY(gather_evidence(test, verdict->evidence, error));
    verdict->finding = is_unreadable(test, verdict) ? FINDING_INCONCLUSIVE : weigh(test, verdict);
    explain_level(verdict);
    return true;
}

/* The variance is that of a ratio measured with no skill. The search's own spread mostly shows who pays most fees. */
void verdict_deflate(Verdict *verdict, const Curve *training, double networks_tried) {
    if (training->count < 3) return;
    TrackRecord record = track_record_of(training);
    double luckiest = luckiest_sharpe(networks_tried, 1 / (record.count - 1));
    verdict->evidence[EVIDENCE_NETWORKS_TRIED] = networks_tried;
    verdict->evidence[EVIDENCE_LUCKIEST_SHARPE] = luckiest * annualiser_of(training);
    verdict->evidence[EVIDENCE_DEFLATED_SHARPE] = probabilistic_sharpe(record, luckiest);
}
