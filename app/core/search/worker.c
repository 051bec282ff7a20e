#include "app/core/search/worker.h"

#include <omp.h>

#include "app/core/evolution/variation.h"
#include "app/core/search/messages.h"
#include "data/base/memory.h"

Range islands_of_rank(const Cluster *cluster, uint32_t rank, const SearchSettings *settings, uint32_t trial_count) {
    uint32_t unit = MODELS[settings->model]->scorer->assemble ? settings->islands : 1, ends[2];
    uint64_t units = (uint64_t)trial_count * settings->islands / unit;
    for (uint64_t i = 0; i < 2; i++)
        ends[i] = unit * (uint32_t)(((rank + i) * units + cluster->other_count) / cluster_size(cluster));
    return (Range){ends[0], ends[1] - ends[0]};
}

Range trials_led(Range islands, uint32_t islands_a_trial) {
    uint32_t first = (islands.first + islands_a_trial - 1) / islands_a_trial;
    return (Range){first, (islands.first + islands.count + islands_a_trial - 1) / islands_a_trial - first};
}

bool worker_create(Worker *worker, const Cluster *cluster, Trial *trials, uint32_t trial_count, WorkEstimate work,
                   Error *error) {
    const SearchSettings *settings = &trials->problem->settings;
    Range islands = islands_of_rank(cluster, cluster->rank, settings, trial_count);
    *worker = (Worker){*cluster, settings, trial_count, trials, .islands = islands};
    if (islands.count == 0) return true;
    uint32_t first = islands.first / settings->islands, last = (islands.first + islands.count - 1) / settings->islands;
    ScorerSetup setup = {settings,       settings->hardware,
                         work,           last + 1 - first,
                         trials + first, .islands = {islands.first % settings->islands, islands.count}};
    setup.hardware.gpu += cluster->local_rank;
    return population_create(&worker->population, &setup, error);
}

/* Whether an island of a trial is this worker's, and if so which of them. */
static bool holds(const Worker *worker, uint32_t trial, uint32_t island, uint32_t *local) {
    *local = trial * worker->settings->islands + island - worker->islands.first;
    return *local < worker->islands.count;
}

static void write_emigrants(const Worker *worker, Buffer *answer) {
    for (uint32_t i = 0; i < worker->islands.count; i++) {
        IslandPlace at = population_find(&worker->population, i);
        const Genome *genomes =
            islands_genomes(at.crew->islands) + (size_t)at.index * worker->settings->evolution.population;
        for (uint32_t place = 0; place < migrant_count(worker->settings); place++)
            genome_write(&genomes[islands_ranking(at.crew->islands, at.index)[place]], answer);
    }
}

/* Each island's emigrants go to the next in its trial's ring. */
static bool receive_migrants(Worker *worker, Cursor *migrants, Error *error) {
    uint32_t each = worker->settings->islands, count = migrant_count(worker->settings);
    for (uint32_t from = 0, local; from < worker->trial_count * each; from++) {
        bool mine = holds(worker, from / each, (from + 1) % each, &local);
        Genome *genomes = mine ? arrivals_expect(population_arrivals(&worker->population, local), count, error) : NULL,
               other = {0};
        TRY(genomes || !mine);
        for (uint32_t i = 0; i < count; i++) {
            bool ok = genome_read(genomes ? &genomes[i] : &other, worker->population.shape, migrants, error);
            genome_destroy(&other);
            TRY(ok);
        }
    }
    return true;
}

static bool step(Worker *worker, Cursor *details, Buffer *answer, Error *error) {
    Range generations;
    CURSOR_GET(details, generations);
    for (Trial *trial = worker->trials; trial < worker->trials + worker->trial_count; trial++)
        if (!trial_is_done(trial)) trial->generations = generations.first + generations.count - 1;
    if (worker->islands.count)
        TRY((!details->left || receive_migrants(worker, details, error)) &&
            population_step(&worker->population, generations, error));
    if (worker->cluster.rank == 0) return true;
    BUFFER_PUT(answer, worker->population.work);
    Range led = trials_led(worker->islands, worker->settings->islands);
    for (uint32_t t = 0; t < led.count; t++) BUFFER_PUT(answer, worker->trials[led.first + t].progress);
    for (uint32_t i = 0; i < worker->islands.count; i++) {
        const Trial *trial = &worker->trials[(worker->islands.first + i) / worker->settings->islands];
        for (uint32_t g = 0; generations.first + g <= trial->generations; g++)
            report_write(answer, population_report(&worker->population, g, i), worker->settings->evolution.population);
    }
    return true;
}

