/* The cluster of evotrade-mpi. MPI's default error handler ends every process when a call fails, so none returns one.
 */
#include <mpi.h>
#include <omp.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#include "app/cli/console.h"
#include "app/cli/processes.h"

/* MPI counts in ints. */
enum { PIECE_BYTES = 1 << 30 };

/* A core that several processes may run on counts as a part of one for each. */
static void share_cores(MPI_Comm machine) {
    int users[CPU_SETSIZE];
    cpu_set_t own;
    if (sched_getaffinity(0, sizeof own, &own) != 0) CPU_ZERO(&own);
    for (size_t core = 0; core < CPU_SETSIZE; core++) users[core] = CPU_ISSET(core, &own);
    MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, machine);
    double share = 1e-6; /* so that three thirds make one */
    for (size_t core = 0; core < CPU_SETSIZE; core++) share += CPU_ISSET(core, &own) ? 1.0 / users[core] : 0;
    if (CPU_COUNT(&own) && !getenv("OMP_NUM_THREADS")) omp_set_num_threads(share < 1 ? 1 : (int)share);
}

static int piece_of(size_t left) { return left < PIECE_BYTES ? (int)left : PIECE_BYTES; }

/* MPI waits by spinning. That is right between generations, but would burn a core while rank 0 reads or reports. */
static void broadcast_piece(char *bytes, int size) {
    MPI_Request request;
    MPI_Ibcast(bytes, size, MPI_BYTE, 0, MPI_COMM_WORLD, &request);
    double start = MPI_Wtime();
    for (int done = 0; MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE), !done;)
        if (MPI_Wtime() - start > 0.02) nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void broadcast(void *bytes, size_t size) {
    if (size <= sizeof(uint64_t)) { /* the length of a message, which is what the others wait for */
        broadcast_piece(bytes, (int)size);
        return;
    }
    for (size_t done = 0; done < size; done += PIECE_BYTES)
        MPI_Bcast((char *)bytes + done, piece_of(size - done), MPI_BYTE, 0, MPI_COMM_WORLD);
}

static void send_to_first(const void *bytes, size_t size) {
    for (size_t done = 0; done < size; done += PIECE_BYTES)
        MPI_Send((const char *)bytes + done, piece_of(size - done), MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

static void receive_from(uint32_t rank, void *bytes, size_t size) {
    for (size_t done = 0; done < size; done += PIECE_BYTES)
        MPI_Recv((char *)bytes + done, piece_of(size - done), MPI_BYTE, (int)rank, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

/* A process that cannot take part in a message would leave the others waiting for ever. */
static void end_for_lack_of_memory(void) {
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Abort(MPI_COMM_WORLD,
              (int)fail(EVOTRADE_FAILURE, "rank %d ran out of memory; evotrade resume goes on from the last checkpoint",
                        rank));
}

EvotradeStatus processes_start(EvotradeCluster *cluster) {
    int support, rank, size, local_rank, local_size;
    MPI_Comm machine;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &support);
    if (support < MPI_THREAD_FUNNELED) return fail(EVOTRADE_FAILURE, "this MPI library does not allow threads");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &local_rank);
    MPI_Comm_size(machine, &local_size);
    share_cores(machine);
    MPI_Comm_free(&machine);
    *cluster = (EvotradeCluster){(uint32_t)rank, (uint32_t)size, (uint32_t)local_rank, (uint32_t)local_size,
                                 broadcast,      send_to_first,  receive_from,         end_for_lack_of_memory};
    /* A scheduler signals every process. Rank 0 needs the others to finish the generation and save it. */
    for (const int *stop = (const int[]){SIGINT, SIGTERM, SIGHUP, 0}; rank && *stop; stop++)
        if (signal(*stop, SIG_IGN) == SIG_ERR) return fail(EVOTRADE_FAILURE, "cannot ignore signal %d", *stop);
    return EVOTRADE_SUCCESS;
}

void processes_stop(void) { MPI_Finalize(); }
