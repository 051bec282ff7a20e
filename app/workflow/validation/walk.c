#include "app/workflow/validation/walk.h"

#include <string.h>

#include "app/core/verdict/looks.h"
#include "app/core/verdict/stored.h"
#include "app/workflow/training/recorder.h"
#include "app/workflow/training/stored_results.h"
#include "data/base/memory.h"
#include "storage/checksum.h"
#include "storage/validations.h"

static double validation_share(const StoredMarkets *markets) {
    double training = 0, validation = 0;
    for (uint32_t m = 0; m < markets->count; m++) {
        training += markets->periods[m].bars[PERIOD_TRAIN].count;
        validation += markets->periods[m].bars[PERIOD_VALIDATION].count;
    }
    return validation / (training + validation);
}

static bool cut_periods(Walk *walk, Error *error) {
    const StoredMarkets *markets = &walk->validated->markets;
    TRY(ALLOCATE(walk->periods, (size_t)walk->plan.count * markets->count, error));
    Periods *periods = walk->periods;
    for (uint32_t fold = 0; fold < walk->plan.count; fold++) {
        bool trains = false, tests = false;
        for (uint32_t m = 0; m < markets->count; m++, periods++) {
            *periods = fold_periods(&walk->plan.folds[fold], &markets->markets[m], walk->validated->warm_up);
            trains |= periods->bars[PERIOD_TRAIN].count > 0;
            tests |= periods->bars[PERIOD_TEST].count > 0;
        }
        if (!trains || !tests)
            return FAIL_USAGE(error, "no market has two bars to %s on in fold %u; use fewer and longer folds",
                              trains ? "test" : "train", fold + 1);
    }
    return true;
}

/* `resume` may have changed when the search stops, and nothing else. */
static int64_t identity_of(const Walk *walk, bool anchored) {
    const Settings *settings = &walk->validated->settings;
    int64_t parts[] = {checksum_of(walk->plan.folds, walk->plan.count * sizeof(Fold)), anchored, settings->generations,
                       settings->patience};
    return checksum_of(parts, sizeof parts);
}

bool walk_open(Walk *walk, const ValidatedRun *validated, FoldRequest request, Error *error) {
    const StoredMarkets *markets = &validated->markets;
    Database *database = validated->database;
    Timeline timeline;
    *walk = (Walk){.validated = validated};
    bool ok = timeline_create(&timeline, markets->markets, markets->count, validated->warm_up, error) &&
              folds_plan(&timeline, request, validation_share(markets), &walk->plan, error);
    timeline_destroy(&timeline);
    return ok && cut_periods(walk, error) && database_begin(database, error) &&
           database_end(database,
                        database_open_walk(database, validated->stored.id, identity_of(walk, request.anchored),
                                           request.anchored, walk->plan.count, &walk->id, error),
                        error);
}

void walk_destroy(Walk *walk) {
    memory_free(walk->plan.folds);
    memory_free(walk->periods);
    *walk = (Walk){0};
}

double walk_stored_bytes(const Walk *walk) {
    static const double CHECKPOINT_BYTES_A_NETWORK = 330, RESULT_BYTES_A_BAR = 100;
    const Settings *settings = &walk->validated->settings;
    double bars = 0, networks = (double)settings->islands * settings->evolution.population;
    for (size_t i = 0; i < (size_t)walk->plan.count * walk->validated->markets.count; i++)
        for (int period = 0; period < PERIOD_COUNT; period++) bars += walk->periods[i].bars[period].count;
    SearchSettings search = {.islands = settings->islands, .evolution = settings->evolution};
    double fold = settings->generations * recorded_bytes(&search, RECORD_CHAMPION, (Trial){0}) +
                  networks * CHECKPOINT_BYTES_A_NETWORK;
    return walk->plan.count * fold + bars * RESULT_BYTES_A_BAR;
}

