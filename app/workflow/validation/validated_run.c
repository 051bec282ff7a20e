#include "app/workflow/validation/validated_run.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "app/core/strategy/trading.h"
#include "app/workflow/settings/stored.h"
#include "app/workflow/training/evolve.h"
#include "app/workflow/training/limits.h"
#include "data/base/memory.h"

static bool check_run(const StoredRun *run, Error *error) {
    if (run->origin.parent_id)
        return FAIL_USAGE(error, "run %" PRId64 " is a fold; validate the run that it came from, with --run %" PRId64,
                          run->id, run->origin.parent_id);
    return stored_run_is_finished(run) || FAIL(error, "run %" PRId64 " has not finished; resume it first", run->id);
}

bool validated_run_load(ValidatedRun *validated, Database *database, const Settings *given, Error *error) {
    *validated = (ValidatedRun){.database = database};
    Settings *settings = &validated->settings;
    StoredRun *run = &validated->stored;
    Strategy strategy;
    int64_t run_id;
    TRY(database_find_run(database, given->run, &run_id, error) && database_claim_run(database, run_id, error));
    TRY(database_load_run(database, run_id, run, error) && check_run(run, error));
    TRY(settings_parse_stored(run->origin.settings, settings, error));
    TRY(strategy_of_origin(&run->origin, &strategy, error));
    validated->warm_up = strategy_first_bar(&strategy);
    settings->hardware = given->hardware;
    settings->threads = given->threads;
    settings->checkpoint_interval = given->checkpoint_interval;
    settings->record = RECORD_CHAMPION;
    if (strcmp(run->stop_reason, STOP_NAMES[STOP_TIME_BUDGET]) == 0) settings->generations = run->generations;
    return markets_load(database, run_id, true, &validated->markets, error);
}

void validated_run_destroy(ValidatedRun *validated) {
    stored_markets_destroy(&validated->markets);
    stored_run_destroy(&validated->stored);
}

bool validated_run_largest_group(const ValidatedRun *validated, uint32_t *count, Error *error) {
    /* A larger group would gain nothing, and this one fits a small GPU. */
    static const double MOST_BYTES = 1e9;
    const StoredMarkets *markets = &validated->markets;
    Run run;
    bool ok = run_prepare(&run, &validated->settings, markets->markets, markets->count, markets->periods, error);
    *count = ok ? (uint32_t)fmax(fmin(MOST_BYTES, memory_limit() / 4) / run_memory_needed(&run), 1) : 1;
    run_destroy(&run);
    return ok;
}

bool validated_run_replay(const ValidatedRun *validated, const StoredRun *run, const Periods *periods, Period period,
                          Replay *replay, Error *error) {
    const StoredMarkets *markets = &validated->markets;
    Hardware hardware = {.backend = BACKEND_CPU, .vectors = validated->settings.hardware.vectors};
    Range *ranges;
    Strategy strategy = {0};
    *replay = (Replay){0};
    TRY(ALLOCATE(ranges, markets->count, error));
    for (uint32_t m = 0; m < markets->count; m++) ranges[m] = periods[m].bars[period];
    bool ok = strategy_of_run(run, &strategy, error) &&
              strategy_trade(&strategy, hardware, markets->markets, ranges, markets->count, replay, error);
    strategy_destroy(&strategy);
    memory_free(ranges);
    return ok;
}
