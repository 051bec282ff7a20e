/* The cluster of a program built without MPI. */
#include "app/core/search/cluster.h"

#include <stdlib.h>
#include <string.h>

#include "data/base/memory.h"

bool cluster_start(Error *error) {
    static const char *const LAUNCHED_COUNTS[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"};
    for (size_t i = 0; i < COUNT_OF(LAUNCHED_COUNTS); i++) {
        const char *count = getenv(LAUNCHED_COUNTS[i]);
        if (count && *count && strcmp(count, "1") != 0)
            return FAIL_USAGE(error,
                              "mpirun started %s copies of evotrade, which would each do the whole job; "
                              "run evotrade-mpi, which shares it out",
                              count);
    }
    return true;
}

void cluster_stop(void) {}
uint32_t cluster_size(void) { return 1; }
uint32_t cluster_rank(void) { return 0; }
uint32_t cluster_local_rank(void) { return 0; }
uint32_t cluster_local_size(void) { return 1; }
void cluster_broadcast(Buffer *message) { (void)message; }
void cluster_gather(Buffer *messages) { (void)messages; }