/* The folds' test periods as one replay, which starts flat in each. */
typedef struct {
    Replay replay;
    Range *ranges;     /* [markets] */
    int64_t *restarts; /* [folds] */
    Buffer champions;
} Joined;

static bool join_fold(const Walk *walk, uint32_t fold, Joined *joined, Error *error) {
    Database *database = walk->validated->database;
    StoredRun run = {0};
    Replay piece = {0};
    int64_t run_id;
    bool ok = database_find_fold(database, walk->id, fold + 1, &run_id, error) &&
              database_load_run(database, run_id, &run, error) &&
              validated_run_replay(walk->validated, &run, walk_periods(walk, fold), PERIOD_TEST, &piece, error);
    for (uint32_t m = 0; ok && m < piece.market_count; m++) {
        const MarketReplay *part = &piece.markets[m], *whole = &joined->replay.markets[m];
        if (part->range.count > 0)
            memcpy(whole->targets + (part->range.first - whole->range.first), part->targets,
                   part->range.count * sizeof *part->targets);
    }
    if (ok) buffer_printf(&joined->champions, "%s%s", run.origin.strategy, run.champion.genome);
    joined->restarts[fold] = walk->plan.folds[fold].starts[PERIOD_TEST];
    replay_destroy(&piece);
    stored_run_destroy(&run);
    return ok;
}

static bool join_folds(const Walk *walk, Joined *joined, Error *error) {
    const ValidatedRun *validated = walk->validated;
    const StoredMarkets *markets = &validated->markets;
    TRY(ALLOCATE(joined->ranges, markets->count, error) && ALLOCATE(joined->restarts, walk->plan.count, error));
    Fold whole = walk->plan.folds[0];
    whole.starts[PERIOD_COUNT] = INT64_MAX;
    for (uint32_t m = 0; m < markets->count; m++)
        joined->ranges[m] = fold_periods(&whole, &markets->markets[m], validated->warm_up).bars[PERIOD_TEST];
    TRY(replay_create(&joined->replay, markets->markets, joined->ranges, markets->count, error));
    for (uint32_t fold = 0; fold < walk->plan.count; fold++) TRY(join_fold(walk, fold, joined, error));
    joined->replay.restarts = (Restarts){walk->plan.count, joined->restarts};
    return replay_run(&joined->replay, &validated->settings.rules, error);
}

/* With no replay, it only makes the verdict the run's latest. */
static bool save(const Walk *walk, const Replay *replay, const Verdict *verdict, Error *error) {
    Database *database = walk->validated->database;
    ResultKey key = {joined_network_id(walk->id), PORTFOLIO, PERIOD_TEST};
    TRY(database_begin(database, error));
    bool ok =
        (!replay || curve_save(database, key, replay->headline, replay_curve(replay), error)) &&
        verdict_save(database, (VerdictKey){walk->validated->stored.id, BASIS_WALK_FORWARD, walk->id}, verdict, error);
    return database_end(database, ok, error);
}

bool walk_judge(const Walk *walk, Error *error) {
    const ValidatedRun *validated = walk->validated;
    Verdict verdict;
    TRY(verdict_load(validated->database, (VerdictKey){validated->stored.id, BASIS_WALK_FORWARD, walk->id}, &verdict,
                     error));
    if (verdict_exists(&verdict)) return save(walk, NULL, &verdict, error);
    Joined joined = {0};
    Test test = {&joined.replay, &validated->settings.rules, validated->warm_up + 1, .seed = validated->settings.seed};
    bool ok =
        join_folds(walk, &joined, error) &&
        look_take(validated->database, validated->stored.id, &joined.champions, &joined.replay, &test.look, error) &&
        verdict_judge(&test, &verdict, error) && save(walk, &joined.replay, &verdict, error);
    replay_destroy(&joined.replay);
    memory_free(joined.ranges);
    memory_free(joined.restarts);
    buffer_destroy(&joined.champions);
    return ok;
}
