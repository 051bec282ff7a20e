/* Scores networks by the accounts that their decisions give: a job for each trial and market, all in one launch. */
#include <math.h>

#include "app/core/champion/fitness.h"
#include "data/base/clock.h"
#include "data/base/memory.h"

/* The markets of one trial that have a period, and the networks that were last scored on them. */
typedef struct {
    Range jobs, networks;
} TrialJobs;

typedef struct {
    uint32_t job_count;
    TrialJobs *trials;
    Job *jobs;
    MarketScale *scales; /* [job_count] */
} PeriodJobs;

typedef struct {
    const ScorerSetup *setup;
    Evaluator *evaluator;
    History *histories; /* [trial][market] */
    Costs *costs;       /* likewise */
    PeriodJobs periods[PERIOD_COUNT];
    Score *scores;
    size_t score_capacity;
} AccountScorer;

/* The evaluator knows no impact, so a market's mean one in training is added to its slippage. */
static void fill_costs(Costs *costs, const Trial *trial) {
    const Markets *markets = trial->markets;
    const Range *ranges = trial->ranges[PERIOD_TRAIN];
    double fill = markets->impact > 0 ? usual_fill(markets, ranges) : 0;
    for (uint32_t m = 0; m < markets->count; m++) {
        costs[m] = markets->rules[m].costs;
        for (uint32_t i = 0; fill > 0 && i < ranges[m].count; i++)
            costs[m].slippage += impact_at(markets, m, ranges[m].first + i, fill) / ranges[m].count;
    }
}

/* The evaluator counts bars from the first of the market's table. */
static History history_of(const Trial *trial, uint32_t m, const Costs *costs) {
    const Bars *bars = &trial->markets->bars[m];
    const FeatureTable *table = &trial->tables.tables[m];
    const uint8_t *session = trial->markets->sessions[m], *locks = trial->markets->locks[m];
    uint32_t first = table->bars.first;
    return (History){.bar_count = table->bars.count,
                     .time = bars->time + first,
                     .open = bars->open + first,
                     .high = bars->high + first,
                     .low = bars->low + first,
                     .close = bars->close + first,
                     .features = table->values,
                     .costs = costs,
                     .spread = bars->spread ? bars->spread + first : NULL,
                     .funding = bars->funding ? bars->funding + first : NULL,
                     .session = session ? session + first : NULL,
                     .locks = locks ? locks + first : NULL,
                     .in_universe = bars->in_universe ? bars->in_universe + first : NULL,
                     .atr = trial->markets->atrs ? trial->markets->atrs[m] + first : NULL};
}

/* Only the first trial's test period is ever scored, and that after the search. */
static bool list_jobs(AccountScorer *scorer, Period period, Error *error) {
    const ScorerSetup *setup = scorer->setup;
    PeriodJobs *list = &scorer->periods[period];
    uint32_t markets = setup->trials->markets->count, trials = period == PERIOD_TEST ? 1 : setup->trial_count;
    TRY(ALLOCATE(list->trials, setup->trial_count, error) && ALLOCATE(list->jobs, (size_t)trials * markets, error) &&
        ALLOCATE(list->scales, (size_t)trials * markets, error));
    for (uint32_t t = 0, history = 0; t < trials; t++) {
        uint32_t first = list->job_count;
        for (uint32_t m = 0; m < markets; m++, history++) {
            Range bars = setup->trials[t].ranges[period][m];
            if (bars.count == 0) continue;
            bars.first -= setup->trials[t].tables.tables[m].bars.first;
            list->scales[list->job_count] = market_scale_of(&scorer->histories[history], bars);
            list->jobs[list->job_count++] = (Job){.history = history, .bars = bars};
        }
        list->trials[t].jobs = (Range){first, list->job_count - first};
        if (period == PERIOD_TRAIN && list->job_count == first) return FAIL(error, "no market has any training bars");
    }
    return true;
}

