#include "app/workflow/store/recorder.h"

#include <math.h>
#include <string.h>

#include "app/formats/json/genome.h"
#include "app/workflow/store/strategies.h"
#include "app/workflow/store/writer.h"
#include "data/base/clock.h"
#include "data/base/memory.h"
#include "storage/results.h"

typedef struct Entry Entry;

/* The arrays follow it, padded so that the next entry is aligned. */
struct Entry {
    bool (*write)(Database *database, const GenomeNames *names, const Entry *entry, Error *error);
    size_t size; /* of the arrays */
    union {
        IslandRow island;
        struct {
            int64_t id;
            IslandKey key;
            uint32_t member, node_count, connection_count;
        } network;
        struct {
            int64_t id, champion_id;
            uint32_t generation;
        } run;
    };
};

static size_t padded_size(const Entry *entry) {
    return sizeof *entry + (entry->size + _Alignof(Entry) - 1) / _Alignof(Entry) * _Alignof(Entry);
}

static void *queue_entry(Buffer *queue, Entry entry) {
    char *room = buffer_extend(queue, padded_size(&entry));
    return room ? (char *)memcpy(room, &entry, sizeof entry) + sizeof entry : NULL;
}

static bool write_island(Database *database, const GenomeNames *names, const Entry *entry, Error *error) {
    (void)names;
    return database_add_island(database, &entry->island, (const FitnessRow *)(entry + 1), error);
}

static FitnessRow *queue_island(Buffer *queue, const IslandRow *island) {
    return queue_entry(queue, (Entry){write_island, island->member_count * sizeof(FitnessRow), .island = *island});
}

static bool write_network(Database *database, const GenomeNames *names, const Entry *entry, Error *error) {
    NodeGene *nodes = (NodeGene *)(entry + 1);
    Genome genome = {entry->network.node_count, entry->network.connection_count, nodes,
                     (ConnectionGene *)(nodes + entry->network.node_count)};
    Buffer json = {0};
    genome_append_json(&json, &genome, names);
    bool ok = buffer_check(&json, error) && database_add_network(database, entry->network.id, entry->network.key,
                                                                 entry->network.member, json.bytes, error);
    buffer_destroy(&json);
    return ok;
}

static void queue_network(Buffer *queue, int64_t network_id, IslandKey key, uint32_t member, const Genome *genome) {
    size_t nodes = genome->node_count * sizeof(NodeGene),
           connections = genome->connection_count * sizeof(ConnectionGene);
    char *room =
        queue_entry(queue, (Entry){write_network, nodes + connections,
                                   .network = {network_id, key, member, genome->node_count, genome->connection_count}});
    if (room) memcpy(room, genome->nodes, nodes);
    if (room && connections) memcpy(room + nodes, genome->connections, connections);
}

static bool write_series(Database *database, const GenomeNames *names, const Entry *entry, Error *error) {
    (void)names;
    SeriesRow row = *(const SeriesRow *)(entry + 1);
    return database_flush_series(database, &row, error);
}

static void queue_series(Buffer *queue, SeriesRow *row) {
    if (row->count == 0) return;
    void *room = queue_entry(queue, (Entry){.write = write_series, .size = sizeof *row});
    if (room) memcpy(room, row, sizeof *row);
    row->first += row->count;
    row->count = 0;
}

static bool write_advance(Database *database, const GenomeNames *names, const Entry *entry, Error *error) {
    (void)names;
    return database_advance_run(database, entry->run.id, entry->run.generation, entry->run.champion_id, error);
}

static void queue_advance(Buffer *queue, int64_t run_id, uint32_t generation, int64_t champion_id) {
    queue_entry(queue, (Entry){write_advance, 0, .run = {run_id, champion_id, generation}});
}

static bool write_checkpoint(Database *database, const GenomeNames *names, const Entry *entry, Error *error) {
    (void)names;
    return database_add_checkpoint(database, entry->run.id, entry->run.generation, entry + 1, entry->size, error);
}

static void queue_checkpoint(Buffer *queue, int64_t run_id, uint32_t generation, const Buffer *checkpoint) {
    void *room = queue_entry(queue, (Entry){write_checkpoint, checkpoint->size, .run = {run_id, 0, generation}});
    if (room) memcpy(room, checkpoint->bytes, checkpoint->size);
}

static bool write_entries(Database *database, const GenomeNames *names, Cursor queue, Error *error) {
    while (queue.left > 0) {
        const Entry *entry = (const Entry *)queue.bytes;
        cursor_take(&queue, 1, padded_size(entry));
        TRY(entry->write(database, names, entry, error));
    }
    return true;
}

/* A commit waits for the disk, so quick generations share one. A full batch makes the search wait for the writer.
 * The first may have to wait for many bars to be written. */
