#include "app/core/search/search.h"
#include "app/workflow/library/request.h"

Cluster cluster_from(const EvotradeCluster *cluster) {
    if (!cluster || cluster->size < 2) return (Cluster){0};
    return (Cluster){cluster->rank,      cluster->size - 1, cluster->local_rank, cluster->local_size - 1,
                     cluster->broadcast, cluster->send,     cluster->receive,    cluster->end_for_lack_of_memory};
}

void evotrade_serve(const EvotradeCluster *cluster) {
    Cluster own = cluster_from(cluster);
    if (own.rank > 0) search_serve(&own);
}

void evotrade_dismiss(const EvotradeCluster *cluster) {
    Cluster own = cluster_from(cluster);
    search_dismiss(&own);
}
