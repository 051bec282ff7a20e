#include "app/workflow/training/run.h"

#include <stdio.h>
#include <string.h>

#include "app/workflow/settings/stored.h"
#include "app/workflow/training/limits.h"
#include "app/workflow/training/recorder.h"
#include "app/workflow/training/stored_markets.h"
#include "data/base/memory.h"
#include "storage/generations.h"

bool run_check_settings(Settings *settings, Error *error) {
    FeatureSet features;
    Split split;
    TRY(feature_set_parse(settings->features, &features, error) && split_parse(settings->split, &split, error));
    char *end = settings->features;
    for (uint32_t i = 0; i < features.count; i++) end = stpcpy(stpcpy(end, i ? "," : ""), features.features[i].name);
    if (*settings->name && !settings->name[strspn(settings->name, "0123456789")])
        return FAIL_USAGE(error, "--name %s would be taken for a run's id; put a letter in it", settings->name);
    double networks = (double)settings->islands * settings->evolution.population;
    if (networks * settings->generations >= (double)NETWORKS_A_RUN)
        return FAIL_USAGE(error, "a run evaluates fewer than 10^12 networks; lower --generations or --population");
    return true;
}

static bool set_ranges(Run *run, const Periods *periods, Error *error) {
    uint32_t first_bar = strategy_first_bar(&run->strategy);
    for (int period = 0; period < PERIOD_COUNT; period++) {
        TRY(ALLOCATE(run->ranges[period], run->market_count, error));
        for (uint32_t m = 0; m < run->market_count; m++) {
            Range bars = run->ranges[period][m] = periods[m].bars[period];
            if (bars.count > 0 && bars.first < first_bar)
                return FAIL(error, "the %s period starts before the features have warmed up", PERIOD_NAMES[period]);
        }
    }
    return true;
}

static bool cut_ranges(Run *run, Error *error) {
    Split split;
    Periods *periods;
    TRY(split_parse(run->settings.split, &split, error) && ALLOCATE(periods, run->market_count, error));
    bool ok =
        periods_cut(&split, run->markets, run->market_count, strategy_first_bar(&run->strategy), periods, error) &&
        set_ranges(run, periods, error);
    memory_free(periods);
    return ok;
}

static void note_what_is_seen(Run *run) {
    Strategy *strategy = &run->strategy;
    strategy->seen_from = INT64_MAX;
    strategy->seen_until = INT64_MIN;
    for (uint32_t m = 0; m < run->market_count; m++) {
        const Bars *market = &run->markets[m];
        for (int period = 0; period < PERIOD_TEST; period++) {
            Range bars = run->ranges[period][m];
            if (bars.count == 0) continue;
            if (strategy->bar_size == 0) strategy->bar_size = bars_typical_step(market);
            strategy->seen_from = MIN(strategy->seen_from, market->time[bars.first]);
            strategy->seen_until = MAX(strategy->seen_until, market->time[bars.first + bars.count - 1]);
        }
    }
}

static double count_bars(const Run *run) {
    double bars = 0;
    for (uint32_t m = 0; m < run->market_count; m++) bars += run->markets[m].count;
    return bars;
}

static double bytes_of_bars(const Run *run) { return count_bars(run) * 6 * sizeof(double); }
static double bytes_of_features(const Run *run) {
    return count_bars(run) * run->strategy.features.count * sizeof(float);
}

bool run_prepare(Run *run, const Settings *settings, const Bars *markets, uint32_t market_count, const Periods *periods,
                 Error *error) {
    *run = (Run){.settings = *settings,
                 .random = random_stream(settings->seed, RANDOM_SEARCH),
                 .market_count = market_count,
                 .markets = markets,
                 .strategy = {.window = settings->window, .rules = settings->rules}};
    Strategy *strategy = &run->strategy;
    TRY(feature_set_parse(settings->features, &strategy->features, error));
    TRY(periods ? set_ranges(run, periods, error) : cut_ranges(run, error));
    TRY(check_memory(bytes_of_bars(run) + bytes_of_features(run), error));
    TRY(inputs_create(&run->inputs, &strategy->features, markets, market_count, error));
    scaling_fit(&strategy->scaling, run->inputs.tables, run->ranges[PERIOD_TRAIN], market_count);
    inputs_scale(&run->inputs, &strategy->scaling);
    note_what_is_seen(run);
    TRY(ALLOCATE(run->trial_markets, market_count, error));
    for (uint32_t m = 0; m < market_count; m++)
        run->trial_markets[m] =
            (TrialMarket){run->inputs.histories[m], run->ranges[PERIOD_TRAIN][m], run->ranges[PERIOD_VALIDATION][m]};
    return true;
}

void run_destroy(Run *run) {
    for (int period = 0; period < PERIOD_COUNT; period++) memory_free(run->ranges[period]);
    inputs_destroy(&run->inputs);
    memory_free(run->trial_markets);
    strategy_destroy(&run->strategy);
    *run = (Run){0};
}

SearchSettings run_search_settings(const Run *run) {
    const Settings *settings = &run->settings;
    return (SearchSettings){.hardware = settings->hardware,
                            .threads = settings->threads,
                            .rules = settings->rules,
                            .feature_count = run->strategy.features.count,
                            .window = settings->window,
                            .islands = settings->islands,
                            .evolution = settings->evolution,
                            .fitness = settings->fitness,
                            .report_genomes = settings->record == RECORD_ALL};
}

Trial run_trial(const Run *run) { return (Trial){run->random, run->market_count, run->trial_markets}; }

double run_memory_needed(const Run *run) {
    SearchSettings settings = run_search_settings(run);
    Trial trial = run_trial(run);
    return bytes_of_bars(run) + bytes_of_features(run) + search_memory_needed(&settings, &trial, 1);
}

bool runs_create_search(const Run *runs, uint32_t run_count, Search **search, Error *error) {
    enum { REPLAY_BYTES_A_BAR = 100 }; /* a replay starts once the search has ended */
    SearchSettings settings = run_search_settings(runs);
    Trial *trials;
    TRY(ALLOCATE(trials, run_count, error));
    double needed = bytes_of_bars(runs);
    for (uint32_t t = 0; t < run_count; t++) {
        trials[t] = run_trial(&runs[t]);
        needed += bytes_of_features(&runs[t]);
    }
    needed += MAX(search_memory_needed(&settings, trials, run_count), count_bars(runs) * REPLAY_BYTES_A_BAR);
    bool ok = check_memory(needed, error) && search_create(&settings, trials, run_count, search, error);
    memory_free(trials);
    return ok;
}

bool run_add(Run *run, Database *database, RunOrigin origin, Error *error) {
    Json settings = {0}, strategy = {0};
    settings_put_json(&settings, NULL, &run->settings, NULL);
    strategy_put_json(&strategy, NULL, &run->strategy);
    origin.settings = settings.text.bytes;
    origin.strategy = strategy.text.bytes;
    origin.version = EVOTRADE_VERSION;
    bool ok = buffer_check(&settings.text, error) && buffer_check(&strategy.text, error) &&
              database_add_run(database, &origin, &run->id, error) && markets_save(database, run, error);
    buffer_destroy(&settings.text);
    buffer_destroy(&strategy.text);
    return ok;
}

bool run_take_champion(Run *run, const Search *search, uint32_t trial, Error *error) {
    SearchSettings settings = run_search_settings(run);
    run->champion_id = champion_id_of(&settings, run->id, search, trial);
    genome_destroy(&run->strategy.genome);
    return genome_clone(&run->strategy.genome, &search_champion(search, trial)->genome, error);
}
