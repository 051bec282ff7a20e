#include "app/core/model/problem.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "app/core/model/model.h"
#include "app/core/verdict/shuffle.h"
#include "data/base/clock.h"
#include "data/base/memory.h"
#include "data/features/longer_bars.h"
#include "gpu/market_events.h"
#include "gpu/sent_bars.h"

/* Noise stops at once, and a panel with edges goes on for longer the more bars it has. */
uint32_t expected_generations(const SearchSettings *settings, double bars) {
    return settings->generations ? settings->generations : settings->round_length * (uint32_t)fmin(4 + bars / 1e4, 100);
}

WorkEstimate search_work_estimate(const SearchSettings *settings, double bars, double searches) {
    double launches = expected_generations(settings, bars) * searches,
           share = MODELS[settings->model]->scorer->share_of_bars;
    return (WorkEstimate){launches * settings->islands * settings->evolution.population * bars * share, launches};
}

static bool describe_strategy(Strategy *strategy, const ProblemSource *source, Error *error) {
    *strategy = (Strategy){MODELS[source->settings->model], .window = source->settings->window, .terms = source->terms,
                           .reading = source->reading};
    strategy->scaling.limit = strategy->model->scorer->uses_device ? INPUT_LIMIT : FEATURE_LIMIT;
    TRY(cost_table_copy(&strategy->terms.by_symbol, &source->terms.by_symbol, error));
    TRY(ALLOCATE(strategy->symbols, source->bar_sets, error));
    for (uint32_t m = 0; m < source->bar_sets; m++) {
        TRY(strategy->symbols[m] = memory_copy_text(source->bars[m].market, error));
        if (source->bars[m].is_benchmark) /* a file may have been named by its stem */
            snprintf(strategy->terms.baselines.benchmark, TERM_TEXT_SIZE, "%s", source->bars[m].market);
        ++*(source->bars[m].is_input ? &strategy->input_count : &strategy->symbol_count);
    }
    return true;
}

/* The first time after the training period. */
static int64_t end_of_training(const Problem *problem) {
    int64_t end = INT64_MIN;
    for (uint32_t m = 0; m < problem->markets.count; m++) {
        Range bars = problem->periods[m].bars[PERIOD_TRAIN];
        if (bars.count) end = MAX(end, problem->markets.bars[m].time[bars.first + bars.count - 1] + 1);
    }
    return end;
}

Periods periods_to_trade(const Strategy *strategy, const Bars *bars, Periods periods) {
    for (int period = 0; !strategy->model->is_portfolio && period < PERIOD_COUNT; period++)
        periods.bars[period] = period_if_in_universe(bars, periods.bars[period]);
    return periods;
}

static bool check_universe(const Problem *problem, Error *error) {
    const Markets *markets = &problem->markets;
    for (int period = 0; markets->bars->in_universe && period < PERIOD_COUNT; period++) {
        bool exists = false, has_member = false;
        for (uint32_t m = 0; m < markets->count; m++) {
            exists |= problem->periods[m].bars[period].count > 0;
            has_member |= period_if_in_universe(&markets->bars[m], problem->periods[m].bars[period]).count > 0;
        }
        if (exists && !has_member)
            return FAIL(error,
                        "no market that has warmed up is in the `universe` in the %s period; give `start`, `end` or "
                        "another `split`",
                        PERIOD_NAMES[period]);
    }
    return true;
}

static bool cut_periods(Problem *problem, const char *text, uint32_t warm_up, Error *error) {
    Split split;
    return split_parse(text, &split, error) &&
           periods_cut(&split, problem->markets.bars, problem->markets.count, warm_up, problem->periods, error);
}

static bool choose_features(Problem *problem, const ProblemSource *source, Error *error) {
    Strategy *strategy = &problem->strategy;
    if (!strategy->model->choose_features || strcmp(source->features, CHOSEN_FEATURES) != 0)
        return feature_set_parse(source->features, &strategy->features, error);
    if (!cut_periods(problem, source->split, DEVIATION_BARS, error))
        return FAIL(error,
                    "too few bars for a %s, which takes %d to measure a market's risk and then needs some "
                    "hundreds in each period; use a longer history, or `model=%s`",
                    strategy->model->name, DEVIATION_BARS, MODELS[0]->name);
    return strategy->model->choose_features(&strategy->features, &problem->markets, end_of_training(problem), error) &&
           (!*source->more_features || feature_set_add(&strategy->features, source->more_features, error));
}

