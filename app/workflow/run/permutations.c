#include "app/workflow/run/permutations.h"

#include <inttypes.h>
#include <math.h>

#include "app/workflow/run/limits.h"
#include "app/workflow/run/runs.h"
#include "app/workflow/store/looks.h"
#include "app/workflow/store/results.h"
#include "app/workflow/store/strategies.h"
#include "data/base/clock.h"

/* The period whose fitness is the statistic. */
static Period selection_period(const Rerun *rerun) {
    for (uint32_t m = 0; rerun->problem.strategy.model->scorer->validate && m < rerun->markets.count; m++)
        if (rerun->markets.periods[m].bars[PERIOD_VALIDATION].count > 0) return PERIOD_VALIDATION;
    return PERIOD_TRAIN;
}

static double permutation_statistic(Period selection, double fitness, double validation_fitness) {
    return selection == PERIOD_TRAIN || isnan(fitness) ? fitness : validation_fitness;
}

/* Permutations that are searched side by side. */
typedef struct {
    Rerun *rerun;
    uint32_t first; /* counted from 0 */
    Runs runs;
    Permutation *results; /* [runs.count]; the number is zero until that search has stopped */
} Group;

static bool group_create(Group *group, uint32_t count, Error *error) {
    Rerun *rerun = group->rerun;
    Problem *problem = &rerun->problem;
    Random searches = random_stream(problem->settings.seed, RANDOM_PERMUTED_SEARCH);
    TRY(runs_create(&group->runs, rerun->database, problem, count, error) && ALLOCATE(group->results, count, error));
    for (uint32_t t = 0, number = group->first + 1; t < count; t++, number++)
        TRY(trial_create(&group->runs.trials[t], problem, problem->periods, random_branch(searches, number), number,
                         error));
    return search_create(group->runs.trials, count, rerun->cluster, (double)(rerun->total - group->first) / count,
                         &group->runs.search, error);
}

/* Each search stops by the run's own rule, whatever the others do. Counts those that have. */
static bool take_results(Group *group, uint32_t *stopped, Error *error) {
    const Runs *runs = &group->runs;
    const SearchSettings *settings = &runs->problem->settings;
    bool by_score = !strategy_is_one_network(&runs->problem->strategy);
    if (by_score && search_generations_left(runs->search) > 0) return true;
    if (by_score) TRY(search_take_strategies(runs->search, false, error));
    for (uint32_t t = 0; t < runs->count; t++) {
        const Trial *trial = &runs->trials[t];
        Leader best = by_score ? (Leader){trial->generations, .fitness = trial->strategy.ensemble.score,
                                          .validation_fitness = NAN}
                               : *search_best(runs->search, t);
        if (group->results[t].number ||
            (!by_score && stop_for(settings, trial->generations, best.generation) == STOP_NOT_YET))
            continue;
        double statistic = permutation_statistic(selection_period(group->rerun), best.fitness, best.validation_fitness);
        group->results[t] =
            (Permutation){group->first + t + 1, best.generation, statistic, best.fitness, best.validation_fitness};
        ++*stopped;
    }
    return true;
}

static bool add_results(const Group *group, Error *error) {
    for (uint32_t t = 0; t < group->runs.count; t++)
        TRY(database_add_permutation(group->rerun->database, group->rerun->stored.id, &group->results[t], error));
    return true;
}

static bool search_group(Group *group, Error *error) {
    Rerun *rerun = group->rerun;
    const Runs *runs = &group->runs;
    for (uint32_t stopped = 0; stopped < runs->count;) {
        if (rerun->messages->interrupted) return true;
        TRY(search_step(runs->search, STEP_SECONDS, error) && take_results(group, &stopped, error));
        double share = runs_share_done(runs);
        rerun_report(rerun, group->first + stopped + (runs->count - stopped) * share);
    }
    return database_begin(rerun->database, error) && database_end(rerun->database, add_results(group, error), error);
}

/* An interruption loses the group in hand, so groups grow only while they end within the checkpoint interval. */
static uint32_t next_group_size(const SearchSettings *settings, uint32_t size, double seconds, uint32_t largest) {
    static const double MOST_GROWTH = 16, LONGEST_WORTHWHILE = 10;
    double growth = fmin(fmin(settings->checkpoint_interval, LONGEST_WORTHWHILE) / seconds, MOST_GROWTH);
    return (uint32_t)fmin(size * growth, largest);
}

