#include "data/base/background.h"

#include "data/base/text.h"

static void *run_task(void *context) {
    Background *background = context;
    locale_t own = uselocale(c_locale());
    background->has_failed = !background->task(background->context, &background->error);
    uselocale(own);
    background->is_busy = false;
    return NULL;
}

void background_start(Background *background, BackgroundTask task, void *context) {
    *background = (Background){task, context, .is_busy = true};
    background->has_thread = pthread_create(&background->thread, NULL, run_task, background) == 0;
    if (!background->has_thread) run_task(background);
}

bool background_wait(Background *background, Error *error) {
    if (background->has_thread) pthread_join(background->thread, NULL);
    background->has_thread = false;
    if (background->has_failed) *error = background->error;
    return !background->has_failed;
}
