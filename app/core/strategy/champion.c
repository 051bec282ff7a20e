#include "app/core/strategy/champion.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "app/workflow/settings/json_reader.h"
#include "data/base/memory.h"

/* Ten times the largest genome. */
enum { LARGEST_FILE = 1 << 24 };

bool champion_of_run(const StoredRun *run, RunStrategy *champion, Error *error) {
    champion->run_id = run->id;
    snprintf(champion->run_name, sizeof champion->run_name, "%s", run->origin.name);
    return strategy_of_run(run, &champion->strategy, error);
}

bool champion_parse(const char *text, RunStrategy *champion, Error *error) {
    json_t *document;
    TRY(strategy_parse(text, &champion->strategy, error));
    bool ok = parse_json(text, &document, error);
    const char *name = json_string_value(json_object_get(document, "run_name"));
    champion->run_id = MAX(json_integer_value(json_object_get(document, "run_id")), 0);
    snprintf(champion->run_name, sizeof champion->run_name, "%s", name ? name : "");
    json_decref(document);
    return ok;
}

static bool read_text(FILE *file, Buffer *text, Error *error) {
    char chunk[1 << 14];
    do buffer_append(text, chunk, fread(chunk, 1, sizeof chunk, file));
    while (!feof(file) && !ferror(file) && !text->failed && text->size <= LARGEST_FILE);
    if (ferror(file)) return FAIL(error, "%s", strerror(errno));
    TRY(buffer_check(text, error));
    return (text->size > 0 && text->size <= LARGEST_FILE && strlen(text->bytes) == text->size &&
            text->bytes[strspn(text->bytes, " \t\r\n")] == '{') ||
           FAIL(error, "this is not a strategy, as evotrade export --format json writes it");
}

bool champion_read(const char *path, RunStrategy *champion, Error *error) {
    Buffer text = {0};
    *champion = (RunStrategy){0};
    FILE *file = fopen(path, "rb");
    if (!file) return FAIL(error, "cannot open %s: %s", path, strerror(errno));
    bool ok = read_text(file, &text, error) && champion_parse(text.bytes, champion, error);
    if (!ok) error_add_context(error, "%s", path);
    fclose(file);
    buffer_destroy(&text);
    return ok;
}

void champion_put_run_id(Json *json, const RunStrategy *champion) {
    if (champion->run_id)
        json_put_integer(json, "run_id", champion->run_id);
    else
        json_put_null(json, "run_id");
}

void champion_put_json(Json *json, const RunStrategy *champion) {
    json_begin_object(json, NULL);
    strategy_put_members(json, &champion->strategy);
    champion_put_run_id(json, champion);
    json_put_text(json, "run_name", *champion->run_name ? champion->run_name : NULL);
    json_end_object(json);
}

ShortText champion_label(const RunStrategy *champion) {
    ShortText label = {"strategy"};
    if (champion->run_id) snprintf(label.text, sizeof label.text, "run %" PRId64, champion->run_id);
    return label;
}