/* This and the next are of the bars up to the end of training, since later ones may change nothing. */
static bool find_pace(Problem *problem, const ProblemSource *source, Error *error) {
    FeatureSet *features = &problem->strategy.features;
    if (!feature_set_reads_longer(features)) return true;
    TRY(source->periods || cut_periods(problem, source->split, 0, error));
    return feature_set_pace(features, pace_of_markets(source->bars, source->bar_sets, end_of_training(problem)), error);
}

static bool find_longest_bar(Problem *problem, uint32_t bar_sets, Error *error) {
    Range *ranges;
    int64_t end = end_of_training(problem);
    TRY(ALLOCATE(ranges, bar_sets, error));
    for (uint32_t m = 0; m < bar_sets; m++) ranges[m].count = bars_first_from(&problem->markets.bars[m], end);
    problem->strategy.period = longest_bar_size(problem->markets.bars, ranges, bar_sets);
    memory_free(ranges);
    return true;
}

bool problem_create(Problem *problem, const ProblemSource *source, Error *error) {
    *problem = (Problem){.settings = *source->settings, .device.vectors = source->settings->hardware.vectors};
    Strategy *strategy = &problem->strategy;
    Markets *markets = &problem->markets;
    TRY(describe_strategy(strategy, source, error));
    TRY(markets_create(markets, source->bars, source->bar_sets, &strategy->terms, error));
    if (strategy->terms.rules.positions == POSITIONS_NEUTRAL && markets->count < 2)
        return FAIL_USAGE(error, "`positions=neutral` needs two markets or more, so that targets can sum to zero");
    if (problem->settings.portfolio.hedges && markets->count < 2)
        return FAIL_USAGE(error, "`hedge` needs two markets or more");
    TRY(ALLOCATE(problem->periods, markets->count, error) && choose_features(problem, source, error));
    if (source->periods) memcpy(problem->periods, source->periods, markets->count * sizeof *problem->periods);
    TRY(find_pace(problem, source, error));
    if (!source->periods) {
        TRY(cut_periods(problem, source->split, strategy_first_bar(strategy), error) && check_universe(problem, error));
        for (uint32_t m = 0; m < markets->count; m++)
            problem->periods[m] = periods_to_trade(strategy, &markets->bars[m], problem->periods[m]);
        if (!strategy->model->is_portfolio) periods_drop_short(problem->periods, markets->count);
    }
    const Model *model = strategy->model;
    return (!model->complete_features ||
            model->complete_features(&strategy->features, markets, end_of_training(problem), error)) &&
           check_window(strategy->features.count, strategy->window, error) &&
           find_longest_bar(problem, source->bar_sets, error);
}

bool problem_open_device(Problem *problem, Hardware hardware, WorkEstimate work, Error *error) {
    return *problem->device_description ||
           device_open(&problem->device, hardware, work, problem->device_description, error);
}

bool problem_compute_features(Problem *problem, Error *error) {
    return problem->features.count ||
           strategy_features(&problem->features, &problem->strategy, &problem->markets, problem->device, error);
}

void problem_destroy(Problem *problem) {
    feature_tables_destroy(&problem->features);
    memory_free(problem->periods);
    problem->periods = NULL;
    markets_destroy(&problem->markets);
    strategy_destroy(&problem->strategy);
}

static void note_what_is_seen(Trial *trial) {
    Strategy *strategy = &trial->strategy;
    const Markets *markets = &trial->problem->markets;
    strategy->seen_from = INT64_MAX;
    strategy->seen_until = INT64_MIN;
    for (uint32_t m = 0; m < markets->count; m++) {
        const Bars *market = &markets->bars[m];
        Range bars = {0};
        for (int period = 0; period < PERIOD_TEST; period++) range_extend(&bars, trial->ranges[period][m], 0);
        if (bars.count == 0) continue;
        int64_t size = bars_typical_step(market);
        if (strategy->bar_size == 0 || bar_size_is_shorter(size, strategy->bar_size)) strategy->bar_size = size;
        strategy->seen_from = MIN(strategy->seen_from, market->time[bars.first]);
        strategy->seen_until = MAX(strategy->seen_until, market->time[bars.first + bars.count - 1]);
    }
}