static const double SECONDS_A_BATCH = 0.2;
enum { FULL_BATCH = 16 << 20, FULL_FIRST_BATCH = 48 << 20 };

struct Recorder {
    Search *search;
    const Trial *trials;
    const SearchSettings *settings;
    const int64_t *run_ids;
    uint32_t trial_count;
    GenomeNames names;
    Writer *writer;
    Background *earlier;
    uint32_t *saved; /* [trial]: the generation of its last checkpoint here */
    Packer packer;
    Buffer queue;
    double submitted_at;
    bool left_open; /* a transaction, which keeps other processes waiting */
};

static bool write_batch(void *recorder, Database *database, Cursor batch, Error *error) {
    return write_entries(database, &((const Recorder *)recorder)->names, batch, error);
}

bool recorder_create(Database *database, Search *search, const Trial *trials, const int64_t *run_ids, uint32_t count,
                     Recorder **recorder, Error *error) {
    TRY(ALLOCATE(*recorder, 1, error));
    **recorder = (Recorder){search, trials, &trials->problem->settings, run_ids, .trial_count = count};
    genome_names_init(&(*recorder)->names, &trials->strategy);
    if (ALLOCATE((*recorder)->saved, count, error) &&
        writer_create(database, write_batch, *recorder, &(*recorder)->writer, error))
        return true;
    memory_free((*recorder)->saved);
    memory_free(*recorder);
    *recorder = NULL;
    return false;
}

void recorder_destroy(Recorder *recorder) {
    if (!recorder) return;
    writer_destroy(recorder->writer);
    memory_free(recorder->saved);
    packer_destroy(&recorder->packer);
    buffer_destroy(&recorder->queue);
    memory_free(recorder);
}

/* Growing the first batch bit by bit would hold up the search. Room that is never written to costs nothing. */
void recorder_follow(Recorder *recorder, Background *earlier) {
    recorder->earlier = earlier;
    if (earlier->is_busy && (recorder->queue.bytes = memory_allocate(FULL_FIRST_BATCH, 1, &(Error){0})))
        recorder->queue.capacity = FULL_FIRST_BATCH;
}

bool recorder_is_held_up(const Recorder *recorder) { return recorder->earlier && recorder->earlier->is_busy; }

bool recorder_is_writing(const Recorder *recorder) { return writer_is_busy(recorder->writer); }

static bool submit(Recorder *recorder, bool commits, Error *error) {
    return (!recorder->earlier || background_wait(recorder->earlier, error)) &&
           writer_submit(recorder->writer, &recorder->queue, commits, error);
}

bool recorder_commit(Recorder *recorder, Error *error) {
    TRY(submit(recorder, true, error));
    recorder->submitted_at = clock_seconds();
    recorder->left_open = false;
    return true;
}

/* Inside a generation: keeps the queue within its size, and leaves the transaction open. */
static bool drain_if_full(Recorder *recorder, Error *error) {
    if (recorder->queue.size < FULL_BATCH) return true;
    recorder->left_open = true;
    return submit(recorder, false, error);
}

typedef struct {
    Recorder *recorder;
    int64_t first_id;
    double target;
    SeriesRow row;
} Recording;

static bool queue_changes(void *context, uint32_t market, Period period, const int64_t *time, uint32_t first_bar,
                          const DecisionChange *changes, size_t count, Error *error) {
    Recording *recording = context;
    Recorder *recorder = recording->recorder;
    SeriesRow *row = &recording->row;
    for (const DecisionChange *change = changes; change < changes + count; change++) {
        bool is_first = change->bar == first_bar;
        if (is_first || row->count == POINTS_A_ROW) {
            queue_series(&recorder->queue, row);
            TRY(drain_if_full(recorder, error));
        }
        if (is_first) {
            *row = (SeriesRow){.kind = SERIES_DECISIONS,
                               .key = {recording->first_id + change->network, (int32_t)market, period}};
            recording->target = 0;
        }
        recording->target =
            target_after(change->decision, recording->target, recorder->trials->strategy.terms.rules.positions);
        row->points[row->count++] = (SeriesPoint){time[change->bar], {recording->target, change->decision, NAN}};
    }
    return true;
}

static bool record_decisions(Recorder *recorder, const Genome *genomes, uint32_t count, int64_t first_id,
                             Error *error) {
    Recording recording = {recorder, .first_id = first_id};
    TRY(packer_pack(&recorder->packer, genomes, count, error) &&
        recorder->trials->strategy.model->scorer->record(search_scorer(recorder->search), &recorder->packer.networks,
                                                         (DecisionRecorder){queue_changes, &recording}, error));
    queue_series(&recorder->queue, &recording.row);
    return true;
}

