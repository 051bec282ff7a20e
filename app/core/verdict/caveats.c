#include "app/core/verdict/caveats.h"

#include "app/core/verdict/defects.h"
#include "app/core/verdict/unreachable.h"
#include "data/base/memory.h"

enum { BEST_BARS = 5 };

static ShortText format_share(double share) { return share >= 0.995 ? (ShortText){"all"} : format_percent(share, 0); }

static void weigh_best_market(const Replay *replay, Verdict *verdict) {
    uint32_t best = 0;
    for (uint32_t m = 1; m < replay->markets->count; m++)
        if (replay->parts[m].activity.profit > replay->parts[best].activity.profit) best = m;
    double share = replay->share * replay->parts[best].activity.profit / replay->activity.profit;
    if (!(share > 0 && isfinite(share))) return;
    verdict_add_caveat(verdict, "%s, %s, made %s of the profit.", share > 0.5 ? "One market" : "The best market",
                       shortened(replay->markets->bars[best].market).text, format_share(share).text);
}

static void weigh_best_bars(const Curve *curve, Verdict *verdict) {
    double best[BEST_BARS] = {0}, sum = 0; /* rising */
    for (uint32_t i = 1; i < curve->count; i++) {
        double change = curve_return(curve, i);
        for (int place = 0; place < BEST_BARS && change > best[place]; place++) {
            if (place > 0) best[place - 1] = best[place];
            best[place] = change;
        }
    }
    for (int place = 0; place < BEST_BARS; place++) sum += log1p(best[place]);
    verdict_add_caveat(verdict, "The best %d of the %s bars made %s of the profit.", BEST_BARS,
                       format_count(curve->count).text, format_share(sum / curve_log_return(curve)).text);
}

/* Against the return of the same bar, so 1 is perfect foresight. */
static double foresight_of(const Replay *replay) {
    double products = 0, positions = 0, returns = 0;
    for (uint32_t m = 0; m < replay->markets->count; m++) {
        Range range = replay->traded->ranges[m];
        for (uint32_t i = 0; i + 1 < range.count; i++) {
            double held = replay->parts[m].held[i], change = return_from_open(replay->markets, m, range.first + i);
            products += held * change;
            positions += held * held;
            returns += change * change;
        }
    }
    return products / sqrt(positions * returns);
}

void add_caveats(const Test *test, Verdict *verdict) {
    const Replay *replay = test->replay;
    const Curve *curve = replay_curve(replay);
    const double *evidence = verdict->evidence;
    if (!isnan(replay->figures.of[FIGURE_SHARPE]))
        verdict_add_caveat(verdict, "The Sharpe ratio of %s is %s with fills a bar late, and %s with doubled costs.",
                           format_decimal(replay->figures.of[FIGURE_SHARPE], 2).text,
                           format_score(evidence[EVIDENCE_LATE_SHARPE]).text,
                           format_score(evidence[EVIDENCE_COSTLY_SHARPE]).text);
    if (curve_log_return(curve) > 0 && replay->markets->count > 1) weigh_best_market(replay, verdict);
    if (curve_log_return(curve) > 0 && curve->count > 4 * BEST_BARS) weigh_best_bars(curve, verdict);
    uint32_t idle = count_idle_fills(replay);
    if (idle > 0)
        verdict_add_caveat(verdict, "%s fill%s in a flat bar with no volume, where nothing traded.",
                           format_count(idle).text, idle == 1 ? " is" : "s are");
    if (!test->features && evidence[EVIDENCE_P_VALUE] < 0.001 && foresight_of(replay) > 0.3)
        verdict_add_caveat(verdict, "The targets foretell returns far better than real signals do. Check that each "
                                    "was known at the close of the bar whose time it has.");
}