static bool run_groups(Rerun *rerun, Error *error) {
    const SearchSettings *settings = &rerun->problem.settings;
    uint32_t smallest = (cluster_size(rerun->cluster) + settings->islands - 1) / settings->islands, largest = 1;
    Buffer rows = {0};
    bool ok = database_load_permutations(rerun->database, rerun->stored.id, rerun->total, &rows, error);
    for (uint32_t done = (uint32_t)(rows.size / sizeof(Permutation)), size = 0;
         ok && done < rerun->total && !rerun->messages->interrupted;) {
        uint32_t count = MIN(MAX(size, smallest), rerun->total - done);
        double started = clock_seconds();
        Group group = {.rerun = rerun, .first = done};
        ok = group_create(&group, count, error) && search_group(&group, error) &&
             (size || find_largest_group(&rerun->problem, rerun->cluster, &largest, error));
        size = next_group_size(settings, count, clock_seconds() - started, largest);
        runs_destroy(&group.runs);
        memory_free(group.results);
        done += count;
    }
    buffer_destroy(&rows);
    return ok;
}

/* The verdict of a permutation test. It can confirm or overturn an edge in the test period, but never make up for the
 * lack of one: otherwise every further test would be one more chance of a false edge. */

/* No statistic at all ranks below every other. */
static bool count_as_good(Rerun *rerun, uint32_t count, double statistic, uint32_t *as_good, Error *error) {
    Buffer rows = {0};
    bool ok = database_load_permutations(rerun->database, rerun->stored.id, count, &rows, error) &&
              (rows.size == count * sizeof(Permutation) || FAIL(error, "some stored permutations are missing"));
    *as_good = 0;
    for (uint32_t i = 0; ok && i < count; i++)
        *as_good += isnan(statistic) || ((const Permutation *)rows.bytes)[i].statistic >= statistic;
    buffer_destroy(&rows);
    return ok;
}

/* A run that no test period has judged, with its strategy traded again. */
typedef struct {
    Trial trial;
    TrialResults results;
    Look look;
} Untested;

/* Its permutations are a look at the bars that chose it. */
static bool replay_untested(Rerun *rerun, Untested *untested, Error *error) {
    Problem *problem = &rerun->problem;
    Trial *trial = &untested->trial;
    TRY(problem_compute_features(problem, error) &&
        trial_create(trial, problem, problem->periods, (Random){0}, 0, error));
    strategy_destroy(&trial->strategy);
    LookSubject subject = {
        SEEN_IN_PERMUTATIONS, rerun->stored.id, 0, &problem->markets, trial->ranges[selection_period(rerun)], NULL};
    return strategy_load(rerun->database, &rerun->stored, &trial->strategy, error) &&
           trial_replay(trial, &untested->results, error) &&
           strategy_checksum(&trial->strategy, &subject.strategy, error) &&
           look_take(rerun->database, &subject, &untested->look, error);
}

/* With no test period, the bars that chose the strategy must pass the checks that it would have made. */
static bool weigh_alone(Rerun *rerun, const Untested *untested, Verdict *verdict, Error *error) {
    Period selection = selection_period(rerun);
    Test test = {.targets = &untested->results.decisions[selection].targets,
                 .replay = &untested->results.periods[selection].own,
                 .features = &untested->trial.strategy.features,
                 .trusts_data = rerun->settings.trust_data};
    verdict->finding = FINDING_NO_EDGE;
    if (!(test.replay->figures.of[FIGURE_LOG_RETURN] > 0)) {
        verdict_add_sentence(verdict, "But the strategy made no profit after costs.");
    } else if (strategy_only_holds(&untested->trial.strategy)) {
        verdict_add_sentence(verdict, "But the strategy only holds its markets, and holding is no edge.");
    } else {
        verdict->finding = FINDING_EDGE;
        TRY(verdict_check_profit(&test, verdict, error));
    }
    if (verdict->finding == FINDING_EDGE)
        verdict_add_sentence(
            verdict,
            "So the order of the real bars holds something, but with no test period nothing shows that it lasts.");
    return true;
}

static void weigh_beside_test(Finding own, Verdict *verdict) {
    static const char *const BESIDE_THE_TEST[FINDING_COUNT] = {
        [FINDING_EDGE] = "So the order of the real bars holds something, and the test period agrees.",
        [FINDING_NO_EDGE] = "So the search found more than chance gives, but the test period did not bear it out.",
        [FINDING_INCONCLUSIVE] = "That is more than chance gives, but the verdict on the test period is inconclusive, "
                                 "and its reason holds here too.",
    };
    verdict->finding = own;
    verdict_add_sentence(verdict, "%s", BESIDE_THE_TEST[own]);
}