static bool create(void **created, ScorerSetup *setup, Error *error) {
    const SearchSettings *settings = setup->settings;
    const Strategy *strategy = &setup->trials->strategy;
    uint32_t markets = setup->trials->markets->count, members = setup->islands.count * settings->evolution.population;
    AccountScorer *scorer;
    if ((uint64_t)members * markets > INT32_MAX)
        return FAIL(error, "%u networks in %u markets are too many for one process", members, markets);
    TRY(ALLOCATE(scorer, 1, error));
    *created = scorer;
    scorer->setup = setup;
    TRY(ALLOCATE(scorer->histories, (size_t)setup->trial_count * markets, error));
    TRY(ALLOCATE(scorer->costs, (size_t)setup->trial_count * markets, error));
    for (size_t t = 0; t < setup->trial_count; t++) fill_costs(scorer->costs + t * markets, &setup->trials[t]);
    for (uint32_t i = 0; i < setup->trial_count * markets; i++)
        scorer->histories[i] = history_of(&setup->trials[i / markets], i % markets, &scorer->costs[i]);
    for (Period period = 0; period < PERIOD_COUNT; period++) TRY(list_jobs(scorer, period, error));
    EvaluatorSetup wanted = {
        .hardware = setup->hardware,
        .rules = strategy->terms.rules,
        .tallies = measure_tallies(settings->fitness.measure),
        .feature_count = strategy->features.count,
        .window = strategy->window,
        .history_count = setup->trial_count * markets,
        .histories = scorer->histories,
        .work = setup->work,
        .capacity = {members, members * markets, settings->evolution.max_nodes + MAX_OUTPUTS,
                     settings->evolution.max_connections},
    };
    TRY(evaluator_create(&wanted, &scorer->evaluator, error));
    setup->backend = evaluator_backend(scorer->evaluator);
    setup->description = evaluator_description(scorer->evaluator);
    return true;
}

static void destroy(void *context) {
    AccountScorer *scorer = context;
    evaluator_destroy(scorer->evaluator);
    for (PeriodJobs *list = scorer->periods; list < scorer->periods + PERIOD_COUNT; list++) {
        memory_free(list->trials);
        memory_free(list->jobs);
        memory_free(list->scales);
    }
    memory_free(scorer->histories);
    memory_free(scorer->costs);
    memory_free(scorer->scores);
    memory_free(scorer);
}

/* Island i has the networks from first_network[i] to first_network[i + 1]; with no list, network i alone. */
static void assign_networks(const ScorerSetup *setup, PeriodJobs *list, const uint32_t *first_network) {
    for (uint32_t i = 0, island = setup->islands.first; i < setup->islands.count; i++, island++) {
        Range *networks = &list->trials[island / setup->settings->islands].networks;
        if (i == 0 || island % setup->settings->islands == 0) networks->first = first_network ? first_network[i] : i;
        networks->count = (first_network ? first_network[i + 1] : i + 1) - networks->first;
    }
}

static bool launch(AccountScorer *scorer, PeriodJobs *list, uint32_t trial_count, const Networks *networks,
                   SearchWork *work, Error *error) {
    uint32_t score_count = 0, job_count = 0;
    for (const TrialJobs *trial = list->trials; trial < list->trials + trial_count; trial++) {
        const uint32_t *first_row = networks->first_row + trial->networks.first;
        double connections =
            networks->first_connection[first_row[trial->networks.count]] - networks->first_connection[first_row[0]];
        for (uint32_t i = 0; i < trial->jobs.count; i++) {
            Job *job = &list->jobs[job_count++];
            job->networks = trial->networks;
            job->first_score = score_count;
            score_count += trial->networks.count;
            work->connections_evaluated += connections * (job->bars.count - 1);
        }
    }
    TRY(RESERVE(scorer->scores, scorer->score_capacity, score_count, error));
    double start = clock_seconds();
    TRY(evaluator_score(scorer->evaluator, &(Batch){*networks, job_count, list->jobs}, scorer->scores, error));
    work->evaluate_seconds += evaluator_report(scorer->evaluator).kernel_seconds;
    work->transfer_seconds += clock_seconds() - start - evaluator_report(scorer->evaluator).kernel_seconds;
    return true;
}

static bool score_period(AccountScorer *scorer, Period period, const Networks *networks, const uint32_t *first_network,
                         Outcome *outcomes, SearchWork *work, Error *error) {
    const ScorerSetup *setup = scorer->setup;
    PeriodJobs *list = &scorer->periods[period];
    FitnessSettings fitness = setup->settings->fitness;
    if (period != PERIOD_TRAIN) fitness.min_trades = 0;
    assign_networks(setup, list, first_network);
    TRY(launch(scorer, list, setup->trial_count, networks, work, error));
    double start = clock_seconds();
#pragma omp parallel if (worth_threads(networks->count))
    for (const TrialJobs *trial = list->trials; trial < list->trials + setup->trial_count; trial++) {
        if (trial->jobs.count == 0) continue;
#pragma omp for nowait
        for (uint32_t i = 0; i < trial->networks.count; i++)
            outcomes[trial->networks.first + i] =
                outcome_of(&fitness, scorer->scores + list->jobs[trial->jobs.first].first_score + i,
                           trial->networks.count, list->scales + trial->jobs.first, trial->jobs.count,
                           network_connections(networks, trial->networks.first + i));
    }
    work->select_seconds += clock_seconds() - start;
    return true;
}

