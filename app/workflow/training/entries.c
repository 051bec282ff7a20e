#include "app/workflow/training/entries.h"

#include <string.h>

#include "app/formats/json/genome_json.h"
#include "data/times.h"
#include "storage/checkpoints.h"
#include "storage/runs.h"

typedef struct Entry Entry;

/* The arrays follow it, padded so that the next entry is aligned. */
struct Entry {
    bool (*write)(Database *database, const FeatureSet *features, const Entry *entry, Error *error);
    size_t size; /* of the arrays */
    union {
        IslandRow island;
        struct {
            int64_t id;
            IslandKey key;
            uint32_t member, node_count, connection_count;
        } network;
        struct {
            ResultKey key;
            uint32_t bar, decision;
            int64_t time;
            double target;
        } change;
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

static bool write_island(Database *database, const FeatureSet *features, const Entry *entry, Error *error) {
    (void)features;
    return database_add_island(database, &entry->island, (const MemberRow *)(entry + 1), error);
}

MemberRow *queue_island(Buffer *queue, const IslandRow *island) {
    return queue_entry(queue, (Entry){write_island, island->member_count * sizeof(MemberRow), .island = *island});
}

static bool write_network(Database *database, const FeatureSet *features, const Entry *entry, Error *error) {
    NodeGene *nodes = (NodeGene *)(entry + 1);
    Genome genome = {entry->network.node_count, entry->network.connection_count, nodes,
                     (ConnectionGene *)(nodes + entry->network.node_count)};
    Json json = {0};
    genome_put_json(&json, NULL, &genome, features);
    bool ok = buffer_check(&json.text, error) && database_add_network(database, entry->network.id, entry->network.key,
                                                                      entry->network.member, json.text.bytes, error);
    buffer_destroy(&json.text);
    return ok;
}

void queue_network(Buffer *queue, int64_t network_id, IslandKey key, uint32_t member, const Genome *genome) {
    size_t nodes = genome->node_count * sizeof(NodeGene),
           connections = genome->connection_count * sizeof(ConnectionGene);
    char *room =
        queue_entry(queue, (Entry){write_network, nodes + connections,
                                   .network = {network_id, key, member, genome->node_count, genome->connection_count}});
    if (room) memcpy(room, genome->nodes, nodes);
    if (room && connections) memcpy(room + nodes, genome->connections, connections);
}

static bool write_decision(Database *database, const FeatureSet *features, const Entry *entry, Error *error) {
    (void)features;
    char time[TIME_TEXT_SIZE];
    return database_add_decision(database, entry->change.key, entry->change.bar, time_format(entry->change.time, time),
                                 entry->change.decision, entry->change.target, error);
}

void queue_decision(Buffer *queue, ResultKey key, uint32_t bar, int64_t time, uint32_t decision, double target) {
    queue_entry(queue, (Entry){write_decision, 0, .change = {key, bar, decision, time, target}});
}

static bool write_advance(Database *database, const FeatureSet *features, const Entry *entry, Error *error) {
    (void)features;
    return database_advance_run(database, entry->run.id, entry->run.generation, entry->run.champion_id, error);
}

void queue_advance(Buffer *queue, int64_t run_id, uint32_t generation, int64_t champion_id) {
    queue_entry(queue, (Entry){write_advance, 0, .run = {run_id, champion_id, generation}});
}

static bool write_checkpoint(Database *database, const FeatureSet *features, const Entry *entry, Error *error) {
    (void)features;
    return database_add_checkpoint(database, entry->run.id, entry->run.generation, entry + 1, entry->size, error);
}

void queue_checkpoint(Buffer *queue, int64_t run_id, uint32_t generation, const Buffer *checkpoint) {
    void *room = queue_entry(queue, (Entry){write_checkpoint, checkpoint->size, .run = {run_id, 0, generation}});
    if (room) memcpy(room, checkpoint->bytes, checkpoint->size);
}

bool write_entries(Database *database, const FeatureSet *features, Cursor queue, Error *error) {
    while (queue.left > 0) {
        const Entry *entry = (const Entry *)queue.bytes;
        cursor_take(&queue, 1, padded_size(entry));
        TRY(entry->write(database, features, entry, error));
    }
    return true;
}
