/* The cluster of evotrade-mpi. MPI's default error handler ends every process when a call fails, so none returns one.
 */
#include <mpi.h>
#include <omp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "app/core/search/cluster.h"
#include "data/base/clock.h"
#include "data/base/memory.h"

/* MPI counts in ints. */
enum { PIECE_BYTES = 1 << 30 };

static int rank, size = 1, local_rank, local_size = 1;

/* A core that several processes may run on counts as a part of one for each. */
static void share_cores(MPI_Comm machine) {
    int users[CPU_SETSIZE];
    cpu_set_t own;
    if (sched_getaffinity(0, sizeof own, &own) != 0) CPU_ZERO(&own);
    for (size_t core = 0; core < CPU_SETSIZE; core++) users[core] = CPU_ISSET(core, &own);
    MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, machine);
    double share = 1e-6; /* so that three thirds make one */
    for (size_t core = 0; core < CPU_SETSIZE; core++) share += CPU_ISSET(core, &own) ? 1.0 / users[core] : 0;
    if (CPU_COUNT(&own) && !getenv("OMP_NUM_THREADS")) omp_set_num_threads(MAX((int)share, 1));
}

bool cluster_start(Error *error) {
    int support;
    MPI_Comm machine;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &support);
    if (support < MPI_THREAD_FUNNELED) return FAIL(error, "this MPI library does not allow threads");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &local_rank);
    MPI_Comm_size(machine, &local_size);
    share_cores(machine);
    MPI_Comm_free(&machine);
    /* A scheduler signals every process. Rank 0 needs the others to finish the generation and save it. */
    const int stops[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; rank && i < COUNT_OF(stops); i++)
        if (signal(stops[i], SIG_IGN) == SIG_ERR) return FAIL(error, "cannot ignore signal %d", stops[i]);
    return true;
}

void cluster_stop(void) { MPI_Finalize(); }
uint32_t cluster_size(void) { return (uint32_t)size; }
uint32_t cluster_rank(void) { return (uint32_t)rank; }
uint32_t cluster_local_rank(void) { return (uint32_t)local_rank; }
uint32_t cluster_local_size(void) { return (uint32_t)local_size; }

/* A process that cannot take part in a message would leave the others waiting for ever. */
static void require_memory(const Buffer *message) {
    if (!message->failed) return;
    fprintf(stderr, "evotrade: rank %d ran out of memory; `resume` goes on from the last checkpoint\n", rank);
    MPI_Abort(MPI_COMM_WORLD, ERROR_FAILED);
}

static void make_room(Buffer *message, uint64_t bytes) {
    buffer_clear(message);
    buffer_extend(message, bytes);
    require_memory(message);
}

/* MPI waits by spinning. That is right between generations, but would burn a core while rank 0 reads or reports. */
static void broadcast_size(uint64_t *bytes) {
    MPI_Request request;
    MPI_Ibcast(bytes, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD, &request);
    double start = clock_seconds();
    for (int done = 0; MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE), !done;)
        if (clock_seconds() - start > 0.02) nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* returns at once; clang-tidy does not know that a test completes it */
}

void cluster_broadcast(Buffer *message) {
    uint64_t bytes = message->size;
    broadcast_size(&bytes);
    if (rank) make_room(message, bytes);
    for (uint64_t done = 0; done < bytes; done += PIECE_BYTES)
        MPI_Bcast(message->bytes + done, (int)MIN(bytes - done, PIECE_BYTES), MPI_BYTE, 0, MPI_COMM_WORLD);
}

static void send_to_first(const Buffer *message) {
    uint64_t bytes = message->size;
    require_memory(message);
    MPI_Send(&bytes, 1, MPI_UINT64_T, 0, 0, MPI_COMM_WORLD);
    for (uint64_t done = 0; done < bytes; done += PIECE_BYTES)
        MPI_Send(message->bytes + done, (int)MIN(bytes - done, PIECE_BYTES), MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

static void receive_from(int sender, Buffer *message) {
    uint64_t bytes;
    MPI_Recv(&bytes, 1, MPI_UINT64_T, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    make_room(message, bytes);
    for (uint64_t done = 0; done < bytes; done += PIECE_BYTES)
        MPI_Recv(message->bytes + done, (int)MIN(bytes - done, PIECE_BYTES), MPI_BYTE, sender, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
}

void cluster_gather(Buffer *messages) {
    if (rank) send_to_first(messages);
    for (int sender = 1; rank == 0 && sender < size; sender++) receive_from(sender, &messages[sender]);
}