static bool rank(Rerun *rerun, uint32_t count, Verdict *verdict, Error *error) {
    const StoredRun *run = &rerun->stored;
    Period selection = selection_period(rerun);
    double statistic = permutation_statistic(selection, run->champion.fitness, run->champion.validation_fitness);
    uint32_t as_good;
    TRY(count_as_good(rerun, count, statistic, &as_good, error));
    *verdict = verdict_untested("");
    verdict->evidence[EVIDENCE_P_VALUE] = (1.0 + as_good) / (count + 1.0);
    verdict->evidence[EVIDENCE_LEVEL] = FALSE_EDGE_RATE;
    verdict->evidence[EVIDENCE_STATISTIC] = statistic;
    verdict->evidence[EVIDENCE_DRAWS] = count;
    verdict_add_sentence(
        verdict,
        "The same search on shuffled histories matched or beat the %s's %s of %s in %s of %s tries (p = %.2g).",
        rerun->problem.strategy.model->name,
        !strategy_is_one_network(&rerun->problem.strategy) ? "score"
        : selection == PERIOD_TRAIN                        ? "training fitness"
                                                           : "validation fitness",
        format_score(statistic).text, format_count(as_good).text, format_count(count).text,
        verdict->evidence[EVIDENCE_P_VALUE]);
    return true;
}

static void note_look(Look look, Verdict *verdict) {
    verdict->evidence[EVIDENCE_LOOK] = look.number;
    verdict->evidence[EVIDENCE_LEVEL] = level_of_look(look.number);
    verdict->evidence[EVIDENCE_DATABASE_LOOKS] = look.in_database;
    verdict_add_sentence(verdict, "With no test period, this is look %u at these dates.", look.number);
}

/* Gives the finding if it does not. */
static bool passes(Verdict *verdict) {
    double level = verdict->evidence[EVIDENCE_LEVEL], p_value = verdict->evidence[EVIDENCE_P_VALUE];
    if (1 / (verdict->evidence[EVIDENCE_DRAWS] + 1) > level) {
        verdict->finding = FINDING_INCONCLUSIVE;
        verdict_add_sentence(verdict, "An edge needs p <= %.2g, which takes %.0f permutations or more.", level,
                             1 / level - 1);
    } else if (p_value > level) {
        verdict->finding = FINDING_NO_EDGE;
        verdict_add_sentence(verdict, "An edge needs p <= %.2g, so luck is enough to explain it.", level);
    }
    return p_value <= level;
}

/* The verdict on the run's test period, else that on its walk forward. */
static bool find_own_finding(Rerun *rerun, Finding *finding, Error *error) {
    Verdict own;
    VerdictKey walk = {rerun->stored.id, BASIS_WALK_FORWARD, 0};
    TRY(verdict_of_run(rerun->database, rerun->stored.id, &own, error) &&
        database_find_judged_walk(rerun->database, rerun->stored.id, &walk.walk_id, error));
    if (own.finding == FINDING_UNTESTED && walk.walk_id) TRY(verdict_load(rerun->database, walk, &own, error));
    *finding = own.finding;
    return true;
}

static bool judge_untested(Rerun *rerun, Verdict *verdict, Error *error) {
    Untested untested = {0};
    bool ok = replay_untested(rerun, &untested, error);
    if (ok) note_look(untested.look, verdict);
    ok = ok && (!passes(verdict) || weigh_alone(rerun, &untested, verdict, error));
    trial_results_destroy(&untested.results);
    trial_destroy(&untested.trial);
    return ok;
}

static bool permutations_judge(Rerun *rerun, uint32_t count, Error *error) {
    Database *database = rerun->database;
    VerdictKey key = {rerun->stored.id, BASIS_PERMUTATIONS, 0};
    Verdict verdict;
    Finding own;
    TRY(rank(rerun, count, &verdict, error) && find_own_finding(rerun, &own, error));
    if (own == FINDING_UNTESTED)
        TRY(judge_untested(rerun, &verdict, error));
    else if (passes(&verdict))
        weigh_beside_test(own, &verdict);
    return database_begin(database, error) &&
           database_end(database, verdict_save(database, key, &verdict, error), error);
}

bool test_permutations(Rerun *rerun, uint32_t count, Error *error) {
    const StoredRun *run = &rerun->stored;
    if (run->origin.from_id)
        return FAIL_USAGE(error,
                          "run %" PRId64 " began from the population of run %" PRId64 ", so its whole search cannot be "
                          "repeated on a shuffled history; use `walk-forward`, or train it without `from`",
                          run->id, run->origin.from_id);
    rerun->unit = "permutation";
    rerun->total = count;
    say_note(rerun->messages, "Repeating the search of run %" PRId64 " on %s shuffled histories", run->id,
             format_count(count).text);
    return run_groups(rerun, error) && (rerun->messages->interrupted || permutations_judge(rerun, count, error));
}