static void write_fitted(const Worker *worker, Buffer *answer) {
    Range led = trials_led(worker->islands, worker->settings->islands);
    for (uint32_t t = 0; worker->cluster.rank && t < led.count; t++)
        fitted_write(answer, &worker->trials[led.first + t]);
}

typedef struct {
    Population *population;
    bool for_trading;
} Assembly;

static bool assemble_trial(void *context, size_t trial, Error *error) {
    const Assembly *work = context;
    const Population *population = work->population;
    ensemble_destroy(&population->setup.trials[trial].strategy.ensemble);
    return population->scoring->assemble(population->scorer, (uint32_t)trial,
                                         population->leading + trial * population->setup.settings->islands,
                                         work->for_trading, error);
}

static bool assemble(Worker *worker, Cursor *details, Buffer *answer, Error *error) {
    Assembly work = {&worker->population, false};
    uint32_t generation;
    CURSOR_GET(details, generation);
    CURSOR_GET(details, work.for_trading);
    population_list_leaders(work.population, generation);
    TRY(run_in_parallel(assemble_trial, &work, work.population->setup.trial_count, MANY_BARS, error));
    write_fitted(worker, answer);
    return true;
}

/* Whether the scorer has a state of its own for a trial, and holds that trial; and if so as which of its own. */
static bool keeps_state(const Worker *worker, uint32_t trial, uint32_t *own) {
    bool is_held = holds(worker, trial, 0, own);
    *own /= MAX(worker->settings->islands, 1);
    return is_held && worker->population.scoring->save;
}

static void save(const Worker *worker, uint32_t trial, Buffer *answer) {
    uint32_t local;
    for (uint32_t island = 0; island < worker->settings->islands; island++) {
        if (!holds(worker, trial, island, &local)) continue;
        size_t start = sized_begin(answer);
        IslandPlace at = population_find(&worker->population, local);
        islands_write(at.crew->islands, at.index, answer);
        sized_end(answer, start);
    }
    if (keeps_state(worker, trial, &local)) worker->population.scoring->save(worker->population.scorer, local, answer);
}

static bool restore(Worker *worker, uint32_t trial, Cursor *islands, Buffer *answer, Error *error) {
    Population *population = &worker->population;
    uint32_t local;
    for (uint32_t island = 0; island < worker->settings->islands; island++) {
        Cursor bytes = sized_take(islands);
        if (!holds(worker, trial, island, &local)) continue;
        IslandPlace at = population_find(population, local);
        TRY(islands_read(at.crew->islands, at.index, &bytes, error));
        arrivals_clear(population_arrivals(population, local));
    }
    TRY(!keeps_state(worker, trial, &local) || population->scoring->restore(population->scorer, local, islands, error));
    write_fitted(worker, answer);
    return true;
}

typedef struct {
    CheckpointHeader header;
    uint32_t feature_count;
    int32_t feature_map[MAX_FEATURES];
} InheritedShape;

/* The best of the old island enter; a larger new one founds the rest at random. */
static bool inherit_island(Worker *worker, uint32_t local, const InheritedShape *inherited, Cursor bytes,
                           Error *error) {
    const EvolutionSettings *evolution = &worker->settings->evolution;
    uint32_t count = MIN(inherited->header.population, evolution->population);
    Genome *old, *adapted = NULL;
    bool ok = islands_read_genomes(&bytes, inherited->header.shape, inherited->header.population, &old, error) &&
              (adapted = arrivals_expect(population_arrivals(&worker->population, local), count, error)) != NULL;
    for (uint32_t i = 0; ok && i < count; i++) {
        ok = genome_create(&adapted[i], old[i].node_count + MAX_OUTPUTS, old[i].connection_count, error);
        if (!ok) break;
        genome_copy(&adapted[i], &old[i]);
        genome_adapt(&adapted[i], evolution, worker->population.shape, inherited->feature_map,
                     inherited->feature_count);
    }
    genomes_destroy(old, inherited->header.population);
    return ok;
}

