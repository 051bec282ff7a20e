#include "app/cli/commands/champion.h"

#include <inttypes.h>

#include "app/cli/output/console.h"
#include "app/cli/output/file.h"

static bool override_rules(Rules *rules, const Settings *settings, Error *error) {
    Settings merged = {.rules = *rules};
    for (size_t i = 0; i < SETTING_COUNT; i++)
        if (settings->given[i]) setting_copy(&SETTINGS[i], &merged, settings);
    if (merged.rules.positions != rules->positions)
        return FAIL_USAGE(error, "the champion was evolved for --positions %s, which cannot change",
                          POSITIONS_NAMES[rules->positions]);
    *rules = merged.rules;
    return true;
}

/* A fold is younger than its parent, so the first run is no fold. */
static bool check_only_run(Database *database, int64_t latest, Error *error) {
    int64_t first = 0;
    TRY(database_next_run(database, &first, error));
    return first == latest || FAIL_USAGE(error, "there are several runs; choose one with --run, so that an experiment "
                                                "never replaces a live model. evotrade runs lists them");
}

static bool load_from_database(const Settings *settings, DefaultRun default_run, RunStrategy *champion, Error *error) {
    Database *database;
    StoredRun run = {0};
    int64_t run_id;
    TRY(database_open(settings->db, OPEN_READ, &database, error));
    bool ok = database_find_run(database, settings->run, &run_id, error) &&
              (*settings->run || default_run == LATEST_RUN || check_only_run(database, run_id, error)) &&
              database_load_run(database, run_id, &run, error) && champion_of_run(&run, champion, error);
    if (ok && !stored_run_is_finished(&run))
        print_warning("run %" PRId64 " is %s; this is its champion so far", run.id, run.status);
    stored_run_destroy(&run);
    database_close(database);
    return ok;
}

const char *strategy_file(const Settings *settings) {
    if (*settings->strategy) return settings->strategy;
    return file_starts_with(settings->db, "{") ? settings->db : NULL;
}

bool load_champion(const Settings *settings, DefaultRun default_run, RunStrategy *champion, Error *error) {
    const char *path = strategy_file(settings);
    *champion = (RunStrategy){0};
    if (path && *settings->run) return FAIL_USAGE(error, "%s holds one strategy, so --run does not apply", path);
    TRY(path ? champion_read(path, champion, error) : load_from_database(settings, default_run, champion, error));
    return override_rules(&champion->strategy.rules, settings, error);
}
