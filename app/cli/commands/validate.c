#include <inttypes.h>

#include "app/cli/commands/results.h"
#include "app/cli/commands/signals.h"
#include "app/cli/commands/validations.h"
#include "app/cli/output/console.h"
#include "app/workflow/training/limits.h"
#include "app/workflow/validation/permutations.h"
#include "app/workflow/validation/walk.h"
#include "data/base/clock.h"
#include "data/base/memory.h"

typedef struct {
    const char *unit;
    double first_at, first_done, shown_at; /* the times are zero at first */
} Meter;

static bool show_headway(void *context, double done, uint32_t total) {
    static const double SECONDS_BETWEEN_LINES = 0.1;
    Meter *meter = context;
    double now = clock_seconds();
    if (meter->first_at == 0) *meter = (Meter){meter->unit, now, done, now};
    if (now - meter->shown_at >= SECONDS_BETWEEN_LINES && done > meter->first_done) {
        meter->shown_at = now;
        double left = (total - done) * (now - meter->first_at) / (done - meter->first_done);
        print_progress("%s %.1f/%u  %s left", meter->unit, done, total, format_duration(left).text);
    }
    return !signals_received();
}

static bool read_request(const Settings *settings, FoldRequest *request, Error *error) {
    *request = (FoldRequest){.count = settings->walk_forward, .anchored = settings->anchored};
    TRY(span_parse(settings->train_span, "--train-span", &request->training, error) &&
        span_parse(settings->step, "--step", &request->step, error));
    bool has_folds = request->count || span_is_set(request->step);
    bool walks = has_folds || request->anchored || span_is_set(request->training);
    if (walks == (settings->permutations > 0))
        return FAIL_USAGE(error, "validate needs either --permutations N or --walk-forward N%s",
                          walks ? "; run one after the other" : ", as in: evotrade validate --permutations 200");
    return has_folds || !walks || FAIL_USAGE(error, "a walk forward needs --walk-forward N, or a --step such as 1mo");
}

static bool permute(const ValidatedRun *validated, uint32_t count, bool *finished, Error *error) {
    print_note("Repeating the search of run %" PRId64 " on %s shuffled histories", validated->stored.id,
               format_count(count).text);
    TRY(permutations_run(validated, count, (Observer){show_headway, &(Meter){.unit = "permutation"}}, finished, error));
    return !*finished || permutations_judge(validated, count, error);
}

static void describe_walk(const Walk *walk, const char *db) {
    static const double LARGE = 1e9;
    double bytes = walk_stored_bytes(walk), room = free_disk_space(db);
    print_note("Repeating the search of run %" PRId64 " in %u folds, which take an estimated %s in %s",
               walk->validated->stored.id, walk->plan.count, format_size(bytes).text, db);
    if (bytes > MIN(LARGE, room))
        print_warning("the folds may store %s, and the disk has %s free; fewer folds store less",
                      format_size(bytes).text, format_size(room).text);
}

static bool walk_forward(const ValidatedRun *validated, FoldRequest request, const Invocation *invocation,
                         bool *finished, Error *error) {
    Walk walk;
    Buffer command = {0};
    append_command_line(&command, invocation->words);
    bool ok = walk_open(&walk, validated, request, error) && buffer_check(&command, error);
    if (ok) describe_walk(&walk, invocation->settings.db);
    ok = ok && walk_evolve(&walk, command.bytes, (Observer){show_headway, &(Meter){.unit = "fold"}}, finished, error) &&
         (!*finished || walk_judge(&walk, error));
    walk_destroy(&walk);
    buffer_destroy(&command);
    return ok;
}

static bool print_as_json(int64_t run_id, const Conclusions *conclusions, bool permuted, Error *error) {
    Json json = JSON_INDENTED;
    json_begin_object(&json, NULL);
    json_put_integer(&json, "run_id", run_id);
    if (permuted)
        permutations_put_members(&json, &conclusions->permutations);
    else
        walk_put_members(&json, &conclusions->walk);
    json_end_object(&json);
    return json_print(&json, error);
}

static bool print_outcome(const ValidatedRun *validated, const Settings *settings, Error *error) {
    Conclusions conclusions;
    const StoredWalk *walk = &conclusions.walk;
    bool permuted = settings->permutations > 0;
    bool ok = conclusions_load(validated->database, validated->stored.id, &conclusions, error) &&
              (settings->json ? print_as_json(validated->stored.id, &conclusions, permuted, error)
               : permuted     ? print_permutations(&conclusions.permutations, error)
                              : print_walk(walk, error));
    if (ok && permuted) print_note("Next: %s", hint_for("report", validated->stored.id, settings).text);
    if (ok && !permuted && walk->fold_count > 0)
        print_note("Next, for the last fold's champion: %s",
                   hint_for("export", walk->folds[walk->fold_count - 1].run_id, settings).text);
    conclusions_destroy(&conclusions);
    return ok;
}

static bool validate(const ValidatedRun *validated, const Invocation *invocation, FoldRequest request, Error *error) {
    const Settings *settings = &invocation->settings;
    double started = clock_seconds();
    bool finished;
    signals_catch();
    bool ok = settings->permutations ? permute(validated, settings->permutations, &finished, error)
                                     : walk_forward(validated, request, invocation, &finished, error);
    if (!ok && error->kind == ERROR_FAILED)
        return FAIL(error, "%s. What was done is saved, and the same command goes on with it", error->message);
    TRY(ok);
    if (!finished) {
        print_warning("the validation was interrupted, and is saved; the same command goes on with it");
        return true;
    }
    print_note("Validated in %s", format_duration(clock_seconds() - started).text);
    return print_outcome(validated, settings, error);
}

bool command_validate(const Invocation *invocation, Error *error) {
    FoldRequest request;
    Database *database;
    ValidatedRun validated;
    TRY(read_request(&invocation->settings, &request, error));
    TRY(database_open(invocation->settings.db, OPEN_WRITE, &database, error));
    bool ok = validated_run_load(&validated, database, &invocation->settings, error) &&
              validate(&validated, invocation, request, error);
    validated_run_destroy(&validated);
    database_close(database);
    return ok;
}
