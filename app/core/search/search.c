/* Rank 0's side of the search: puts each request to every process, and keeps each trial's best leader. */
#include "app/core/search/search.h"

#include <math.h>
#include <string.h>

#include "app/core/search/messages.h"
#include "app/core/search/worker.h"
#include "data/base/clock.h"
#include "data/base/memory.h"

enum { CHECKPOINT_VERSION = 1 };

/* It owns its genome. */
typedef struct {
    Leader leader;
    double standing;
} Best;

struct Search {
    Cluster cluster;
    const SearchSettings *settings;
    Trial *trials;
    Shape shape;
    uint32_t trial_count, island_count, generation;
    Range last_step;
    double pace; /* the seconds that each of its generations took */
    Worker worker;
    IslandReport *received; /* [generation of the step][island_count], for the islands of other processes */
    size_t received_count;
    Best *best; /* [trial_count] */
    SearchWork work;
    Buffer request;
    Buffer *answers; /* [cluster_size] */
};

static void start_request(Search *search, Request request) {
    uint64_t kind = request;
    buffer_clear(&search->request);
    BUFFER_PUT(&search->request, kind);
}

/* Takes every other process's answer, and fails if this one (`ok`) or any of them did. */
static bool collect_answers(Search *search, bool ok, Error *error) {
    cluster_gather(&search->cluster, search->answers);
    for (uint32_t rank = 1; ok && rank < cluster_size(&search->cluster); rank++) {
        Buffer *answer = &search->answers[rank];
        ok = answer->bytes[--answer->size];
        if (ok) continue;
        memcpy(error, answer->bytes, sizeof *error);
        error_add_context(error, "rank %u", rank);
    }
    return ok;
}

static bool ask_all(Search *search, Error *error) {
    TRY(buffer_check(&search->request, error));
    cluster_broadcast(&search->cluster, &search->request);
    uint64_t kind;
    Cursor details = cursor_on(&search->request);
    CURSOR_GET(&details, kind);
    buffer_clear(&search->answers[0]);
    return collect_answers(search, worker_answer(&search->worker, (Request)kind, &details, &search->answers[0], error),
                           error);
}

static void append_answers(const Search *search, Buffer *buffer) {
    for (uint32_t rank = 0; rank < cluster_size(&search->cluster); rank++)
        buffer_append(buffer, search->answers[rank].bytes, search->answers[rank].size);
}

static bool receive_fitted(Search *search, Error *error) {
    for (uint32_t rank = 1; rank < cluster_size(&search->cluster); rank++) {
        Cursor answer = cursor_on(&search->answers[rank]);
        Range led = trials_led(islands_of_rank(&search->cluster, rank, search->settings, search->trial_count),
                               search->settings->islands);
        for (uint32_t t = 0; t < led.count; t++) TRY(fitted_read(&search->trials[led.first + t], &answer, error));
    }
    return true;
}

static bool set_up(Search *search, double searches, Error *error) {
    double bars = 0;
    for (uint32_t t = 0; t < search->trial_count; t++) bars += trial_training_bars(&search->trials[t]);
    WorkEstimate work = search_work_estimate(search->settings, bars / search->trial_count, searches);
    work.network_bars *= search->trial_count;
    size_t reports = search->cluster.other_count ? (size_t)longest_step(search->settings) * search->island_count : 0;
    TRY(ALLOCATE(search->answers, cluster_size(&search->cluster), error) &&
        ALLOCATE(search->best, search->trial_count, error) && ALLOCATE(search->received, reports, error));
    search->received_count = reports;
    start_request(search, REQUEST_CREATE);
    BUFFER_PUT(&search->request, work);
    if (cluster_size(&search->cluster) > 1) trials_write(&search->request, search->trials, search->trial_count);
    TRY(buffer_check(&search->request, error));
    cluster_broadcast(&search->cluster, &search->request);
    buffer_destroy(&search->request);
    bool ok = worker_create(&search->worker, &search->cluster, search->trials, search->trial_count, work, error);
    return collect_answers(search, ok, error) && receive_fitted(search, error);
}

