#include "app/core/search/worker.h"

#include "app/core/evolution/mutation.h"
#include "app/core/search/checkpoint.h"
#include "app/core/search/messages.h"
#include "data/base/memory.h"

static uint32_t first_island(const Cluster *cluster, uint64_t rank, uint32_t island_count) {
    return (uint32_t)((rank * island_count + cluster->other_count) / cluster_size(cluster));
}

Range islands_of_rank(const Cluster *cluster, uint32_t rank, uint32_t island_count) {
    uint32_t first = first_island(cluster, rank, island_count);
    return (Range){first, first_island(cluster, rank + 1, island_count) - first};
}

static void clear_arrivals(Arrivals *arrivals) {
    genomes_destroy((Genome *)arrivals->genomes, arrivals->count);
    *arrivals = (Arrivals){0};
}

/* Returns the genomes to fill, or NULL. */
static Genome *expect_arrivals(Arrivals *arrivals, uint32_t count, Error *error) {
    Genome *genomes;
    clear_arrivals(arrivals);
    if (ALLOCATE(genomes, count, error)) *arrivals = (Arrivals){genomes, count};
    return genomes;
}

static bool copy_arrivals(Arrivals *arrivals, const Genome *genomes, uint32_t count, Error *error) {
    Genome *copies = expect_arrivals(arrivals, count, error);
    TRY(copies);
    for (uint32_t i = 0; i < count; i++) TRY(genome_clone(&copies[i], &genomes[i], error));
    return true;
}

bool worker_create(Worker *worker, const SearchSettings *settings, const Trial *trials, uint32_t trial_count,
                   Error *error) {
    Range islands = islands_of_rank(&settings->cluster, settings->cluster.rank, trial_count * settings->islands);
    *worker = (Worker){.settings = *settings, .trial_count = trial_count, .islands = islands};
    worker->settings.hardware.gpu += settings->cluster.local_rank;
    TRY(ALLOCATE(worker->arrivals, islands.count, error) && ALLOCATE(worker->results, islands.count, error));
    for (uint32_t i = 0; settings->model == MODEL_COMMITTEE && i < islands.count; i++) {
        uint32_t island = islands.first + i;
        Arrivals founders = trials[island / settings->islands].tasks[island % settings->islands].founders;
        TRY(copy_arrivals(&worker->arrivals[i], founders.genomes, founders.count, error));
    }
    return islands.count == 0 || local_islands_create(&worker->settings, trials, islands, &worker->local, error);
}

void worker_destroy(Worker *worker) {
    for (uint32_t i = 0; worker->arrivals && i < worker->islands.count; i++) clear_arrivals(&worker->arrivals[i]);
    local_islands_destroy(worker->local);
    memory_free(worker->arrivals);
    memory_free(worker->results);
    *worker = (Worker){0};
}

bool worker_start_from(Worker *worker, const Genome *genomes, Error *error) {
    uint32_t population = worker->settings.evolution.population;
    for (size_t i = 0; i < worker->islands.count; i++)
        TRY(copy_arrivals(&worker->arrivals[i], genomes + i * population, population, error));
    return true;
}

/* Whether an island of a trial is this worker's, and if so which of them. */
static bool holds(const Worker *worker, uint32_t trial, uint32_t island, uint32_t *local) {
    *local = trial * worker->settings.islands + island - worker->islands.first;
    return *local < worker->islands.count;
}

static void write_emigrants(const Worker *worker, Buffer *answer) {
    for (uint32_t i = 0; i < worker->islands.count; i++) {
        const Islands *islands = local_islands_evolving(worker->local);
        const Genome *genomes = islands_genomes(islands) + (size_t)i * worker->settings.evolution.population;
        for (uint32_t place = 0; place < migrant_count(&worker->settings); place++)
            genome_write(&genomes[islands_ranking(islands, i)[place]], answer);
    }
}

static void write_leaders(const Worker *worker, Buffer *answer) {
    for (uint32_t i = 0; i < worker->islands.count; i++) {
        const Islands *islands = local_islands_evolving(worker->local);
        uint32_t member = islands_ranking(islands, i)[0];
        BUFFER_PUT(answer, member);
        genome_write(&islands_genomes(islands)[(size_t)i * worker->settings.evolution.population + member], answer);
    }
}

