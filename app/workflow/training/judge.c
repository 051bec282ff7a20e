#include "app/workflow/training/judge.h"

#include "app/workflow/verdicts/looks.h"

bool run_has_seen_its_test(const Run *run) {
    for (uint32_t m = 0; m < run->markets->count; m++) {
        Range test = run->ranges[PERIOD_TEST][m];
        if (test.count > 0 && run->markets->bars[m].time[test.first] <= run->strategy.seen_until) return true;
    }
    return false;
}

static const Replay *replay_of(const RunResults *results, Period period) {
    return results->traded[period].timeline.count >= SHORTEST_PERIOD ? &results->periods[period].own : NULL;
}

static bool take_look(const Run *run, const RunResults *results, Database *database, Look *look, Error *error) {
    Sighting sighting = {
        SEEN_IN_TEST, run->id, 0, run->markets, run->ranges[PERIOD_TEST], run->ranges[PERIOD_VALIDATION]};
    if (!replay_of(results, PERIOD_TEST))
        sighting = (Sighting){SEEN_IN_VALIDATION, run->id, 0, run->markets, run->ranges[PERIOD_VALIDATION], NULL};
    return strategy_checksum(&run->strategy, &sighting.strategy, error) && look_take(database, &sighting, look, error);
}

static bool judge_test(const Run *run, const RunResults *results, Database *database, Verdict *verdict, Error *error) {
    const Settings *settings = &run->basis->settings;
    Test test = {.targets = &results->decisions[PERIOD_TEST].targets,
                 .replay = replay_of(results, PERIOD_TEST),
                 .earlier = {replay_of(results, PERIOD_TRAIN), replay_of(results, PERIOD_VALIDATION)},
                 .features = &run->strategy.features,
                 .trusts_data = settings->trust_data,
                 .only_holds = strategy_only_holds(&run->strategy),
                 .seed = settings->seed};
    TRY(take_look(run, results, database, &test.look, error));
    if (!test.replay)
        *verdict =
            verdict_untested("The run has no test period. Every figure here comes from bars that shaped or chose "
                             "the strategy, and would look good on noise too.");
    else if (run_has_seen_its_test(run))
        *verdict = verdict_untested("The inherited population was trained or chosen on bars of the test period, so its "
                                    "figures prove nothing. Only later bars can test this strategy.");
    else
        TRY(verdict_judge(&test, verdict, error));
    return true;
}

bool run_judge(const Run *run, const RunResults *results, bool walks_forward, Database *database, Verdict *verdict,
               Error *error) {
    const Settings *settings = &run->basis->settings;
    *verdict = verdict_untested("The run is judged by its walk forward, which is its only look at these dates.");
    if (!walks_forward) TRY(judge_test(run, results, database, verdict, error));
    double networks = (double)run->generations * settings->islands * settings->evolution.population;
    verdict_deflate(verdict, replay_curve(&results->periods[PERIOD_TRAIN].own), networks);
    return true;
}