bool search_create(Trial *trials, uint32_t trial_count, const Cluster *cluster, double searches, Search **search,
                   Error *error) {
    const SearchSettings *settings = &trials->problem->settings;
    *search = NULL;
    if ((uint64_t)trial_count * settings->islands > INT32_MAX) return FAIL(error, "there are too many islands");
    TRY(ALLOCATE(*search, 1, error));
    **search = (Search){*cluster,    settings,
                        trials,      strategy_shape(&trials->strategy),
                        trial_count, .island_count = trial_count * settings->islands};
    if (set_up(*search, searches, error)) return true;
    search_destroy(*search);
    *search = NULL;
    return false;
}

void search_destroy(Search *search) {
    if (!search) return;
    if (search->answers) {
        uint64_t kind = REQUEST_DESTROY; /* sent from the stack, since this must not fail */
        cluster_broadcast(&search->cluster, &(Buffer){.bytes = (char *)&kind, .size = sizeof kind});
        cluster_gather(&search->cluster, search->answers);
        for (uint32_t rank = 0; rank < cluster_size(&search->cluster); rank++) buffer_destroy(&search->answers[rank]);
    }
    for (uint32_t i = 0; search->best && i < search->trial_count; i++) genome_destroy(&search->best[i].leader.genome);
    for (size_t i = 0; i < search->received_count; i++)
        received_report_destroy(&search->received[i], search->settings->evolution.population);
    population_destroy(&search->worker.population);
    buffer_destroy(&search->request);
    memory_free(search->answers);
    memory_free(search->best);
    memory_free(search->received);
    memory_free(search);
}

/* Rank 0 also holds the other machines' reports and checkpoints on their way to the database. */
double search_memory_needed(const SearchSettings *settings, const Cluster *cluster) {
    enum { BYTES_A_MEMBER = 340, BYTES_A_GENE = 72, USUAL_GROWTH = 16, CHECKPOINT_COPIES = 3 };
    const EvolutionSettings *evolution = &settings->evolution;
    double genes = MAX_OUTPUTS + MIN(evolution->initial_connections + USUAL_GROWTH, evolution->max_connections);
    double here =
        MIN(1, (cluster->other_local_count + 1.0) * islands_of_rank(cluster, 0, settings, 1).count / settings->islands);
    return (double)settings->islands * evolution->population *
           (here * (BYTES_A_MEMBER + BYTES_A_GENE * genes) +
            (1 - here) * CHECKPOINT_COPIES * genes * sizeof(ConnectionGene));
}

const IslandReport *search_report(const Search *search, uint32_t generation, uint32_t trial, uint32_t island) {
    uint32_t index = trial * search->settings->islands + island, place = generation - search->last_step.first;
    return index < search->worker.islands.count ? population_report(&search->worker.population, place, index)
                                                : &search->received[(size_t)place * search->island_count + index];
}

static bool receive_reports(Search *search, Error *error) {
    search->work = search->worker.population.work;
    for (uint32_t rank = 1; rank < cluster_size(&search->cluster); rank++) {
        Cursor answer = cursor_on(&search->answers[rank]);
        SearchWork work;
        CURSOR_GET(&answer, work);
        search->work.networks_skipped += work.networks_skipped;
        search->work.connections_evaluated += work.connections_evaluated;
        Range islands = islands_of_rank(&search->cluster, rank, search->settings, search->trial_count),
              led = trials_led(islands, search->settings->islands);
        for (uint32_t t = 0; t < led.count; t++) CURSOR_GET(&answer, search->trials[led.first + t].progress);
        for (uint32_t i = islands.first; i < islands.first + islands.count; i++)
            for (size_t g = 0; search->last_step.first + g <= search->trials[i / search->settings->islands].generations;
                 g++)
                TRY(report_read(&search->received[g * search->island_count + i], search->shape,
                                search->settings->evolution.population, &answer, error));
    }
    return true;
}