/* Each island's emigrants go to the next in its trial's ring. */
static bool receive_migrants(Worker *worker, Cursor *migrants, Error *error) {
    const SearchSettings *settings = &worker->settings;
    for (uint32_t from = 0; from < worker->trial_count * settings->islands; from++) {
        uint32_t local;
        Arrivals elsewhere = {0};
        bool mine = holds(worker, from / settings->islands, (from + 1) % settings->islands, &local);
        Genome *genomes = expect_arrivals(mine ? &worker->arrivals[local] : &elsewhere, migrant_count(settings), error);
        bool ok = genomes != NULL;
        for (uint32_t i = 0; ok && i < migrant_count(settings); i++)
            ok = genome_read(&genomes[i], shape_of_search(settings), migrants, error);
        clear_arrivals(&elsewhere);
        TRY(ok);
    }
    return true;
}

static bool step(Worker *worker, Cursor *migrants, Buffer *answer, Error *error) {
    if (migrants->left) TRY(receive_migrants(worker, migrants, error));
    if (worker->local) TRY(local_islands_step(worker->local, worker->arrivals, worker->results, &worker->work, error));
    for (uint32_t i = 0; i < worker->islands.count; i++) clear_arrivals(&worker->arrivals[i]);
    if (worker->settings.cluster.rank == 0) return true;
    BUFFER_PUT(answer, worker->work);
    for (uint32_t i = 0; i < worker->islands.count; i++)
        result_write(answer, &worker->results[i], worker->settings.evolution.population);
    return true;
}

static void save(const Worker *worker, uint32_t trial, Buffer *answer) {
    for (uint32_t island = 0, local; island < worker->settings.islands; island++)
        if (holds(worker, trial, island, &local))
            checkpoint_write_island(answer, local_islands_evolving(worker->local), local);
}

static bool restore(Worker *worker, uint32_t trial, Cursor *islands, Error *error) {
    for (uint32_t island = 0, local; island < worker->settings.islands; island++) {
        Cursor bytes = checkpoint_take_island(islands);
        if (!holds(worker, trial, island, &local)) continue;
        TRY(islands_read(local_islands_evolving(worker->local), local, &bytes, error));
        clear_arrivals(&worker->arrivals[local]);
    }
    return true;
}

typedef struct {
    CheckpointHeader header;
    uint32_t feature_count;
    int32_t feature_map[FIRST_OUTPUT_ID / MAX_WINDOW];
} InheritedShape;

/* The best of the old island enter; a larger new one founds the rest at random. */
static bool inherit_island(Worker *worker, uint32_t local, const InheritedShape *inherited, Cursor bytes,
                           Error *error) {
    uint32_t count = MIN(inherited->header.population, worker->settings.evolution.population);
    Genome *old, *adapted = NULL;
    bool ok = islands_read_genomes(&bytes, inherited->header.shape, inherited->header.population, &old, error);
    if (ok) adapted = expect_arrivals(&worker->arrivals[local], count, error);
    ok = adapted != NULL;
    for (uint32_t i = 0; ok && i < count; i++) {
        ok = genome_create(&adapted[i], old[i].node_count + MAX_OUTPUTS, old[i].connection_count, error);
        if (!ok) break;
        genome_copy(&adapted[i], &old[i]);
        genome_adapt(&adapted[i], &worker->settings.evolution, shape_of_search(&worker->settings),
                     inherited->feature_map, inherited->feature_count);
    }
    genomes_destroy(old, inherited->header.population);
    if (!ok) clear_arrivals(&worker->arrivals[local]);
    return ok;
}

/* With more islands than before, the old ones are used again in turn. */
static bool inherit(Worker *worker, uint32_t trial, Cursor *details, Error *error) {
    InheritedShape inherited;
    CURSOR_GET(details, inherited.header);
    CURSOR_GET(details, inherited.feature_count);
    cursor_read(details, inherited.feature_map, inherited.feature_count * sizeof(int32_t));
    Cursor islands = *details;
    for (uint32_t island = 0, local; island < worker->settings.islands; island++) {
        if (island % inherited.header.islands == 0) islands = *details;
        Cursor bytes = checkpoint_take_island(&islands);
        if (holds(worker, trial, island, &local)) TRY(inherit_island(worker, local, &inherited, bytes, error));
    }
    return true;
}

bool worker_answer(Worker *worker, Request request, Cursor *details, Buffer *answer, Error *error) {
    uint32_t trial = 0;
    if (request >= REQUEST_SAVE) CURSOR_GET(details, trial);
    if (request == REQUEST_EMIGRANTS) write_emigrants(worker, answer);
    if (request == REQUEST_LEADERS) write_leaders(worker, answer);
    if (request == REQUEST_STEP) TRY(step(worker, details, answer, error));
    if (request == REQUEST_SAVE) save(worker, trial, answer);
    if (request == REQUEST_RESTORE) TRY(restore(worker, trial, details, error));
    if (request == REQUEST_INHERIT) TRY(inherit(worker, trial, details, error));
    return buffer_check(answer, error);
}
