#include "app/workflow/training/recorder.h"

#include <math.h>

#include "app/core/search/packing.h"
#include "app/workflow/records/network_ids.h"
#include "app/workflow/training/entries.h"
#include "app/workflow/training/writer.h"
#include "data/base/clock.h"
#include "data/base/memory.h"
#include "data/periods.h"

/* A commit waits for the disk, so quick generations share one. A full batch makes the search wait for the writer. */
static const double SECONDS_A_BATCH = 0.2;
enum { FULL_BATCH = 16 << 20 };

struct Recorder {
    RecorderSetup setup;
    GenomeNames names;
    Writer *writer;
    Packer packer;
    Buffer queue;
    double submitted_at;
    bool left_open; /* a transaction, which keeps other processes waiting */
};

int64_t champion_id_of(const SearchSettings *settings, int64_t run_id, const Search *search, uint32_t trial) {
    if (search_generation(search) == 0 || settings->model == MODEL_COMMITTEE) return 0;
    const Champion *champion = search_champion(search, trial);
    return network_id_of(settings, (IslandKey){run_id, champion->generation, champion->island}, champion->member);
}

static bool write_batch(void *recorder, Database *database, Cursor batch, Error *error) {
    return write_entries(database, &((const Recorder *)recorder)->names, batch, error);
}

bool recorder_create(const RecorderSetup *setup, Recorder **recorder, Error *error) {
    TRY(ALLOCATE(*recorder, 1, error));
    (*recorder)->setup = *setup;
    genome_names_init(&(*recorder)->names, setup->strategy);
    if (writer_create(setup->database, write_batch, *recorder, &(*recorder)->writer, error)) return true;
    memory_free(*recorder);
    *recorder = NULL;
    return false;
}

void recorder_destroy(Recorder *recorder) {
    if (!recorder) return;
    writer_destroy(recorder->writer);
    packer_destroy(&recorder->packer);
    buffer_destroy(&recorder->queue);
    memory_free(recorder);
}

static bool commit(Recorder *recorder, Error *error) {
    TRY(writer_submit(recorder->writer, &recorder->queue, true, error));
    recorder->submitted_at = clock_seconds();
    recorder->left_open = false;
    return true;
}

/* Inside a generation: keeps the queue within its size, and leaves the transaction open. */
static bool drain_if_full(Recorder *recorder, Error *error) {
    if (recorder->queue.size < FULL_BATCH) return true;
    recorder->left_open = true;
    return writer_submit(recorder->writer, &recorder->queue, false, error);
}

typedef struct {
    Recorder *recorder;
    ResultKey key; /* of the first network */
    const int64_t *time;
    uint32_t first_bar;
    double target;
    SeriesRow row;
} Recording;

static bool queue_changes(void *context, const DecisionChange *changes, size_t count, Error *error) {
    Recording *recording = context;
    Recorder *recorder = recording->recorder;
    SeriesRow *row = &recording->row;
    for (const DecisionChange *change = changes; change < changes + count; change++) {
        bool is_first = change->bar == recording->first_bar;
        if (is_first || row->count == POINTS_A_ROW) {
            queue_series(&recorder->queue, row);
            TRY(drain_if_full(recorder, error));
        }
        if (is_first) {
            *row = (SeriesRow){.kind = SERIES_DECISIONS, .key = recording->key};
            row->key.network_id += change->network;
            recording->target = 0;
        }
        recording->target = target_after(change->decision, recording->target, recorder->setup.settings.rules.positions);
        row->points[row->count++] =
            (SeriesPoint){recording->time[change->bar], {recording->target, change->decision, NAN}};
    }
    return true;
}