static bool challenge_best(Search *search, uint32_t generation, uint32_t trial, Error *error) {
    Best *best = &search->best[trial];
    for (uint32_t island = 0; island < search->settings->islands; island++) {
        const IslandReport *report = search_report(search, generation, trial, island);
        if (best->leader.generation && !(report->standing > best->standing)) continue;
        genome_destroy(&best->leader.genome);
        *best = (Best){report->leader, report->standing};
        best->leader.genome = (Genome){0};
        TRY(genome_clone(&best->leader.genome, &report->leader.genome, error));
    }
    return true;
}

static Range next_step(const Search *search, double seconds) {
    const SearchSettings *settings = search->settings;
    uint32_t most = longest_step(settings), done = search->generation;
    if (most > 1) most = MIN(most, settings->round_length - done % settings->round_length);
    if (settings->generations > done) most = MIN(most, settings->generations - done);
    double fitting = isinf(seconds) ? most : search->pace > 0 ? seconds / search->pace : 1;
    return (Range){done + 1, (uint32_t)fmax(fmin(fitting, most), 1)};
}

bool search_step(Search *search, double seconds, Error *error) {
    uint32_t interval = search->settings->evolution.migration_interval;
    Range step = search->last_step = next_step(search, seconds);
    double start = clock_seconds();
    bool migrates =
        interval && search->generation && search->generation % interval == 0 && migrant_count(search->settings);
    if (migrates) {
        start_request(search, REQUEST_EMIGRANTS);
        TRY(ask_all(search, error));
    }
    start_request(search, REQUEST_STEP);
    BUFFER_PUT(&search->request, step);
    if (migrates) append_answers(search, &search->request);
    TRY(ask_all(search, error) && receive_reports(search, error));
    search->generation += step.count;
    search->pace = (clock_seconds() - start) / step.count;
    for (uint32_t trial = 0; trial < search->trial_count; trial++)
        for (uint32_t generation = step.first; generation <= search->trials[trial].generations; generation++)
            TRY(challenge_best(search, generation, trial, error));
    return true;
}

Range search_last_step(const Search *search) { return search->last_step; }

uint32_t search_generation(const Search *search) { return search->generation; }
const Leader *search_best(const Search *search, uint32_t trial) { return &search->best[trial].leader; }
SearchWork search_work(const Search *search) { return search->work; }
void *search_scorer(const Search *search) { return search->worker.population.scorer; }
const ScorerSetup *search_setup(const Search *search) { return &search->worker.population.setup; }

bool search_take_strategies(Search *search, bool for_trading, Error *error) {
    if (strategy_is_one_network(&search->trials->strategy)) {
        for (uint32_t t = 0; t < search->trial_count; t++)
            TRY(ensemble_of_one(&search->trials[t].strategy.ensemble, &search->best[t].leader.genome, error));
        return true;
    }
    start_request(search, REQUEST_ASSEMBLE);
    BUFFER_PUT(&search->request, search->generation);
    BUFFER_PUT(&search->request, for_trading);
    return ask_all(search, error) && receive_fitted(search, error);
}

bool search_inherit_members(Search *search, uint32_t trial, Cursor members, Error *error) {
    start_request(search, REQUEST_INHERIT_MEMBERS);
    BUFFER_PUT(&search->request, trial);
    buffer_append(&search->request, members.bytes, members.left);
    return ask_all(search, error);
}

double search_generations_left(const Search *search) {
    double left = 0;
    if (search->settings->generations) return (double)search->settings->generations - search->generation;
    for (const Trial *trial = search->trials; trial < search->trials + search->trial_count; trial++)
        if (!trial_is_done(trial))
            left = fmax(left, fmax(trial->progress.expected_rounds, trial->progress.round + 1) *
                                      search->settings->round_length -
                                  search->generation);
    return left;
}

