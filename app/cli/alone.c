/* The one process of a program built without MPI. */
#include <stdlib.h>
#include <string.h>

#include "app/cli/console.h"
#include "app/cli/processes.h"

EvotradeStatus processes_start(EvotradeCluster *cluster) {
    static const char *const LAUNCHED_COUNTS[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", NULL};
    *cluster = (EvotradeCluster){.size = 1, .local_size = 1};
    for (const char *const *name = LAUNCHED_COUNTS; *name; name++) {
        const char *count = getenv(*name);
        if (count && *count && strcmp(count, "1") != 0)
            return fail(EVOTRADE_MISUSE,
                        "mpirun started %s copies of evotrade, which would each do the whole job; "
                        "run evotrade-mpi, which shares it out",
                        count);
    }
    return EVOTRADE_SUCCESS;
}

void processes_stop(void) {}
