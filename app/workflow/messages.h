/* How a command talks to its caller while it works. All of it is for the thread that runs the command.
 *
 * Text names a setting in backticks, as `time-zone` or `split=80/0/20`, and a command likewise, as `resume run=3`.
 * On its way out it is respelled as the caller writes them: --time-zone, or evotrade resume --run 3. */
#pragma once

#include "app/formats/results.h"
#include "app/include/evotrade.h"
#include "storage/database.h"

/* The parts of a training's time. The search includes storing its generations, which goes on meanwhile. */
typedef enum {
    STAGE_READ,
    STAGE_FEATURES,
    STAGE_START,
    STAGE_SEARCH,
    STAGE_TARGETS,
    STAGE_REPLAY,
    STAGE_VERDICT,
    STAGE_STORE,
    STAGE_COUNT
} Stage;

typedef struct {
    const void *kind; /* an address that warnings of one kind share, or NULL */
    size_t offset;    /* in `texts` */
    bool folded;      /* into an earlier one */
} ListedWarning;

/* In the order that they arose. A failure sticks to `texts`. */
typedef struct {
    size_t count, capacity;
    size_t told; /* those before this have been passed on */
    ListedWarning *entries;
    Buffer texts;
} WarningList;

static inline const char *warning_text(const WarningList *list, size_t index) {
    return list->texts.bytes + list->entries[index].offset;
}

typedef struct {
    EvotradeListener listener;
    const char *db; /* which a command that it spells may have to name */
    bool quiet, each_market;

    bool interrupted; /* a command sets this where it stopped because it was asked to, with its work saved */
    bool asked_to_stop, lost_one;
    WarningList warnings;
    Buffer hints;
    double stage_seconds[STAGE_COUNT], stage_started;
    SearchWork search_work; /* of the search that ended last */
} Messages;

void messages_destroy(Messages *messages);
Speller messages_speller(const Messages *messages);

/* Warnings of one format are folded into one when there are three or more. */
void say_warning(Messages *messages, const char *format, ...) PRINTF_LIKE(2, 3);
/* Likewise, for text that is written already. `kind` is any address that warnings of one kind share, or NULL. */
void say_warning_of_kind(Messages *messages, const void *kind, const char *text);
void say_note(Messages *messages, const char *format, ...) PRINTF_LIKE(2, 3);
/* What to do next, such as "Next: `report run=3`". A value that is the user's text goes through append_for_shell. */
void say_hint(Messages *messages, const char *format, ...) PRINTF_LIKE(2, 3);

/* Warnings wait, so that they can be folded, until something else is said. Hints wait for the end. */
void tell_warnings(Messages *messages);
void tell_hints(Messages *messages);

/* Comes just before the first write to the database. From then on, the caller stops the work through say_progress. */
void say_work_begins(Messages *messages);
/* Returns false if the caller wants the work saved and stopped. Call it often: the caller thins what it shows. */
bool say_progress(Messages *messages, EvotradeProgress progress);
/* Counts the time since the last stage ended. */
void end_stage(Messages *messages, Stage stage);
void end_stage_at(Messages *messages, Stage stage, double time);

/* Opens the database that `db` names, and tells the caller if that migrated the file. */
MUST_CHECK bool open_database(Messages *messages, OpenMode mode, Database **database, Error *error);
