/* One task on a thread of its own, while the caller goes on. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "data/base/error.h"

typedef bool (*BackgroundTask)(void *context, Error *error);

/* Starts as {0}, which has nothing to wait for. It must not move while its task runs. */
typedef struct {
    BackgroundTask task;
    void *context;
    pthread_t thread;
    atomic_bool is_busy;
    bool has_thread, has_failed;
    Error error;
} Background;

/* If there is no thread to be had, the task is done before this returns. */
void background_start(Background *background, BackgroundTask task, void *context);
/* Gives the task's result, as often as it is asked, to one thread at a time. */
bool background_wait(Background *background, Error *error);