/* With more islands than before, the old ones are used again in turn. */
static bool inherit(Worker *worker, uint32_t trial, Cursor *details, Error *error) {
    InheritedShape inherited;
    CURSOR_GET(details, inherited.header);
    CURSOR_GET(details, inherited.feature_count);
    cursor_read(details, inherited.feature_map, inherited.feature_count * sizeof(int32_t));
    Cursor islands = *details;
    for (uint32_t island = 0, local; island < worker->settings->islands; island++) {
        if (island % inherited.header.islands == 0) islands = *details;
        Cursor bytes = sized_take(&islands);
        if (holds(worker, trial, island, &local)) TRY(inherit_island(worker, local, &inherited, bytes, error));
    }
    return true;
}

static bool inherit_members(Worker *worker, uint32_t trial, Cursor *details, Error *error) {
    Population *population = &worker->population;
    Ensemble members = {0};
    uint32_t local;
    bool ok = !keeps_state(worker, trial, &local) ||
              (members_read(&members, population->shape, details, error) &&
               population->scoring->inherit(population->scorer, local, &members, error));
    ensemble_destroy(&members);
    return ok;
}

bool worker_answer(Worker *worker, Request request, Cursor *details, Buffer *answer, Error *error) {
    uint32_t trial = 0;
    if (request >= REQUEST_SAVE) CURSOR_GET(details, trial);
    if (request == REQUEST_EMIGRANTS) write_emigrants(worker, answer);
    if (request == REQUEST_STEP) TRY(step(worker, details, answer, error));
    if (request == REQUEST_ASSEMBLE) TRY(assemble(worker, details, answer, error));
    if (request == REQUEST_SAVE) save(worker, trial, answer);
    if (request == REQUEST_RESTORE) TRY(restore(worker, trial, details, answer, error));
    if (request == REQUEST_INHERIT) TRY(inherit(worker, trial, details, error));
    if (request == REQUEST_INHERIT_MEMBERS) TRY(inherit_members(worker, trial, details, error));
    return buffer_check(answer, error);
}

/* What every process but rank 0 keeps of a search. */
typedef struct {
    Worker worker;
    ReceivedTrials received;
} Server;

static void end_search(Server *server) {
    population_destroy(&server->worker.population);
    received_trials_destroy(&server->received);
    server->worker = (Worker){0};
}

static bool start_search(Server *server, const Cluster *cluster, Buffer *request, Cursor *details, Buffer *answer,
                         Error *error) {
    ReceivedTrials *received = &server->received;
    WorkEstimate work;
    received->message = *request;
    *request = (Buffer){0};
    CURSOR_GET(details, work);
    TRY(trials_read(received, details, error));
    if (received->problem.settings.threads) omp_set_num_threads((int)received->problem.settings.threads);
    TRY(worker_create(&server->worker, cluster, received->trials, received->count, work, error));
    write_fitted(&server->worker, answer);
    return buffer_check(answer, error);
}

/* An answer ends with whether it succeeded; a failed one holds only the error before that. */
void search_serve(const Cluster *cluster) {
    Server server = {0};
    Buffer request = {0}, answer = {0};
    for (;;) {
        uint64_t kind;
        Error error = {0};
        cluster_broadcast(cluster, &request);
        Cursor details = {.bytes = request.bytes, .left = request.size};
        CURSOR_GET(&details, kind);
        if (kind == REQUEST_QUIT) break;
        buffer_clear(&answer);
        if (kind == REQUEST_DESTROY) end_search(&server);
        bool ok = kind == REQUEST_CREATE ? start_search(&server, cluster, &request, &details, &answer, &error)
                                         : !server.worker.settings || /* there is no search */
                                               worker_answer(&server.worker, (Request)kind, &details, &answer, &error);
        if (!ok) {
            buffer_clear(&answer);
            BUFFER_PUT(&answer, error);
        }
        BUFFER_PUT(&answer, ok);
        cluster_gather(cluster, &answer);
    }
    end_search(&server);
    buffer_destroy(&request);
    buffer_destroy(&answer);
}

void search_dismiss(const Cluster *cluster) {
    Buffer nothing = {0}; /* reads as REQUEST_QUIT */
    cluster_broadcast(cluster, &nothing);
}
