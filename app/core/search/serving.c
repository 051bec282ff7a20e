/* What every process but rank 0 does: answers requests until it is dismissed. */
#include <omp.h>

#include "app/core/search/cluster.h"
#include "app/core/search/messages.h"
#include "app/core/search/worker.h"

typedef struct {
    Worker worker;
    SearchSetup setup;
    Buffer bars; /* the request that `setup` points into */
} Server;

static void end_search(Server *server) {
    worker_destroy(&server->worker);

    buffer_destroy(&server->bars);
}

static bool start_search(Server *server, const Cluster *cluster, Buffer *request, Cursor *details, Error *error) {
    server->bars = *request;
    *request = (Buffer){0};
    SearchSetup *setup = &server->setup;
    TRY(setup_read(setup, details, error));
    setup->settings.cluster = *cluster;
    if (setup->settings.threads) omp_set_num_threads((int)setup->settings.threads);
    return worker_create(&server->worker, &setup->settings, setup->trials, setup->trial_count, error);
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
        bool ok = kind == REQUEST_CREATE ? start_search(&server, cluster, &request, &details, &error)
                                         : kind == REQUEST_DESTROY ||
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
