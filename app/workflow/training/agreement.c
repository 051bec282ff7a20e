#include "app/workflow/training/agreement.h"

#include <math.h>

#include "app/core/search/packing.h"
#include "data/base/memory.h"
#include "data/base/text.h"

static const double SHARPE_TOLERANCE = 0.01;

/* A market with no bars in the period has no job, and no score. */
static bool score_period(const Run *run, Evaluator *evaluator, const Networks *champion, Period period, Job *jobs,
                         Score *scores, Error *error) {
    uint32_t count = 0;
    for (uint32_t m = 0; m < run->markets->count; m++) {
        if (run->ranges[period][m].count == 0) continue;
        jobs[count] = (Job){{0, 1}, m, run->ranges[period][m], count};
        count++;
    }
    TRY(count == 0 || evaluator_score(evaluator, &(Batch){*champion, count, jobs}, scores, error));
    while (count-- > 0) scores[jobs[count].history] = scores[count];
    return true;
}

bool score_champion(const Run *run, Search *search, Score **scores, Error *error) {
    size_t count = run->markets->count;
    Packer packer = {0};
    Job *jobs = NULL;
    bool ok = ALLOCATE(*scores, PERIOD_COUNT * count, error) && ALLOCATE(jobs, count, error) &&
              packer_pack(&packer, &run->strategy.genome, 1, error);
    for (Period period = 0; ok && period < PERIOD_COUNT; period++)
        ok = score_period(run, search_evaluator(search), &packer.networks, period, jobs, *scores + period * count,
                          error);
    packer_destroy(&packer);
    memory_free(jobs);
    return ok;
}

void warn_of_disagreement(Task *task, const Run *run, const Score *scores, const RunResults *results) {
    struct {
        double gap, searched, replayed;
        uint32_t market;
        Period period;
    } worst = {0};
    for (Period period = 0; period < PERIOD_COUNT; period++)
        for (uint32_t m = 0; m < run->markets->count; m++, scores++) {
            const MarketReplay *part = &results->periods[period].own.parts[m];
            if (run->ranges[period][m].count == 0) continue;
            MarketScale scale = market_scale_of(&run->trial_markets[m].history, run->ranges[period][m]);
            double searched = score_sharpe(scores, &scale), replayed = part->figures.of[FIGURE_SHARPE];
            double gap = part->ruined == (bool)scores->ruined ? fabs(searched - replayed) : INFINITY;
            if (gap > worst.gap) worst = (__typeof__(worst)){gap, searched, replayed, m, period};
        }
    if (worst.gap <= SHARPE_TOLERANCE) return;
    task_warn(task,
              "%s, %s period: the search's Sharpe ratio of %s disagrees with the exact replay's %s, which is the one "
              "reported; a price may all but touch a stop",
              run->markets->bars[worst.market].market, PERIOD_NAMES[worst.period],
              format_decimal(worst.searched, 3).text, format_decimal(worst.replayed, 3).text);
}