bool trial_create(Trial *trial, Problem *problem, const Periods *periods, Random random, uint32_t shuffle,
                  Error *error) {
    uint32_t first_bar = strategy_first_bar(&problem->strategy), count = problem->markets.count;
    *trial = (Trial){.problem = problem, .random = random, .shuffle = shuffle};
    TRY(strategy_copy_origin(&trial->strategy, &problem->strategy, error) && ALLOCATE(trial->periods, count, error));
    for (int period = 0; period < PERIOD_COUNT; period++) {
        TRY(ALLOCATE(trial->ranges[period], count, error));
        for (uint32_t m = 0; m < count && !(shuffle && period == PERIOD_TEST); m++) {
            Range bars = trial->ranges[period][m] = trial->periods[m].bars[period] = periods[m].bars[period];
            if (bars.count > 0 && bars.first < first_bar)
                return FAIL(error, "the %s period starts before the features have warmed up", PERIOD_NAMES[period]);
        }
    }
    if (!shuffle) note_what_is_seen(trial);
    return true;
}

/* What all the shuffles of a problem share. */
typedef struct {
    Shuffler shuffler;
    SentBars real;
    MarketEvents events;
    AcrossSteps sent_events;
} Shuffles;

static bool shuffles_create(Shuffles *shuffles, const Trial *trial, Error *error) {
    const Problem *problem = trial->problem;
    const Markets *markets = &problem->markets;
    FeatureRequest request = strategy_feature_request(&problem->strategy, markets, problem->device);
    TRY(shuffler_create(&shuffles->shuffler, markets->bars, trial->periods, markets->count, markets->input_count,
                        error));
    request.markets = shuffles->shuffler.kept;
    return sent_bars_create(&shuffles->real, request.markets, request.market_count, problem->device, error) &&
           (!feature_set_reads_across(request.set) ||
            (market_events_create(&shuffles->events, &request, error) &&
             market_events_send(&shuffles->events, &shuffles->real.memory, &shuffles->sent_events, error) &&
             device_finish(&shuffles->real.memory, error)));
}

static void shuffles_destroy(Shuffles *shuffles) {
    market_events_destroy(&shuffles->events);
    sent_bars_destroy(&shuffles->real);
    shuffler_destroy(&shuffles->shuffler);
}

/* The device makes its own from the real bars. The host needs them too, for the locks, costs and returns. */
static bool shuffle_markets(Trial *trial, const Shuffles *shuffles, Error *error) {
    const Shuffler *shuffler = &shuffles->shuffler;
    Random random = random_branch(random_stream(trial->problem->settings.seed, RANDOM_SHUFFLE), trial->shuffle);
    BarOrigins origins = {0};
    SentBars sent = {0};
    Bars *bars;
    TRY(ALLOCATE(bars, shuffler->market_count, error));
    trial->shuffled.bars = bars;
    trial->markets = &trial->shuffled;
    bool ok = ALLOCATE(origins.sources, shuffler->bar_count, error) &&
              ALLOCATE(origins.scales, shuffler->bar_count, error) &&
              shuffler_draw(shuffler, random, bars, origins, error) &&
              markets_create(&trial->shuffled, bars, shuffler->market_count, &trial->strategy.terms, error) &&
              sent_bars_shuffle(&sent, &shuffles->real, origins, error);
    FeatureRequest request = strategy_feature_request(&trial->strategy, trial->markets, trial->problem->device);
    request.sent = sent.markets;
    request.events = shuffles->sent_events.runs ? &shuffles->sent_events : NULL;
    ok = ok && feature_tables_create(&trial->tables, &request, error);
    sent_bars_destroy(&sent);
    memory_free(origins.sources);
    memory_free(origins.scales);
    return ok;
}

static bool copy_features(Trial *trial, Error *error) {
    Range *needed;
    TRY(ALLOCATE(needed, trial->markets->count, error));
    for (uint32_t m = 0; m < trial->markets->count; m++)
        for (int period = 0; period < PERIOD_COUNT; period++)
            range_extend(&needed[m], trial->ranges[period][m], trial->strategy.window - 1);
    bool ok = feature_tables_copy(&trial->tables, &trial->problem->features, needed, error);
    memory_free(needed);
    return ok;
}

typedef struct {
    Trial *trials;
    IndexedTask use;
    void *context;
    Shuffles shuffles;
} Preparation;

