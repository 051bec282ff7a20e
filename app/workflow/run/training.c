#include "app/workflow/run/training.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "app/workflow/markets/warnings.h"
#include "app/workflow/run/judge.h"
#include "app/workflow/run/limits.h"
#include "app/workflow/store/results.h"
#include "data/base/clock.h"

bool store_warnings(const Messages *messages, size_t first, const Runs *run, bool of_results, Error *error) {
    TRY(buffer_check(&messages->warnings.texts, error));
    for (size_t i = first; i < messages->warnings.count; i++)
        TRY(database_add_warning(run->database, run->runs->id, warning_text(&messages->warnings, i), of_results,
                                 error));
    return true;
}

static void describe_start(Messages *messages, const Runs *run) {
    const SearchSettings *settings = &run->problem->settings;
    StoredSize size = stored_size_of(run->problem, run->problem->periods);
    uint32_t generations = (uint32_t)search_generations_left(run->search);
    bool may_stop_early = settings->time_budget > 0 || settings->patience > 0;
    double bytes = stored_size_on_disk(size, may_stop_early ? 1 : generations), room = free_disk_space(messages->db);
    say_note(messages, "Run %" PRId64 " on %s", run->runs->id, search_setup(run->search)->description);
    if (settings->record != RECORD_BEST && run->problem->strategy.model->scorer->record)
        say_note(messages, "Recording decisions will add an estimated %s to %s, or less if they seldom change",
                 format_size(generations * size.each_generation).text, messages->db);
    if (bytes > room)
        say_warning(messages, "the run may store %s, and the disk has %s free", format_size(bytes).text,
                    format_size(room).text);
}

static bool report_progress(void *messages, const Runs *run, uint32_t done, double seconds) {
    const SearchSettings *settings = &run->problem->settings;
    const Leader *best = search_best(run->search, 0);
    RoundProgress rounds = run->trials->progress;
    double generation = search_generation(run->search), more = search_generations_left(run->search),
           rate = done / seconds, left = more / rate;
    if (settings->time_budget > 0) left = fmax(fmin(left, settings->time_budget - seconds), 0);
    return say_progress(messages,
                        (EvotradeProgress){"generation", generation, generation + more, left,
                                           rate * settings->islands * settings->evolution.population, best->fitness,
                                           best->validation_fitness, rounds.round, rounds.gain});
}

static bool mark_interrupted(const Runs *run, const char *reason, Error *error) {
    return database_begin(run->database, error) &&
           database_end(run->database, database_stop_run(run->database, run->runs->id, false, reason, error), error);
}

/* `ratios` are the scorer's, which chose the strategy, by period and market. */
static void warn_of_disagreement(Messages *messages, const Runs *run, const double *ratios) {
    static const double SHARPE_TOLERANCE = 0.01;
    const Markets *markets = &run->problem->markets;
    double worst = SHARPE_TOLERANCE;
    Error warning = {0};
    for (Period period = 0; period < PERIOD_COUNT; period++)
        for (uint32_t m = 0; m < markets->count; m++, ratios++) {
            const MarketReplay *part = &run->runs->results.periods[period].own.parts[m];
            double replayed = part->figures.of[FIGURE_SHARPE], searched = isinf(*ratios) ? NAN : *ratios;
            double gap = part->ruined == (bool)isinf(*ratios) ? fabs(searched - replayed) : INFINITY;
            bool is_estimate = markets->impact > 0 || markets->contracts[m].rate;
            if (is_estimate || run->trials->ranges[period][m].count == 0 || !(gap > worst)) continue;
            worst = gap;
            error_set(
                &warning, ERROR_FAILED,
                "%s, %s period: the search's Sharpe ratio of %s disagrees with the exact replay's %s, which is the one "
                "reported; a price may all but touch a stop",
                markets->bars[m].market, PERIOD_NAMES[period], format_decimal(searched, 3).text,
                format_decimal(replayed, 3).text);
        }
    if (warning.kind) say_warning_of_kind(messages, NULL, warning.message);
}

