/* `train`: a new run. All that can be wrong with the files and settings is found before anything is stored. */
#include <inttypes.h>
#include <string.h>

#include "app/workflow/commands/task.h"
#include "app/workflow/markets/warnings.h"
#include "app/workflow/run/gpu_starter.h"
#include "app/workflow/run/judge.h"
#include "app/workflow/run/limits.h"
#include "app/workflow/run/restore.h"
#include "app/workflow/run/training.h"
#include "app/workflow/store/results.h"
#include "data/base/parallel.h"

typedef struct {
    Refit *refit;
    const Cluster *cluster;
    Reading reading;
    CostTable costs;
    Strategy ancestor;
    GpuStarter gpu;
    Problem problem;
    Runs run;
    DataWarnings flaws;
} Training;

static void describe_markets(Task *task, const Trial *trial) {
    const Markets *markets = &trial->problem->markets;
    Messages *messages = &task->messages;
    describe_universe(messages, markets, strategy_first_bar(&trial->strategy));
    for (uint32_t m = 0; m < markets->count; m++) {
        const Bars *bars = &markets->bars[m];
        Range training = trial->ranges[PERIOD_TRAIN][m];
        if (bars->in_universe && !training.count) continue; /* members come and go */
        if (!training.count && !trial->ranges[PERIOD_VALIDATION][m].count && !trial->ranges[PERIOD_TEST][m].count)
            say_warning(messages, "%s has too few bars to warm up and trade, and is left out", bars->market);
        else if (!training.count)
            say_warning(messages,
                        "%s has no bars in the training period, or too few to count; that period is cut at one time "
                        "in all markets",
                        bars->market);
        else if (training.count < training.first && markets->count == 1)
            say_warning(messages,
                        "%s: warming up takes %u bars, which leaves only %u to train on; use a longer history, "
                        "shorter `features` or a smaller `window`",
                        bars->market, training.first, training.count);
        warn_of_bar_size(messages, bars, trial->strategy.bar_size, "the shortest market's");
    }
    describe_costs(messages, markets, trial->ranges[PERIOD_TRAIN]);
    warn_of_locks(messages, markets);
}

/* The files and the database, as a command line names them. */
static void append_files(Buffer *words, const Task *task) {
    for (uint32_t i = 0; i < task->argument_count; i++) {
        const char *path = task->arguments[i];
        buffer_append_text(words, *path == '-' && path[1] ? " ./" : " ");
        append_for_shell(words, path);
    }
    if (!settings_given(&task->settings, "db")) return;
    buffer_append_text(words, " --db ");
    append_for_shell(words, task->settings.db);
}

static bool add_run(Task *task, Training *work, Error *error) {
    const Trial *trial = work->run.trials;
    char time[TIME_TEXT_SIZE];
    Buffer settings = {0}, files = {0};
    if (task->argument_count && strncmp(task->description, "evotrade ", strlen("evotrade ")) == 0)
        append_files(&files, task);
    bool ok = settings_append_stored(&settings, &task->settings, error) && buffer_check(&files, error);
    Lineage lineage = {.name = task->settings.name,
                       .command = task->description,
                       .files = files.bytes,
                       .settings = settings.bytes,
                       .refit_of = work->refit ? work->refit->cited_id : 0};
    ok = ok && (*task->settings.from ? run_add_inheriting(&work->run, lineage, &work->ancestor, error)
                                     : run_add(&work->run, 0, lineage, error));
    buffer_destroy(&settings);
    buffer_destroy(&files);
    if (ok && trial_has_seen_its_test(trial))
        say_warning(&task->messages,
                    "the inherited population was trained or chosen on bars up to %s, so the test period is no test",
                    time_format(trial->strategy.seen_until, time));
    if (ok && work->refit)
        TRY(verdict_save(work->run.database, (VerdictKey){work->run.runs->id, BASIS_TEST, 0}, &work->refit->verdict,
                         error));
    return ok && store_warnings(&task->messages, 0, &work->run, false, error);
}

/* A run that was stored with such a buffer still opens, so this is no limit of the setting's own. */
static bool check_buffer(double buffer, Error *error) {
    return !(buffer > 1) ||
           FAIL_USAGE(error,
                      "`buffer` is %g%% of a position's usual size, so a signal of usual strength would never be "
                      "traded; it can be up to 100%%, and if you meant %g%%, write the percent sign",
                      100 * buffer, buffer);
}

static bool read_stored_bars(Task *task, int64_t run_id, Reading *reading, Error *error) {
    Database *database;
    StoredMarkets stored = {0};
    TRY(database_open(task->settings.db, OPEN_READ, &database, error));
    bool ok = markets_load(database, run_id, true, &stored, error);
    database_close(database);
    *reading = (Reading){.markets = stored.markets, .market_count = stored.count + stored.input_count};
    memory_free(stored.periods);
    return ok;
}

/* A lone market may go by any name, as that of its file does. */
static void compare_markets(Refit *refit, const Reading *reading) {
    const Strategy *origin = &refit->origin;
    uint32_t traded = 0, known = 0;
    for (const Bars *bars = reading->markets; bars < reading->markets + reading->market_count; bars++) {
        traded += !bars->is_input;
        for (uint32_t m = 0; m < origin->symbol_count; m++) known += strcmp(origin->symbols[m], bars->market) == 0;
    }
    if (2 * known < MAX(traded, origin->symbol_count) && traded + origin->symbol_count > 2)
        verdict_add_caveat(&refit->verdict,
                           "Only %u of these %u markets are among the %u of run %" PRId64
                           ", so its verdict says little about them.",
                           known, traded, origin->symbol_count, refit->run_id);
}

