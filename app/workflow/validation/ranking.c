/* The verdict of a permutation test. It can confirm or overturn an edge in the test period, but never make up for the
 * lack of one: otherwise every further test would be one more chance of a false edge. */
#include <math.h>

#include "app/core/verdict/artefacts.h"
#include "app/core/verdict/stored.h"
#include "app/workflow/validation/permutations.h"
#include "data/base/text.h"
#include "storage/validations.h"

/* No statistic at all ranks below every other. */
static bool count_as_good(const ValidatedRun *validated, uint32_t count, double statistic, uint32_t *as_good,
                          Error *error) {
    Buffer rows = {0};
    bool ok = database_load_permutations(validated->database, validated->stored.id, count, &rows, error) &&
              (rows.size == count * sizeof(Permutation) || FAIL(error, "some stored permutations are missing"));
    *as_good = 0;
    for (uint32_t i = 0; ok && i < count; i++)
        *as_good += isnan(statistic) || ((const Permutation *)rows.bytes)[i].statistic >= statistic;
    buffer_destroy(&rows);
    return ok;
}

/* With no test period, the bars that chose the champion must pass the checks that it would have made. */
static bool weigh_alone(const ValidatedRun *validated, Period selection, Verdict *verdict, Error *error) {
    Replay replay;
    char artefact[REASON_SIZE];
    bool ok =
        validated_run_replay(validated, &validated->stored, validated->markets.periods, selection, &replay, error);
    if (ok) {
        bool profits = replay.headline.figures.of[FIGURE_LOG_RETURN] > 0;
        describe_artefact(&replay, &validated->settings.rules, artefact, sizeof artefact);
        verdict->finding = *artefact ? FINDING_INCONCLUSIVE : profits ? FINDING_EDGE : FINDING_NO_EDGE;
        verdict_add_sentence(verdict, "%s",
                             *artefact ? artefact
                             : profits ? "So the order of the real bars holds something, but with no test period "
                                         "nothing shows that it lasts, and earlier tries are not counted."
                                       : "But the champion made no profit after costs.");
    }
    replay_destroy(&replay);
    return ok;
}

static bool weigh_success(const ValidatedRun *validated, Period selection, Verdict *verdict, Error *error) {
    static const char *const BESIDE_THE_TEST[FINDING_COUNT] = {
        [FINDING_EDGE] = "So the order of the real bars holds something, and the test period agrees.",
        [FINDING_NO_EDGE] = "So the search found more than chance gives, but the test period did not bear it out.",
        [FINDING_INCONCLUSIVE] = "That is more than chance gives, but the verdict on the test period is inconclusive, "
                                 "and its reason holds here too.",
    };
    Verdict own;
    TRY(verdict_of_run(validated->database, validated->stored.id, &own, error));
    if (own.finding == FINDING_UNTESTED) return weigh_alone(validated, selection, verdict, error);
    verdict->finding = own.finding;
    verdict_add_sentence(verdict, "%s", BESIDE_THE_TEST[own.finding]);
    return true;
}

bool permutations_judge(const ValidatedRun *validated, uint32_t count, Error *error) {
    const StoredRun *run = &validated->stored;
    Period selection = selection_period(&validated->markets);
    double statistic = permutation_statistic(selection, run->champion.fitness, run->champion.validation_fitness);
    uint32_t as_good;
    TRY(count_as_good(validated, count, statistic, &as_good, error));
    double p_value = (1.0 + as_good) / (count + 1.0);
    Verdict verdict = verdict_untested("");
    verdict.evidence[EVIDENCE_P_VALUE] = p_value;
    verdict.evidence[EVIDENCE_LEVEL] = FALSE_EDGE_RATE;
    verdict.evidence[EVIDENCE_STATISTIC] = statistic;
    verdict.evidence[EVIDENCE_DRAWS] = count;
    verdict_add_sentence(&verdict,
                         "The same search on shuffled histories matched or beat the champion's %s fitness of %s in %s "
                         "of %s tries (p = %.2g).",
                         selection == PERIOD_TRAIN ? "training" : "validation",
                         isnan(statistic) ? "none" : format_decimal(statistic, 2).text, format_count(as_good).text,
                         format_count(count).text, p_value);
    if (1 / (count + 1.0) > FALSE_EDGE_RATE) {
        verdict.finding = FINDING_INCONCLUSIVE;
        verdict_add_sentence(&verdict, "An edge needs p <= %g, which takes %.0f permutations or more.", FALSE_EDGE_RATE,
                             1 / FALSE_EDGE_RATE - 1);
    } else if (p_value > FALSE_EDGE_RATE) {
        verdict.finding = FINDING_NO_EDGE;
        verdict_add_sentence(&verdict, "An edge needs p <= %g, so luck is enough to explain it.", FALSE_EDGE_RATE);
    } else {
        TRY(weigh_success(validated, selection, &verdict, error));
    }
    Database *database = validated->database;
    return database_begin(database, error) &&
           database_end(database, verdict_save(database, (VerdictKey){run->id, BASIS_PERMUTATIONS, 0}, &verdict, error),
                        error);
}
