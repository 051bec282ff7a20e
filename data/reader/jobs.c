#include "data/reader/jobs.h"

#include <omp.h>
#include <stdatomic.h>

#include "data/base/memory.h"
#include "data/c_locale.h"

typedef struct {
    Job *job;
    void *context;
    atomic_size_t next, end; /* a failure brings the end forward to its job */
    Error *error;
} JobQueue;

static void take_jobs(JobQueue *queue) {
    locale_t previous = uselocale(c_locale());
    for (size_t index; (index = queue->next++) < queue->end;) {
        Error error;
        if (queue->job(queue->context, index, &error)) continue;
#pragma omp critical(reader_jobs) /* an unnamed one is shared with the calling program */
        if (index < queue->end) {
            queue->end = index;
            *queue->error = error;
        }
    }
    uselocale(previous);
}

/* As tasks, so that threads with no file of their own help with the jobs of another's. */
static void share_jobs(JobQueue *queue, size_t count) {
    size_t helpers = MIN(count, (size_t)omp_get_num_threads()) - 1;
    for (size_t i = 0; i < helpers; i++) {
#pragma omp task
        take_jobs(queue);
    }
    take_jobs(queue);
#pragma omp taskwait
}

bool run_jobs(size_t count, Job *job, void *context, Error *error) {
    JobQueue queue = {.job = job, .context = context, .end = count, .error = error};
    if (count < 2) {
        take_jobs(&queue);
    } else if (omp_in_parallel()) {
        share_jobs(&queue, count);
    } else {
#pragma omp parallel
#pragma omp master
        share_jobs(&queue, count);
    }
    return queue.end == count;
}
