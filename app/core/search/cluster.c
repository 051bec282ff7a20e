#include "app/core/search/cluster.h"

/* A process that cannot take part in a message would leave the others waiting for ever. */
static void require_memory(const Cluster *cluster, const Buffer *message) {
    if (message->failed) cluster->end_for_lack_of_memory();
}

static void make_room(const Cluster *cluster, Buffer *message, uint64_t size) {
    buffer_clear(message);
    buffer_extend(message, size);
    require_memory(cluster, message);
}

void cluster_broadcast(const Cluster *cluster, Buffer *message) {
    uint64_t size = message->size;
    if (cluster->other_count == 0) return;
    cluster->broadcast(&size, sizeof size);
    if (cluster->rank) make_room(cluster, message, size);
    cluster->broadcast(message->bytes, size);
}

void cluster_gather(const Cluster *cluster, Buffer *messages) {
    uint64_t size = messages->size;
    if (cluster->rank) {
        require_memory(cluster, messages);
        cluster->send(&size, sizeof size);
        cluster->send(messages->bytes, size);
        return;
    }
    for (uint32_t sender = 1; sender < cluster_size(cluster); sender++) {
        cluster->receive(sender, &size, sizeof size);
        make_room(cluster, &messages[sender], size);
        cluster->receive(sender, messages[sender].bytes, size);
    }
}
