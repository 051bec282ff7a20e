/* train and resume. */
#include <inttypes.h>
#include <string.h>

#include "app/cli/commands/markets.h"
#include "app/cli/commands/progress.h"
#include "app/cli/commands/results.h"
#include "app/cli/commands/signals.h"
#include "app/cli/output/console.h"
#include "app/workflow/settings/stored.h"
#include "app/workflow/training/finish.h"
#include "app/workflow/training/judge.h"
#include "app/workflow/training/limits.h"
#include "app/workflow/training/recorder.h"
#include "app/workflow/training/restore.h"
#include "app/workflow/training/stored_markets.h"
#include "data/base/clock.h"

typedef struct {
    Settings settings;
    Reading reading;
    StoredRun stored;
    StoredMarkets stored_markets;
    Database *database;
    Run run;
    Search *search;
    RunResults results;
} Training;

static void training_destroy(Training *training) {
    run_results_destroy(&training->results);
    search_destroy(training->search);
    run_destroy(&training->run);
    database_close(training->database);
    stored_markets_destroy(&training->stored_markets);
    stored_run_destroy(&training->stored);
    reading_destroy(&training->reading);
}

static void describe_start(Training *training) {
    const Run *run = &training->run;
    const Settings *settings = &run->settings;
    print_note("Run %" PRId64 " on %s", run->id, evaluator_description(search_evaluator(training->search)));
    SearchSettings search = run_search_settings(run);
    double generations = (double)settings->generations - search_generation(training->search);
    double bytes = generations * recorded_bytes(&search, settings->record, run_trial(run));
    double room = free_disk_space(settings->db);
    if (settings->record != RECORD_CHAMPION)
        print_note("Recording decisions will add an estimated %s to %s, or less if they seldom change",
                   format_size(bytes).text, settings->db);
    if (bytes > room && settings->time_budget == 0 && settings->patience == 0)
        print_warning("the run may store %s, and the disk has %s free", format_size(bytes).text,
                      format_size(room).text);
}

static void warn_of_disagreement(const Run *run, Disagreement worst) {
    if (worst.gap <= SHARPE_TOLERANCE) return;
    print_warning("%s, %s period: the search's Sharpe ratio of %s disagrees with the exact replay's %s, which is the "
                  "one reported; a price may all but touch a stop",
                  run->markets[worst.market].market, PERIOD_NAMES[worst.period], format_decimal(worst.searched, 3).text,
                  format_decimal(worst.replayed, 3).text);
}

static bool mark_interrupted(Training *training, const char *reason, Error *error) {
    Database *database = training->database;
    return database_begin(database, error) &&
           database_end(database, database_stop_run(database, training->run.id, false, reason, error), error);
}

static bool evolve_to_the_end(Training *training, Error *error) {
    Database *database = training->database;
    Run *run = &training->run;
    Stop stop;
    double shown_at = 0, started = clock_seconds();
    uint32_t before = search_generation(training->search);
    TRY(evolve(database, run, 1, training->search, show_progress, &shown_at, &stop, error));
    print_note("Evolved %u generations in %s", search_generation(training->search) - before,
               format_duration(clock_seconds() - started).text);
    if (stop == STOP_SIGNAL) return mark_interrupted(training, STOP_NAMES[stop], error);
    TRY(run_take_champion(run, training->search, 0, error));
    uint32_t generations = search_generation(training->search);
    search_destroy(training->search);
    training->search = NULL;
    TRY(run_replay(run, &training->results, error));
    warn_of_disagreement(run, training->results.disagreement);
    Verdict verdict;
    TRY(run_judge(run, &training->results, generations, database, &verdict, error));
    return database_begin(database, error) &&
           database_end(database, run_finish(run, &training->results, &verdict, stop, database, error), error);
}

static bool print_outcome(Training *training, Error *error) {
    if (print_run(training->database, training->run.id, &training->settings, error) && console_flush(error))
        return true;
    return FAIL(error, "%s. The run is saved; see it with: %s", error->message,
                hint_for("show", training->run.id, &training->settings).text);
}

static bool carry_on(Training *training, Error *error) {
    describe_start(training);
    if (evolve_to_the_end(training, error)) return print_outcome(training, error);
    mark_interrupted(training, "failure", &(Error){0}); /* if this fails too, the dropped claim says the same */
    return FAIL(error, "%s. The run is kept up to its last checkpoint; go on with: %s", error->message,
                hint_for("resume", training->run.id, &training->settings).text);
}

static void describe_markets(const Run *run) {
    for (uint32_t m = 0; m < run->market_count; m++) {
        const Bars *bars = &run->markets[m];
        if (run->ranges[PERIOD_TRAIN][m].count == 0)
            print_warning("%s has no bars in the training period, which is cut at one time in all markets",
                          bars->market);
        check_warm_up(bars, run->ranges[PERIOD_TRAIN][m]);
        describe_costs(bars, run->ranges[PERIOD_TRAIN][m], &run->settings.rules);
        check_bar_size(bars, run->strategy.bar_size, "the first market's");
    }
}

static void warn_of_seen_test(const Run *run) {
    char time[TIME_TEXT_SIZE];
    if (!run_has_seen_its_test(run)) return;
    print_warning("the inherited population was trained or chosen on bars up to %s, so the test period is no test",
                  time_format(run->strategy.seen_until, time));
}