bool search_save(Search *search, uint32_t trial, Buffer *checkpoint, Error *error) {
    const Leader *best = &search->best[trial].leader;
    CheckpointHeader header = {CHECKPOINT_VERSION, search->shape, search->settings->islands,
                               search->settings->evolution.population, search->trials[trial].generations};
    uint32_t place[] = {best->generation, best->island, best->member};
    double figures[] = {best->fitness, best->validation_fitness, search->best[trial].standing};
    start_request(search, REQUEST_SAVE);
    BUFFER_PUT(&search->request, trial);
    TRY(ask_all(search, error));
    BUFFER_PUT(checkpoint, header);
    BUFFER_PUT(checkpoint, place);
    BUFFER_PUT(checkpoint, figures);
    genome_write(&best->genome, checkpoint);
    append_answers(search, checkpoint);
    return buffer_check(checkpoint, error);
}

/* Leaves the cursor at the islands. The caller destroys the best's genome. */
static bool read_start(Cursor *cursor, CheckpointHeader *header, Best *best, Error *error) {
    uint32_t place[3];
    double figures[3];
    CURSOR_GET(cursor, *header);
    CURSOR_GET(cursor, place);
    CURSOR_GET(cursor, figures);
    Shape shape = header->shape;
    *best = (Best){{place[0], place[1], place[2], figures[0], figures[1], {0}}, figures[2]};
    if (cursor->failed) return FAIL(error, "the checkpoint is cut short");
    if (header->version != CHECKPOINT_VERSION)
        return FAIL(error, "the checkpoint has unknown format %u", header->version);
    if (shape.feature_count > MAX_FEATURES || shape.window > MAX_WINDOW || shape.output_count < 1 ||
        shape.output_count > MAX_OUTPUTS || place[0] == 0 || place[0] > header->generation ||
        header->generation > MAX_GENERATIONS || place[1] >= header->islands || place[2] >= header->population ||
        !isfinite(best->standing))
        return FAIL(error, "the checkpoint's header is impossible");
    return genome_read(&best->leader.genome, shape, cursor, error);
}

bool search_restore(Search *search, uint32_t trial, Cursor checkpoint, Error *error) {
    const SearchSettings *settings = search->settings;
    CheckpointHeader header;
    Best *best = &search->best[trial];
    genome_destroy(&best->leader.genome);
    TRY(read_start(&checkpoint, &header, best, error));
    if (memcmp(&header.shape, &search->shape, sizeof header.shape) != 0 || header.islands != settings->islands ||
        header.population != settings->evolution.population ||
        !genome_fits(&best->leader.genome, &settings->evolution, header.shape))
        return FAIL(error, "the checkpoint does not fit the run's settings");
    start_request(search, REQUEST_RESTORE);
    BUFFER_PUT(&search->request, trial);
    buffer_append(&search->request, checkpoint.bytes, checkpoint.left);
    TRY(ask_all(search, error) && receive_fitted(search, error));
    search->generation = search->trials[trial].generations = header.generation;
    return true;
}

bool search_inherit(Search *search, uint32_t trial, Cursor checkpoint, const int32_t *feature_map,
                    uint32_t feature_map_count, Error *error) {
    CheckpointHeader header;
    Best best;
    TRY(read_start(&checkpoint, &header, &best, error));
    genome_destroy(&best.leader.genome);
    feature_map_count = MIN(feature_map_count, header.shape.feature_count);
    start_request(search, REQUEST_INHERIT);
    BUFFER_PUT(&search->request, trial);
    BUFFER_PUT(&search->request, header);
    BUFFER_PUT(&search->request, feature_map_count);
    buffer_append(&search->request, feature_map, feature_map_count * sizeof *feature_map);
    buffer_append(&search->request, checkpoint.bytes, checkpoint.left);
    return ask_all(search, error);
}

bool search_start_from(Search *search, const Genome *genomes, Error *error) {
    uint32_t size = search->settings->evolution.population;
    for (uint32_t i = 0; i < search->island_count; i++)
        TRY(arrivals_copy(population_arrivals(&search->worker.population, i), genomes + (size_t)i * size, size, error));
    return true;
}