static bool prepare_trial(void *context, size_t index, Error *error) {
    Preparation *work = context;
    Trial *trial = &work->trials[index];
    Problem *problem = trial->problem;
    bool on_device = problem->strategy.model->scorer->uses_device;
    trial->markets = &problem->markets;
    if (trial->shuffle)
        TRY(shuffle_markets(trial, &work->shuffles, error));
    else if (problem->has_one_trial || on_device)
        trial->tables = problem->features;
    else
        TRY(copy_features(trial, error));
    if (!problem->features.are_scaled)
        TRY(scaling_fit(&trial->strategy.scaling, trial->shuffle ? &trial->tables : &problem->features,
                        trial->markets->bars, trial->ranges[PERIOD_TRAIN], error));
    if (!on_device && !problem->features.are_scaled) scaling_apply(&trial->strategy.scaling, &trial->tables);
    if (problem->has_one_trial) problem->features.are_scaled = trial->tables.are_scaled;
    TRY(!work->use || work->use(work->context, index, error));
    if (work->use) trial_release(trial);
    return true;
}

bool trials_prepare(Trial *trials, uint32_t count, IndexedTask use, void *context, Error *error) {
    Preparation work = {trials, use, .context = context};
    bool ok = (trials->shuffle ? shuffles_create(&work.shuffles, trials, error)
                               : problem_compute_features(trials->problem, error)) &&
              run_in_parallel(prepare_trial, &work, count, count * trial_training_bars(trials), error);
    shuffles_destroy(&work.shuffles);
    return ok;
}

void trial_release(Trial *trial) {
    const Problem *problem = trial->problem;
    Bars *shuffled = (Bars *)trial->shuffled.bars;
    if (problem && trial->tables.tables != problem->features.tables) feature_tables_destroy(&trial->tables);
    trial->tables = (FeatureTables){0};
    trial->markets = NULL;
    for (uint32_t m = 0; problem && shuffled && m < problem->markets.count + problem->markets.input_count; m++)
        bars_destroy(&shuffled[m]);
    memory_free(shuffled);
    markets_destroy(&trial->shuffled);
}

void trial_destroy(Trial *trial) {
    trial_release(trial);
    for (int period = 0; period < PERIOD_COUNT; period++) memory_free(trial->ranges[period]);
    memory_free(trial->periods);
    risk_history_destroy(&trial->risk);
    strategy_destroy(&trial->strategy);
    *trial = (Trial){0};
}

double trial_training_bars(const Trial *trial) {
    double bars = 0;
    for (uint32_t m = 0; m < trial->problem->markets.count; m++) bars += trial->ranges[PERIOD_TRAIN][m].count;
    return bars;
}

typedef struct {
    const Trial *trial;
    const Markets *markets;
    TrialResults *results;
} PeriodReplays;

static bool list_period(void *context, size_t period, Error *error) {
    const PeriodReplays *work = context;
    return traded_bars_create(&work->results->traded[period], work->markets, work->trial->ranges[period], error);
}

/* A portfolio's trades in training are never stored. */
static bool replay_period(void *context, size_t period, Error *error) {
    const PeriodReplays *work = context;
    const Targets *targets = &work->results->decisions[period].targets;
    ReplayDetail detail = period == PERIOD_TRAIN && !targets->separate ? KEEP_HELD : KEEP_EVERYTHING;
    Comparison *comparison = &work->results->periods[period];
    return comparison_run(comparison, work->markets, targets, detail, error) &&
           diagnostics_run(&comparison->diagnostics, &comparison->own, targets, error);
}

bool trial_replay(const Trial *trial, TrialResults *results, Error *error) {
    const Problem *problem = trial->problem;
    *results = (TrialResults){0};
    PeriodReplays work = {trial, &problem->markets, results};
    TRY(run_in_parallel(list_period, &work, PERIOD_COUNT, trial_training_bars(trial), error));
    TRY(strategy_decide(results->decisions, &trial->strategy, &problem->markets, &problem->features,
                        trial->risk.count ? &trial->risk : NULL, results->traded, PERIOD_COUNT, trial->carried,
                        problem->settings.hardware, error));
    double decided_at = results->decisions[PERIOD_TEST].decided_at;
    results->decided_at = decided_at > 0 ? decided_at : clock_seconds();
    if (trial->carried && trial->strategy.model->is_portfolio) return replay_period(&work, PERIOD_TEST, error);
    return run_in_parallel(replay_period, &work, PERIOD_COUNT, results->traded[PERIOD_TRAIN].bar_count, error);
}

void trial_results_destroy(TrialResults *results) {
    for (int period = 0; period < PERIOD_COUNT; period++) {
        comparison_destroy(&results->periods[period]);
        decisions_destroy(&results->decisions[period]);
        traded_bars_destroy(&results->traded[period]);
    }
}