static bool score(void *scorer, Range islands, const Networks *networks, const uint32_t *first_network,
                  Outcome *outcomes, SearchWork *work, Error *error) {
    return (void)islands, score_period(scorer, PERIOD_TRAIN, networks, first_network, outcomes, work, error);
}

static bool validate(void *scorer, const Networks *leaders, Outcome *outcomes, Error *error) {
    return score_period(scorer, PERIOD_VALIDATION, leaders, NULL, outcomes, &(SearchWork){0}, error);
}

typedef struct {
    DecisionRecorder recorder;
    Period period;
    const Job *job;
    const History *history;
    DecisionChange latest; /* the network's own; none while its bar is the job's end */
    Decision passed;       /* the last that was passed on */
} Recording;

static bool pass_on_changes(void *context, const DecisionChange *changes, size_t count, Error *error) {
    const Recording *at = context;
    return at->recorder.take(at->recorder.context, at->job->history, at->period, at->history->time, at->job->bars.first,
                             changes, count, error);
}

/* The latest decision stands until `end`, but outside the universe it is an exit. */
static bool pass_on_until(Recording *at, uint32_t end, Error *error) {
    for (DecisionChange own = at->latest; own.bar < end; own.bar++) {
        own.decision = at->history->in_universe[own.bar] ? at->latest.decision : DECISION_EXIT;
        if (own.bar == at->job->bars.first || own.decision != at->passed) TRY(pass_on_changes(at, &own, 1, error));
        at->passed = own.decision;
    }
    return true;
}

static uint32_t end_of_job(const Job *job) { return job->bars.first + job->bars.count; }

static bool pass_on_within_universe(void *context, const DecisionChange *changes, size_t count, Error *error) {
    Recording *at = context;
    for (const DecisionChange *change = changes; change < changes + count; change++) {
        TRY(pass_on_until(at, change->bar == at->job->bars.first ? end_of_job(at->job) : change->bar, error));
        at->latest = *change;
    }
    return true;
}

static bool record(void *context, const Networks *networks, DecisionRecorder recorder, Error *error) {
    const AccountScorer *scorer = context;
    for (Period period = 0; period < PERIOD_TEST; period++) {
        const PeriodJobs *list = &scorer->periods[period];
        for (uint32_t i = 0; i < list->trials->jobs.count; i++) {
            Job job = {{0, networks->count}, list->jobs[i].history, list->jobs[i].bars, 0};
            const History *history = &scorer->histories[job.history];
            Recording recording = {recorder, period, &job, history, .latest.bar = end_of_job(&job)};
            DecisionSink sink = history->in_universe ? pass_on_within_universe : pass_on_changes;
            TRY(evaluator_record(scorer->evaluator, networks, &job, sink, &recording, error) &&
                pass_on_until(&recording, end_of_job(&job), error));
        }
    }
    return true;
}

static bool sharpe_ratios(void *context, const Networks *network, double *ratios, Error *error) {
    AccountScorer *scorer = context;
    for (PeriodJobs *list = scorer->periods; list < scorer->periods + PERIOD_COUNT; list++) {
        list->trials->networks = (Range){0, 1};
        TRY(launch(scorer, list, 1, network, &(SearchWork){0}, error));
        for (uint32_t i = 0; i < list->trials->jobs.count; i++)
            ratios[list->jobs[i].history] =
                scorer->scores[i].ruined ? -INFINITY : score_sharpe(&scorer->scores[i], &list->scales[i]);
        ratios += scorer->setup->trials->markets->count;
    }
    return true;
}

static double bytes_needed(const Problem *problem, const Timeline *rows, uint32_t islands) {
    enum { PRICES_A_BAR = 24 };
    double bytes = (double)islands * problem->settings.evolution.population * problem->markets.count * sizeof(Score);
    for (uint32_t m = 0; m < problem->markets.count; m++)
        bytes += (double)problem->markets.bars[m].count * PRICES_A_BAR;
    return (void)rows, bytes;
}

const Scorer ACCOUNT_SCORER = {.kernel = KERNEL_ACCOUNTS,
                               .share_of_bars = 1,
                               .counts_trades = true,
                               .bytes_needed = bytes_needed,
                               .create = create,
                               .destroy = destroy,
                               .score = score,
                               .validate = validate,
                               .record = record,
                               .sharpe_ratios = sharpe_ratios};
