#include "data/base/parallel.h"

#include <locale.h>
#include <omp.h>
#include <stdatomic.h>

#include "data/base/memory.h"

typedef struct {
    IndexedTask task;
    void *context;
    locale_t locale;
    atomic_size_t next, end; /* a failure brings the end forward to its index */
    Error *error;
} Queue;

static void take_tasks(Queue *queue, bool is_caller) {
    locale_t own = uselocale(queue->locale);
    for (size_t index = is_caller ? 0 : queue->next++; index < queue->end; index = queue->next++) {
        Error error;
        if (queue->task(queue->context, index, &error)) continue;
#pragma omp critical(first_failure) /* an unnamed one is shared with the calling program */
        if (index < queue->end) {
            queue->end = index;
            *queue->error = error;
        }
    }
    uselocale(own);
}

/* Threads that have run out of the outer loop's work help with this one's. */
static void share_with_team(Queue *queue, size_t count) {
    for (size_t helpers = MIN(count, (size_t)omp_get_num_threads()) - 1; helpers > 0; helpers--) {
#pragma omp task
        take_tasks(queue, false);
    }
    take_tasks(queue, true);
#pragma omp taskwait
}

int threads_beside_writer(void) {
    int threads = omp_get_max_threads();
    return threads - (threads > 4 && threads == omp_get_num_procs());
}

bool run_in_parallel(IndexedTask task, void *context, size_t count, double bars, Error *error) {
    Queue queue = {
        .task = task, .context = context, .locale = uselocale((locale_t)0), .next = 1, .end = count, .error = error};
    if (count < 2 || bars < BARS_WORTH_THREADS) {
        take_tasks(&queue, true);
    } else if (omp_in_parallel()) {
        share_with_team(&queue, count);
    } else {
#pragma omp parallel
        take_tasks(&queue, omp_get_thread_num() == 0);
    }
    return queue.end == count;
}
