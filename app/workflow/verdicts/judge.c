#include "app/workflow/training/judge.h"

#include "app/core/verdict/looks.h"

bool run_has_seen_its_test(const Run *run) {
    for (uint32_t m = 0; m < run->market_count; m++) {
        Range test = run->ranges[PERIOD_TEST][m];
        if (test.count > 0 && run->markets[m].time[test.first] <= run->strategy.seen_until) return true;
    }
    return false;
}

static bool judge_test(const Run *run, const Replay *replay, Database *database, Verdict *verdict, Error *error) {
    Test test = {replay, &run->strategy.rules, strategy_first_bar(&run->strategy) + 1, .seed = run->settings.seed};
    Json strategy = {0};
    strategy_put_json(&strategy, NULL, &run->strategy);
    bool ok = look_take(database, run->id, &strategy.text, replay, &test.look, error);
    buffer_destroy(&strategy.text);
    TRY(ok);
    if (!run_has_seen_its_test(run)) return verdict_judge(&test, verdict, error);
    *verdict = verdict_untested("The inherited population was trained or chosen on bars of the test period, so its "
                                "figures prove nothing. Only later bars can test this champion.");
    return true;
}

bool run_judge(const Run *run, const RunResults *results, uint32_t generations, Database *database, Verdict *verdict,
               Error *error) {
    const Replay *test = &results->periods[PERIOD_TEST];
    *verdict = verdict_untested("The run has no test period. Every figure here comes from bars that shaped or chose "
                                "the champion, and would look good on noise too.");
    if (summary_exists(&test->headline)) TRY(judge_test(run, test, database, verdict, error));
    double networks = (double)generations * run->settings.islands * run->settings.evolution.population;
    verdict_deflate(verdict, replay_curve(&results->periods[PERIOD_TRAIN]), networks);
    return true;
}
