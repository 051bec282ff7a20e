#include "app/workflow/messages.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "app/workflow/settings/settings.h"
#include "data/base/clock.h"

void messages_destroy(Messages *messages) {
    memory_free(messages->warnings.entries);
    buffer_destroy(&messages->warnings.texts);
    buffer_destroy(&messages->hints);
}

static void respell_for(const void *context, const char *text, Buffer *respelled) {
    const Messages *messages = context;
    respell(text, messages->listener.spelling, messages->db, respelled);
}

Speller messages_speller(const Messages *messages) { return (Speller){respell_for, messages}; }

static void tell(const Messages *messages, EvotradeMessage kind, const char *text) {
    const EvotradeListener *listener = &messages->listener;
    Buffer respelled = {0};
    respell_for(messages, text, &respelled);
    if (listener->message) listener->message(listener->context, kind, respelled.failed ? text : respelled.bytes);
    buffer_destroy(&respelled);
}

/* Returns how many later warnings were folded into this one. */
static size_t fold_others(WarningList *list, size_t first) {
    const void *kind = list->entries[first].kind;
    size_t others = 0;
    for (size_t i = first + 1; kind && i < list->count; i++) others += list->entries[i].kind == kind;
    if (others < 2) return 0;
    for (size_t i = first + 1; i < list->count; i++) list->entries[i].folded |= list->entries[i].kind == kind;
    return others;
}

void tell_warnings(Messages *messages) {
    for (WarningList *list = &messages->warnings; list->told < list->count; list->told++) {
        if (list->entries[list->told].folded) continue;
        const char *text = warning_text(list, list->told);
        size_t others = messages->each_market ? 0 : fold_others(list, list->told);
        Buffer folded = {0};
        if (others) buffer_printf(&folded, "%s (and %zu more like it; `each-market` shows all)", text, others);
        tell(messages, EVOTRADE_WARNING, folded.size && !folded.failed ? folded.bytes : text);
        buffer_destroy(&folded);
    }
}

void tell_hints(Messages *messages) {
    const Buffer *hints = &messages->hints;
    for (size_t at = 0; !messages->quiet && at < hints->size; at += strlen(hints->bytes + at) + 1)
        tell(messages, EVOTRADE_HINT, hints->bytes + at);
}

void say_warning_of_kind(Messages *messages, const void *kind, const char *text) {
    WarningList *list = &messages->warnings;
    size_t offset = list->texts.size;
    buffer_append(&list->texts, text, strlen(text) + 1);
    if (!RESERVE(list->entries, list->capacity, list->count + 1, &(Error){0})) list->texts.failed = true;
    if (!list->texts.failed) list->entries[list->count++] = (ListedWarning){kind, offset, false};
}

PRINTF_LIKE(3, 0) static void say(Messages *messages, EvotradeMessage kind, const char *format, va_list arguments) {
    Buffer text = {0};
    buffer_vprintf(&text, format, arguments);
    if (text.failed) {
        messages->lost_one = true;
    } else if (kind == EVOTRADE_WARNING) {
        say_warning_of_kind(messages, format, text.bytes);
    } else if (kind == EVOTRADE_HINT) {
        buffer_append(&messages->hints, text.bytes, text.size + 1);
    } else {
        tell_warnings(messages);
        if (!messages->quiet) tell(messages, kind, text.bytes);
    }
    buffer_destroy(&text);
}

#define SAY(kind)                               \
    do {                                        \
        va_list arguments;                      \
        va_start(arguments, format);            \
        say(messages, kind, format, arguments); \
        va_end(arguments);                      \
    } while (0)

void say_warning(Messages *messages, const char *format, ...) { SAY(EVOTRADE_WARNING); }
void say_note(Messages *messages, const char *format, ...) { SAY(EVOTRADE_NOTE); }
void say_hint(Messages *messages, const char *format, ...) { SAY(EVOTRADE_HINT); }

void say_work_begins(Messages *messages) {
    say_progress(messages, (EvotradeProgress){"generation", 0, 0, NAN, NAN, NAN, NAN, 0, 0});
}

bool say_progress(Messages *messages, EvotradeProgress progress) {
    const EvotradeListener *listener = &messages->listener;
    tell_warnings(messages);
    if (messages->quiet) progress.total = 0;
    if (listener->progress && !listener->progress(listener->context, &progress)) messages->asked_to_stop = true;
    return !messages->asked_to_stop;
}

void end_stage_at(Messages *messages, Stage stage, double time) {
    messages->stage_seconds[stage] += time - messages->stage_started;
    messages->stage_started = time;
}

void end_stage(Messages *messages, Stage stage) { end_stage_at(messages, stage, clock_seconds()); }

/* The warning is about the file, so it stays out of the list that a run keeps. */
bool open_database(Messages *messages, OpenMode mode, Database **database, Error *error) {
    char text[3 * PATH_SIZE];
    TRY(database_open(messages->db, mode, database, error));
    if (!database_kept_copy(*database)) return true;
    snprintf(text, sizeof text,
             "%s was brought up to this version's format, which earlier versions cannot open; the file as it was is "
             "kept as %s",
             messages->db, database_kept_copy(*database));
    tell(messages, EVOTRADE_WARNING, text);
    return true;
}
