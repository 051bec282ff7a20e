#include "app/core/search/messages.h"

#include <string.h>

#include "data/base/memory.h"

/* One description of the set-up serves both ends: it appends each array, or points to it where it lies. */
typedef struct {
    Buffer *written;
    Cursor *read;
} Passage;

/* `address` is that of a pointer. One that is NULL stays so. Arrays are padded, to keep those after them aligned. */
static void pass_array(Passage passage, const void *address, size_t count, size_t size) {
    static const uint64_t PADDING = 0;
    const void *items;
    size_t padding = -(count * size) % sizeof PADDING;
    memcpy(&items, address, sizeof items);
    if (!items) return;
    if (passage.written) {
        buffer_append(passage.written, items, count * size);
        buffer_append(passage.written, &PADDING, padding);
        return;
    }
    items = cursor_take(passage.read, count * size + padding, 1);
    memcpy((void *)address, &items, sizeof items);
}

#define PASS(pointer, count) pass_array(passage, &(pointer), (count), sizeof(__typeof__(*(pointer))))

static void pass_history(Passage passage, const History *history, uint32_t feature_count) {
    size_t bars = history->bar_count;
    PASS(history->time, bars);
    PASS(history->open, bars);
    PASS(history->high, bars);
    PASS(history->low, bars);
    PASS(history->close, bars);
    PASS(history->features, bars * feature_count);
    PASS(history->costs, 1);
    PASS(history->spread, bars);
    PASS(history->funding, bars);
    PASS(history->session, bars);
}

static void pass_task(Passage passage, const IslandTask *task) {
    PASS(task->blocks, task->block_count);
    PASS(task->founders.genomes, task->founders.count);
    for (uint32_t i = 0; task->founders.genomes && i < task->founders.count; i++) {
        const Genome *genome = &task->founders.genomes[i];
        PASS(genome->nodes, genome->node_count);
        PASS(genome->connections, genome->connection_count);
    }
}

static void pass_setup(Passage passage, const SearchSetup *setup) {
    const SearchSettings *settings = &setup->settings;
    PASS(setup->trials, setup->trial_count);
    for (uint32_t t = 0; setup->trials && t < setup->trial_count; t++) {
        const Trial *trial = &setup->trials[t];
        const Panel *panel = &trial->panel;
        PASS(trial->markets, trial->market_count);
        for (uint32_t m = 0; trial->markets && m < trial->market_count; m++)
            pass_history(passage, &trial->markets[m].history, settings->feature_count);
        PASS(panel->first_slot, panel->block_count + 1);
        if (panel->first_slot)
            PASS(panel->values, panel_offset(settings->panel_shape, panel->first_slot[panel->block_count], 0));
        PASS(trial->tasks, settings->islands);
        for (uint32_t i = 0; trial->tasks && i < settings->islands; i++) pass_task(passage, &trial->tasks[i]);
    }
}

void setup_write(Buffer *message, const SearchSetup *setup) {
    BUFFER_PUT(message, *setup);
    pass_setup((Passage){.written = message}, setup);
}

bool setup_read(SearchSetup *setup, Cursor *message, Error *error) {
    CURSOR_GET(message, *setup);
    pass_setup((Passage){.read = message}, setup);
    return !message->failed || FAIL(error, "the processes run different builds of evotrade-mpi");
}

void result_write(Buffer *message, const IslandResult *result, uint32_t population) {
    const IslandReport *report = &result->report;
    BUFFER_PUT(message, *result);
    buffer_append(message, report->members, population * sizeof(MemberReport));
    genome_write(&report->leader_genome, message);
    for (uint32_t i = 0; report->genomes && i < population; i++) genome_write(&report->genomes[i], message);
}

void received_result_destroy(ReceivedResult *received, uint32_t population) {
    genome_destroy(&received->result.report.leader_genome);
    genomes_destroy(received->genomes, population);
    memory_free(received->members);
    *received = (ReceivedResult){0};
}

bool result_read(ReceivedResult *received, const SearchSettings *settings, Cursor *message, Error *error) {
    uint32_t population = settings->evolution.population;
    IslandReport *report = &received->result.report;
    received_result_destroy(received, population);
    TRY(ALLOCATE(received->members, population, error));
    if (settings->report_genomes) TRY(ALLOCATE(received->genomes, population, error));
    CURSOR_GET(message, received->result);
    report->members = received->members;
    report->genomes = received->genomes;
    cursor_read(message, received->members, population * sizeof(MemberReport));
    TRY(genome_read(&report->leader_genome, shape_of_search(settings), message, error));
    for (uint32_t i = 0; received->genomes && i < population; i++)
        TRY(genome_read(&received->genomes[i], shape_of_search(settings), message, error));
    return true;
}