static bool take_results(Messages *messages, Runs *run, Error *error) {
    const Strategy *strategy = &run->trials->strategy;
    const Model *model = strategy->model;
    Packer packer = {0};
    Buffer warnings = {0};
    double *ratios = NULL;
    bool ok = search_take_strategies(run->search, true, error) &&
              (!model->scorer->sharpe_ratios ||
               (ALLOCATE(ratios, (size_t)PERIOD_COUNT * run->problem->markets.count, error) &&
                packer_pack(&packer, &strategy->ensemble.members->genome, 1, error) &&
                model->scorer->sharpe_ratios(search_scorer(run->search), &packer.networks, ratios, error)));
    if (ok) runs_end_search(run);
    ok = ok && trial_replay(run->trials, &run->runs->results, error);
    if (ok && ratios) warn_of_disagreement(messages, run, ratios);
    if (ok && model->review) model->review(&warnings, run->trials, &run->runs->results);
    ok = ok && buffer_check(&warnings, error);
    for (size_t at = 0; ok && at < warnings.size; at += strlen(warnings.bytes + at) + 1)
        say_warning_of_kind(messages, NULL, warnings.bytes + at);
    for (Period period = 0; ok && period < PERIOD_COUNT; period++)
        warn_of_short_span(messages, PERIOD_NAMES[period], replay_curve(&run->runs->results.periods[period].own));
    buffer_destroy(&warnings);
    packer_destroy(&packer);
    memory_free(ratios);
    return ok;
}

static bool evolve_and_finish(Messages *messages, Runs *run, Judging judging, Error *error) {
    Database *database = run->database;
    Verdict verdict;
    double started = clock_seconds();
    uint32_t before = search_generation(run->search);
    size_t earlier_warnings = messages->warnings.count;
    bool hears_each = messages->listener.progress && !messages->listener.may_skip;
    TRY(runs_evolve(run, hears_each ? 0 : STEP_SECONDS, report_progress, messages, error));
    say_note(messages, "Evolved %u generations in %s", run->trials->generations - before,
             format_duration(clock_seconds() - started).text);
    messages->interrupted = run->stop == STOP_SIGNAL;
    if (messages->interrupted)
        return runs_wait_for_database(run, error) && mark_interrupted(run, STOP_NAMES[run->stop], error);
    end_stage(messages, STAGE_SEARCH);
    messages->search_work = search_work(run->search);
    TRY(take_results(messages, run, error));
    end_stage_at(messages, STAGE_TARGETS, run->runs->results.decided_at);
    end_stage(messages, STAGE_REPLAY);
    TRY(runs_wait_for_database(run, error));
    end_stage(messages, STAGE_STORE);
    if (judging.is_refit && !judging.walks_forward)
        TRY(verdict_of_run(database, run->runs->id, &verdict, error)); /* it has cited one since it began */
    else
        TRY(run_judge(run, judging.walks_forward, judging.trusts_data, &verdict, error));
    end_stage(messages, STAGE_VERDICT);
    TRY(database_begin(database, error) &&
        database_end(database,
                     run_finish(run, 0, &verdict, false, error) &&
                         store_warnings(messages, earlier_warnings, run, true, error) &&
                         database_set_owes_walk(database, run->runs->id, judging.walks_forward, error),
                     error));
    end_stage(messages, STAGE_STORE);
    return true;
}

bool train_to_the_end(Messages *messages, Runs *run, Judging judging, Error *error) {
    describe_start(messages, run);
    end_stage(messages, STAGE_START);
    if (evolve_and_finish(messages, run, judging, error)) return true;
    (void)!runs_wait_for_database(run, &(Error){0});
    TRY(background_wait(&run->writing_bars, error)); /* or there is no run */
    mark_interrupted(run, "failure", &(Error){0});   /* if this fails too, the dropped claim says the same */
    return FAIL(error, "%s. The run is kept up to its last checkpoint; go on with: `resume run=%" PRId64 "`",
                error->message, run->runs->id);
}
