#include "app/workflow/store/writer.h"

#include <pthread.h>
#include <string.h>

#include "data/base/memory.h"
#include "data/base/text.h"
#include "storage/database.h"

struct Writer {
    Database *database;
    BatchWriter write;
    void *context;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    bool busy, closing;
    /* The rest is the thread's while it is busy. */
    Buffer batch;
    bool commit, in_transaction, failed;
    Error error;
};

static bool write_batch(Writer *writer) {
    Error *error = &writer->error;
    if (!writer->in_transaction) TRY(database_begin(writer->database, error));
    Cursor batch = {writer->batch.bytes, writer->batch.size, false};
    bool ok = writer->write(writer->context, writer->database, batch, error);
    writer->in_transaction = ok && !writer->commit;
    return writer->in_transaction || database_end(writer->database, ok, error);
}

static void *write_batches(void *context) {
    Writer *writer = context;
    uselocale(c_locale());
    pthread_mutex_lock(&writer->mutex);
    while (writer->busy || !writer->closing) {
        if (!writer->busy) {
            pthread_cond_wait(&writer->changed, &writer->mutex);
            continue;
        }
        pthread_mutex_unlock(&writer->mutex);
        writer->failed = !write_batch(writer);
        buffer_clear(&writer->batch);
        pthread_mutex_lock(&writer->mutex);
        writer->busy = false;
        pthread_cond_broadcast(&writer->changed);
    }
    pthread_mutex_unlock(&writer->mutex);
    if (writer->in_transaction) writer->failed = !database_end(writer->database, false, &writer->error);
    return NULL;
}

bool writer_create(Database *database, BatchWriter write, void *context, Writer **created, Error *error) {
    Writer *writer;
    TRY(ALLOCATE(writer, 1, error));
    *writer =
        (Writer){database, write, context, .mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    int code = pthread_create(&writer->thread, NULL, write_batches, writer);
    if (code != 0) {
        memory_free(writer);
        return FAIL(error, "cannot start a thread: %s", strerror(code));
    }
    *created = writer;
    return true;
}

static void announce(Writer *writer, bool *flag) {
    pthread_mutex_lock(&writer->mutex);
    *flag = true;
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->mutex);
}

void writer_destroy(Writer *writer) {
    if (!writer) return;
    announce(writer, &writer->closing);
    pthread_join(writer->thread, NULL);
    pthread_cond_destroy(&writer->changed);
    pthread_mutex_destroy(&writer->mutex);
    buffer_destroy(&writer->batch);
    memory_free(writer);
}

bool writer_wait(Writer *writer, Error *error) {
    pthread_mutex_lock(&writer->mutex);
    while (writer->busy) pthread_cond_wait(&writer->changed, &writer->mutex);
    pthread_mutex_unlock(&writer->mutex);
    if (writer->failed) *error = writer->error;
    return !writer->failed;
}

bool writer_submit(Writer *writer, Buffer *batch, bool commit, Error *error) {
    TRY(buffer_check(batch, error) && writer_wait(writer, error));
    Buffer emptied = writer->batch;
    writer->batch = *batch;
    writer->commit = commit;
    *batch = emptied;
    announce(writer, &writer->busy);
    return true;
}

bool writer_is_busy(Writer *writer) {
    pthread_mutex_lock(&writer->mutex);
    bool busy = writer->busy;
    pthread_mutex_unlock(&writer->mutex);
    return busy;
}