/* A refit has its run's costs and groups, whose files may be gone. */
static bool read_inputs(Task *task, Training *work, PriceSource prices, Error *error) {
    Refit *refit = work->refit;
    if (refit && !settings_given(&task->settings, "costs")) prices.costs = "";
    if (refit && !settings_given(&task->settings, "groups")) prices.groups = "";
    if (refit) TRY(cost_table_copy(&work->costs, &refit->origin.terms.by_symbol, error));
    if (refit && !prices.path_count && !prices.table_count)
        TRY(read_stored_bars(task, refit->run_id, &work->reading, error));
    else
        TRY(read_prices(&task->messages, &prices, settings_model(&task->settings)->is_portfolio, &work->reading,
                        error) &&
            drop_outsiders(&task->messages, &work->reading, error));
    if (refit) compare_markets(refit, &work->reading);
    return read_costs(&task->messages, &prices, &work->reading, &work->costs, error);
}

static bool pose_problem(Task *task, Training *work, Error *error) {
    Settings *settings = &task->settings;
    PriceSource prices = task_prices(task);
    gpu_starter_begin(&work->gpu, &prices, &settings->search);
    TRY(read_inputs(task, work, prices, error));
    end_stage(&task->messages, STAGE_READ);
    ProblemSource source = settings_problem(settings);
    TRY(fit_session(&task->messages, &source.terms.session, &work->reading, error));
    memcpy(settings->session.hours, source.terms.session.hours, sizeof settings->session.hours);
    source.terms.by_symbol = work->costs;
    source.bars = work->reading.markets;
    source.bar_sets = work->reading.market_count;
    TRY(problem_create(&work->problem, &source, error));
    work->problem.has_one_trial = true;
    feature_set_format(&work->problem.strategy.features, settings->features);
    return check_memory(&work->problem, &task->cluster, settings_ask_for_walk(settings), error);
}

static bool start_search(Training *work, Error *error) {
    gpu_starter_join(&work->gpu);
    return work->run.search || search_create(work->run.trials, 1, work->cluster, 1, &work->run.search, error);
}

/* The search for flaws runs beside the features. Where those lie on a device, they come with the start of the search.
 */
static bool study_bars(void *context, size_t part, Error *error) {
    Training *work = context;
    Problem *problem = &work->problem;
    const Markets *markets = &problem->markets;
    if (part)
        return find_flaws(&work->flaws, markets->bars, markets->count + markets->input_count,
                          &problem->strategy.features, error);
    return problem->strategy.model->scorer->uses_device ? start_search(work, error)
                                                        : problem_compute_features(problem, error);
}

static bool train(Task *task, Training *work, Error *error) {
    Settings *settings = &task->settings;
    Runs *run = &work->run;
    TRY(settings_check_training(settings, error) && check_buffer(settings->search.portfolio.buffer, error));
    if (settings_ask_for_walk(settings)) TRY(settings_walk(settings, &(FoldRequest){0}, error));
    if (*settings->from)
        TRY(ancestor_load(&work->ancestor, settings->db, settings->from, settings_model(settings), error));
    TRY(pose_problem(task, work, error) && runs_create(run, NULL, &work->problem, 1, error) &&
        trial_create(run->trials, &work->problem, work->problem.periods,
                     random_stream(settings->search.seed, RANDOM_SEARCH), 0, error) &&
        check_impact(&work->problem.markets, error));
    describe_markets(task, run->trials);
    TRY(run_in_parallel(study_bars, work, settings->trust_data ? 1 : 2, trial_training_bars(run->trials), error));
    warn_of_flaws(&task->messages, &work->flaws);
    end_stage(&task->messages, STAGE_FEATURES);
    TRY(start_search(work, error));
    say_work_begins(&task->messages);
    TRY(open_database(&task->messages, *settings->from ? OPEN_WRITE : OPEN_CREATE, &run->database, error));
    TRY(database_begin(run->database, error));
    if (!add_run(task, work, error)) return database_end(run->database, false, error);
    return runs_commit_bars(run, error) && task_train(task, run, work->refit != NULL, error);
}

bool task_train(Task *task, Runs *run, bool is_refit, Error *error) {
    Judging judging = {settings_ask_for_walk(&task->settings), task->settings.trust_data, is_refit};
    Problem *problem = run->problem;
    int64_t run_id = run->runs->id;
    TRY(train_to_the_end(&task->messages, run, judging, error));
    runs_destroy(run);
    problem_destroy(problem);
    task->saved_run_id = run_id;
    if (!task->messages.interrupted && judging.walks_forward)
        TRY(task_walk_forward(task, run->database, run_id, error));
    return task_show_run(task, run->database, run_id, error);
}

bool train_command(Task *task, Error *error) { return task_train_new(task, NULL, error); }

bool task_train_new(Task *task, Refit *refit, Error *error) {
    Training work = {refit, .cluster = &task->cluster};
    bool ok = train(task, &work, error);
    gpu_starter_join(&work.gpu);
    runs_destroy(&work.run);
    database_close(work.run.database);
    problem_destroy(&work.problem);
    strategy_destroy(&work.ancestor);
    cost_table_destroy(&work.costs);
    reading_destroy(&work.reading);
    return ok;
}