/* Never over the test period, which is the champion's alone. */
static bool record_decisions(Recorder *recorder, Search *search, const Genome *genomes, uint32_t count,
                             int64_t first_id, Error *error) {
    const Trial *trial = &recorder->setup.first_trial;
    TRY(packer_pack(&recorder->packer, genomes, count, error));
    for (uint32_t m = 0; m < trial->market_count; m++) {
        const TrialMarket *market = &trial->markets[m];
        for (uint32_t period = 0; period < PERIOD_TEST; period++) {
            Job job = {.networks = {0, count},
                       .history = m,
                       .bars = period == PERIOD_TRAIN ? market->train : market->validation};
            if (job.bars.count == 0) continue;
            Recording recording = {
                recorder, {first_id, (int32_t)m, period}, market->history.time, .first_bar = job.bars.first};
            TRY(evaluator_record(search_evaluator(search), &recorder->packer.networks, &job, queue_changes, &recording,
                                 error));
            queue_series(&recorder->queue, &recording.row);
        }
    }
    return true;
}

static void queue_report(Recorder *recorder, IslandKey key, const IslandReport *report) {
    const SearchSettings *settings = &recorder->setup.settings;
    IslandRow row = {.key = key,
                     .best_fitness = report->best_fitness,
                     .mean_fitness = report->mean_fitness,
                     .validation_fitness = report->validation_fitness,
                     .leader_id = network_id_of(settings, key, report->leader),
                     .species = report->species,
                     .member_count = settings->evolution.population,
                     .counts_trades = settings->model == MODEL_CHAMPION};
    FitnessRow *members = queue_island(&recorder->queue, &row);
    for (uint32_t i = 0; members && i < row.member_count; i++) {
        const MemberReport *member = &report->members[i];
        members[i] = (FitnessRow){member->fitness, member->trades, member->nodes, member->connections};
    }
}

static bool record_island(Recorder *recorder, Search *search, uint32_t trial, uint32_t island, Error *error) {
    const RecorderSetup *setup = &recorder->setup;
    const IslandReport *report = search_report(search, trial, island);
    IslandKey key = {setup->run_ids[trial], search_generation(search), island};
    queue_report(recorder, key, report);

    Record record = trial == 0 ? setup->record : RECORD_CHAMPION;
    Range members =
        record == RECORD_ALL ? (Range){0, setup->settings.evolution.population} : (Range){report->leader, 1};
    const Genome *genomes = record == RECORD_ALL ? report->genomes : &report->leader_genome;
    int64_t first_id = network_id_of(&setup->settings, key, members.first);
    for (uint32_t i = 0; i < members.count; i++)
        queue_network(&recorder->queue, first_id + i, key, members.first + i, &genomes[i]);
    if (record == RECORD_CHAMPION || setup->settings.model == MODEL_COMMITTEE) return true;
    return record_decisions(recorder, search, genomes, members.count, first_id, error);
}

bool record_generation(Recorder *recorder, Search *search, Error *error) {
    const RecorderSetup *setup = &recorder->setup;
    for (uint32_t trial = 0; trial < setup->trial_count; trial++) {
        for (uint32_t island = 0; island < setup->settings.islands; island++)
            TRY(record_island(recorder, search, trial, island, error));
        int64_t run_id = setup->run_ids[trial];
        queue_advance(&recorder->queue, run_id, search_generation(search),
                      champion_id_of(&setup->settings, run_id, search, trial));
    }
    TRY(buffer_check(&recorder->queue, error));
    bool due = clock_seconds() - recorder->submitted_at >= SECONDS_A_BATCH && !writer_is_busy(recorder->writer);
    bool pressing = recorder->queue.size >= FULL_BATCH || recorder->left_open;
    return !(due || pressing) || commit(recorder, error);
}

bool record_checkpoint(Recorder *recorder, Search *search, size_t *size, Error *error) {
    Buffer checkpoint = {0};
    bool ok = true;
    *size = 0;
    for (uint32_t trial = 0; ok && trial < recorder->setup.trial_count; trial++) {
        buffer_clear(&checkpoint);
        ok = search_save(search, trial, &checkpoint, error);
        if (ok)
            queue_checkpoint(&recorder->queue, recorder->setup.run_ids[trial], search_generation(search), &checkpoint);
        *size += checkpoint.size;
    }
    buffer_destroy(&checkpoint);
    return ok && commit(recorder, error);
}

bool recorder_flush(Recorder *recorder, Error *error) {
    return (recorder->queue.size == 0 || commit(recorder, error)) && writer_wait(recorder->writer, error);
}