static void queue_report(Recorder *recorder, IslandKey key, const IslandReport *report) {
    IslandRow row = {.key = key,
                     .best_fitness = report->leader.fitness,
                     .mean_fitness = report->mean_fitness,
                     .validation_fitness = report->leader.validation_fitness,
                     .leader_id = network_id_of(recorder->settings, key, report->leader.member),
                     .species = report->species,
                     .member_count = recorder->settings->evolution.population,
                     .counts_trades = recorder->trials->strategy.model->scorer->counts_trades};
    FitnessRow *members = queue_island(&recorder->queue, &row);
    for (uint32_t i = 0; members && i < row.member_count; i++) {
        const MemberReport *member = &report->members[i];
        members[i] = (FitnessRow){member->fitness, member->trades, member->nodes, member->connections};
    }
}

/* Another core made the report, and this thread would wait for each of its lines in turn. */
static void fetch_ahead(const Recorder *recorder, const IslandReport *report) {
    enum { LINE = 64, MOST_BYTES = 1024 };
    size_t bytes = MIN(recorder->settings->evolution.population * sizeof *report->members, MOST_BYTES);
    for (size_t at = 0; at < bytes; at += LINE) __builtin_prefetch((const char *)report->members + at);
    __builtin_prefetch(report->leader.genome.nodes);
    __builtin_prefetch(report->leader.genome.connections);
}

static bool record_island(Recorder *recorder, uint32_t generation, uint32_t trial, uint32_t island, Error *error) {
    const SearchSettings *settings = recorder->settings;
    const IslandReport *report = search_report(recorder->search, generation, trial, island);
    IslandKey key = {recorder->run_ids[trial], generation, island};
    queue_report(recorder, key, report);
    Record record = trial == 0 ? settings->record : RECORD_BEST;
    Range members =
        record == RECORD_ALL ? (Range){0, settings->evolution.population} : (Range){report->leader.member, 1};
    const Genome *genomes = record == RECORD_ALL ? report->genomes : &report->leader.genome;
    int64_t first_id = network_id_of(settings, key, members.first);
    for (uint32_t i = 0; i < members.count; i++)
        queue_network(&recorder->queue, first_id + i, key, members.first + i, &genomes[i]);
    return record == RECORD_BEST || !recorder->trials->strategy.model->scorer->record ||
           record_decisions(recorder, genomes, members.count, first_id, error);
}

bool record_step(Recorder *recorder, Error *error) {
    Range step = search_last_step(recorder->search);
    for (uint32_t trial = 0; trial < recorder->trial_count; trial++) {
        if (recorder->trials[trial].generations < search_generation(recorder->search)) continue; /* it rests */
        for (uint32_t generation = step.first; generation < step.first + step.count; generation++) {
            for (uint32_t island = 0; island < recorder->settings->islands; island++)
                fetch_ahead(recorder, search_report(recorder->search, generation, trial, island));
            for (uint32_t island = 0; island < recorder->settings->islands; island++)
                TRY(record_island(recorder, generation, trial, island, error));
        }
        int64_t run_id = recorder->run_ids[trial];
        queue_advance(&recorder->queue, run_id, search_generation(recorder->search),
                      best_network_id(&recorder->trials[trial], run_id, search_best(recorder->search, trial)));
    }
    TRY(buffer_check(&recorder->queue, error));
    bool due = clock_seconds() - recorder->submitted_at >= SECONDS_A_BATCH && !recorder_is_writing(recorder) &&
               !recorder_is_held_up(recorder);
    size_t full = recorder_is_held_up(recorder) ? FULL_FIRST_BATCH : FULL_BATCH;
    return !(due || recorder->queue.size >= full || recorder->left_open) || recorder_commit(recorder, error);
}

bool record_checkpoint(Recorder *recorder, size_t *size, Error *error) {
    Buffer checkpoint = {0};
    bool ok = true;
    *size = 0;
    for (uint32_t trial = 0; ok && trial < recorder->trial_count; trial++) {
        uint32_t generation = recorder->trials[trial].generations;
        if (generation == recorder->saved[trial]) continue;
        recorder->saved[trial] = generation;
        buffer_clear(&checkpoint);
        ok = search_save(recorder->search, trial, &checkpoint, error);
        if (ok) queue_checkpoint(&recorder->queue, recorder->run_ids[trial], generation, &checkpoint);
        *size += checkpoint.size;
    }
    buffer_destroy(&checkpoint);
    return ok;
}

bool recorder_flush(Recorder *recorder, Error *error) {
    return (recorder->queue.size == 0 || recorder_commit(recorder, error)) && writer_wait(recorder->writer, error);
}