static bool add_run(Training *training, char *const *words, Error *error) {
    const Settings *settings = &training->settings;
    Buffer command = {0};
    append_command_line(&command, words);
    RunOrigin origin = {.name = settings->name,
                        .backend = BACKEND_NAMES[evaluator_backend(search_evaluator(training->search))],
                        .command = command.bytes};
    Run *run = &training->run;
    bool ok =
        buffer_check(&command, error) &&
        (*settings->from ? run_add_inheriting(run, training->database, origin, settings->from, training->search, error)
                         : run_add(run, training->database, origin, error));
    buffer_destroy(&command);
    return ok;
}

/* All that can be wrong with the files and settings is found before the database is opened. */
static bool train(Training *training, const Invocation *invocation, Error *error) {
    Settings *settings = &training->settings;
    const Reading *reading = &training->reading;
    TRY(run_check_settings(settings, error) && read_arguments(invocation, &training->reading, error));
    TRY(run_prepare(&training->run, settings, reading->markets, reading->market_count, NULL, error));
    describe_markets(&training->run);
    TRY(runs_create_search(&training->run, 1, &training->search, error));
    signals_catch();
    TRY(database_open(settings->db, *settings->from ? OPEN_WRITE : OPEN_CREATE, &training->database, error));
    TRY(database_begin(training->database, error) &&
        database_end(training->database, add_run(training, invocation->words, error), error));
    warn_of_seen_test(&training->run);
    return carry_on(training, error);
}

bool command_train(const Invocation *invocation, Error *error) {
    Training training = {.settings = invocation->settings};
    bool ok = train(&training, invocation, error);
    training_destroy(&training);
    return ok;
}

static bool refuse_change(const Setting *setting, const Settings *stored, int64_t run_id, Error *error) {
    Buffer value = {0};
    setting_format(setting, stored, &value);
    error_set(error, ERROR_USAGE,
              "resume cannot change --%s, which is %s in run %" PRId64 "; to start a new run from its population with "
              "other settings, use: evotrade train FILE --from %" PRId64,
              setting->name, value.size ? value.bytes : "not set", run_id, run_id);
    buffer_destroy(&value);
    return false;
}

static bool adopt_stored_settings(Settings *settings, const StoredRun *run, Error *error) {
    Settings stored;
    TRY(settings_parse_stored(run->origin.settings, &stored, error));
    for (const Setting *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        bool given = settings->given[setting - SETTINGS];
        if (setting->keeping != NOT_STORED && !given) setting_copy(setting, settings, &stored);
    }
    TRY(run_check_settings(settings, error));
    for (const Setting *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++)
        if (setting->keeping == STORED && !setting_equal(setting, settings, &stored))
            return refuse_change(setting, &stored, run->id, error);
    if (settings->generations >= run->generations) return true;
    return FAIL_USAGE(error, "--generations is the new total, and run %" PRId64 " has done %u already", run->id,
                      run->generations);
}

static bool restore(Training *training, Error *error) {
    const StoredRun *stored = &training->stored;
    StoredMarkets *markets = &training->stored_markets;
    Strategy first;
    uint32_t damaged;
    TRY(markets_load(training->database, stored->id, true, markets, error));
    TRY(run_prepare(&training->run, &training->settings, markets->markets, markets->count, markets->periods, error));
    training->run.id = stored->id;
    TRY(strategy_of_origin(&stored->origin, &first, error));
    training->run.strategy.seen_from = first.seen_from; /* which an inheritance may have widened */
    training->run.strategy.seen_until = first.seen_until;
    TRY(runs_create_search(&training->run, 1, &training->search, error));
    signals_catch();
    TRY(runs_restore(training->database, &training->run, 1, training->search, &damaged, error));
    uint32_t generation = search_generation(training->search);
    if (damaged) print_warning("the last checkpoint is damaged; going back to generation %u", generation);
    print_note("Resuming after generation %u", generation);
    return true;
}

static bool resume(Training *training, Error *error) {
    Settings *settings = &training->settings;
    const StoredRun *stored = &training->stored;
    int64_t run_id;
    TRY(database_open(settings->db, OPEN_WRITE, &training->database, error));
    Database *database = training->database;
    TRY(database_find_run(database, settings->run, &run_id, error) && database_claim_run(database, run_id, error));
    TRY(database_load_run(database, run_id, &training->stored, error) &&
        adopt_stored_settings(settings, stored, error));
    if (stored->origin.parent_id)
        return FAIL_USAGE(error, "run %" PRId64 " is a fold of run %" PRId64 ", and goes on only with: %s", run_id,
                          stored->origin.parent_id, stored->origin.command);
    Stop stop = stop_for(settings, stored->generations, stored->champion.generation);
    if (stop == STOP_NOT_YET || !stored_run_is_finished(stored))
        return restore(training, error) && carry_on(training, error);
    print_note("Run %" PRId64 " is complete; to go further, give a larger --%s", run_id, STOP_NAMES[stop]);
    return print_run(database, run_id, settings, error);
}

bool command_resume(const Invocation *invocation, Error *error) {
    Training training = {.settings = invocation->settings};
    bool ok = resume(&training, error);
    training_destroy(&training);
    return ok;
}
