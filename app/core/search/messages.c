#include "app/core/search/messages.h"

#include "data/base/memory.h"

/* Features are padded to keep the arrays after them aligned. */
static size_t feature_bytes(const SearchSettings *settings, const History *history) {
    return (size_t)settings->feature_count * history->bar_count * sizeof(float);
}

void setup_write(Buffer *message, const SearchSettings *settings, const Trial *trials, uint32_t trial_count) {
    uint64_t counts[] = {trial_count, 0}, padding = 0;
    for (uint32_t i = 0; i < trial_count; i++) counts[1] += trials[i].market_count;
    BUFFER_PUT(message, *settings);
    BUFFER_PUT(message, counts);
    for (const Trial *trial = trials; trial < trials + trial_count; trial++) {
        BUFFER_PUT(message, *trial);
        for (uint32_t i = 0; i < trial->market_count; i++) {
            const History *history = &trial->markets[i].history;
            const void *columns[] = {history->time, history->open, history->high, history->low, history->close};
            BUFFER_PUT(message, trial->markets[i]);
            for (size_t j = 0; j < COUNT_OF(columns); j++)
                buffer_append(message, columns[j], history->bar_count * sizeof(double));
            buffer_append(message, history->features, feature_bytes(settings, history));
            buffer_append(message, &padding, feature_bytes(settings, history) % sizeof padding);
        }
    }
}

static void read_market(TrialMarket *market, const SearchSettings *settings, Cursor *message) {
    History *history = &market->history;
    CURSOR_GET(message, *market);
    history->time = cursor_take(message, history->bar_count, sizeof(int64_t));
    const double **prices[] = {&history->open, &history->high, &history->low, &history->close};
    for (size_t i = 0; i < COUNT_OF(prices); i++) *prices[i] = cursor_take(message, history->bar_count, sizeof(double));
    size_t bytes = feature_bytes(settings, history);
    history->features = cursor_take(message, bytes + bytes % sizeof(uint64_t), 1);
}

bool setup_read(Setup *setup, Cursor *message, Error *error) {
    uint64_t counts[2];
    *setup = (Setup){0};
    CURSOR_GET(message, setup->settings);
    CURSOR_GET(message, counts);
    setup->trial_count = (uint32_t)counts[0];
    TRY(ALLOCATE(setup->trials, counts[0], error) && ALLOCATE(setup->markets, counts[1], error));
    TrialMarket *next = setup->markets;
    for (Trial *trial = setup->trials; trial < setup->trials + setup->trial_count; trial++) {
        CURSOR_GET(message, *trial);
        trial->markets = next;
        for (uint32_t i = 0; i < trial->market_count; i++) read_market(next++, &setup->settings, message);
    }
    return !message->failed || FAIL(error, "the processes run different builds of evotrade-mpi");
}

void setup_destroy(Setup *setup) {
    memory_free(setup->trials);
    memory_free(setup->markets);
    *setup = (Setup){0};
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
