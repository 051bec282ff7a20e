#include "app/formats/json/strategy_json.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "app/formats/json/genome_json.h"
#include "app/formats/json/strategy_parts.h"
#include "data/base/memory.h"
#include "data/features/program.h"
#include "data/times.h"

#define FORMAT_NAME "evotrade-strategy"
enum { NEWEST_VERSION = 2 };

/* Some three thousand years, so that sums of times cannot overflow. */
#define LONGEST_BAR INT64_C(100000000000000000)

/* The first release passes over keys that it does not know, and its features are all formulas of the bars. */
static bool find_version(const Strategy *strategy, int *version) {
    const BarSettings *reading = &strategy->reading;
    FeatureProgram program;
    bool ok = feature_program_create(&program, &strategy->features, false, &(Error){0});
    bool is_new = strategy->model != MODEL_CHAMPION || has_session(&strategy->terms.session) ||
                  strategy->terms.by_symbol.count > 0 || strategy->input_count > 0 || *reading->resample ||
                  *reading->spread || *reading->funding;
    for (uint32_t i = 0; ok && i < program.count; i++) is_new = is_new || program.steps[i].kind != STEP_OF_BARS;
    feature_program_destroy(&program);
    *version = is_new ? NEWEST_VERSION : 1;
    return ok;
}

static void put_symbols(Json *json, const char *key, const Strategy *strategy, uint32_t first, uint32_t count) {
    json_begin_array(json, key);
    for (uint32_t i = first; i < first + count; i++) json_put_text(json, NULL, strategy->symbols[i]);
    json_end_array(json);
}

/* Leaves the object open. */
static void begin_origin(Json *json, const Strategy *strategy) {
    int version;
    json->failed = !find_version(strategy, &version);
    json_begin_object(json, NULL);
    json_put_text(json, "format", FORMAT_NAME);
    json_put_integer(json, "version", version);
    json_put_text(json, "model", MODEL_NAMES[strategy->model]);
    json_put_integer(json, "bar_microseconds", strategy->bar_size);
    json_put_integer(json, "period_microseconds", MAX(strategy->period, 1));
    json_put_time(json, "seen_from", strategy->seen_from);
    json_put_time(json, "seen_until", strategy->seen_until);
    put_symbols(json, "symbols", strategy, 0, strategy->symbol_count);
    put_symbols(json, "inputs", strategy, strategy->symbol_count, strategy->input_count);
    json_put_integer(json, "window", strategy->window);
    json_begin_array(json, "features");
    for (uint32_t i = 0; i < strategy->features.count; i++) {
        json_begin_object(json, NULL);
        json_put_text(json, "name", strategy->features.features[i].name);
        json_put_number(json, "centre", strategy->scaling.centre[i]);
        json_put_number(json, "spread", strategy->scaling.spread[i]);
        json_end_object(json);
    }
    json_end_array(json);
    terms_put_members(json, strategy);
}

static void begin_whole(Json *json, const Strategy *strategy) {
    begin_origin(json, strategy);
    if (strategy->genome.node_count > 0) json_put_value(json, "genome", genome_to_json(&strategy->genome, strategy));
    if (strategy->committee.count > 0) committee_put_json(json, "committee", strategy);
}

static bool write_and_destroy(Json *json, JsonLayout layout, Buffer *text, Error *error) {
    json_write(json, layout, text);
    json_destroy(json);
    return buffer_check(text, error);
}

bool strategy_append_origin(Buffer *text, const Strategy *strategy, Error *error) {
    Json json = {0};
    begin_origin(&json, strategy);
    return write_and_destroy(&json, LAYOUT_COMPACT, text, error);
}

bool strategy_append_champion(Buffer *text, const Strategy *strategy, Error *error) {
    if (strategy->model == MODEL_CHAMPION) {
        GenomeNames names;
        genome_names_init(&names, strategy);
        genome_append_json(text, &strategy->genome, &names);
        return buffer_check(text, error);
    }
    Json json = {0};
    committee_put_json(&json, NULL, strategy);
    return write_and_destroy(&json, LAYOUT_COMPACT, text, error);
}

json_t *strategy_to_json(const Strategy *strategy) {
    Json json = {0};
    begin_whole(&json, strategy);
    if (json.failed) json_destroy(&json);
    return json.root;
}

static bool check_size(const char *text, Error *error) {
    size_t size = 0, values = 0, groups = 0;
    for (bool quoted = false; text[size]; size++) {
        char c = text[size];
        if (quoted && c == '\\' && text[size + 1]) size++;
        if (c == '"') quoted = !quoted;
        groups += !quoted && (c == '{' || c == '[');
        values += !quoted && c == ',';
    }
    return (size <= STRATEGY_MOST_BYTES && values + groups <= STRATEGY_MOST_VALUES && groups <= STRATEGY_MOST_GROUPS) ||
           FAIL(error, "it is too large: a strategy file has at most %d MiB, %d values, and %d objects and lists",
                STRATEGY_MOST_BYTES >> 20, STRATEGY_MOST_VALUES, STRATEGY_MOST_GROUPS);
}

void run_strategy_put_verdict(Json *json, const RunStrategy *run) {
    json_put_text(json, "verdict", *run->verdict ? run->verdict : NULL);
    json_begin_array(json, "caveats");
    for (uint32_t i = 0; i < run->caveat_count; i++) json_put_text(json, NULL, run->caveats[i]);
    json_end_array(json);
}

bool strategy_file_append(Buffer *text, const RunStrategy *run, Error *error) {
    Json json = {0};
    size_t start = text->size;
    begin_whole(&json, &run->strategy);
    json_put_number(&json, "run_id", run->run_id ? (double)run->run_id : (double)NAN);
    json_put_text(&json, "run_name", *run->run_name ? run->run_name : NULL);
    run_strategy_put_verdict(&json, run);
    TRY(write_and_destroy(&json, LAYOUT_INDENTED, text, error));
    buffer_append_text(text, "\n");
    TRY(buffer_check(text, error));
    if (check_size(text->bytes + start, error)) return true;
    error_add_context(error, "the strategy could not be read back");
    return false;
}

static bool read_features(json_t *list, Strategy *strategy, Error *error) {
    size_t count = json_array_size(list);
    if (count == 0 || count > MAX_FEATURES) return FAIL(error, "there must be 1 to %d features", MAX_FEATURES);
    for (size_t i = 0; i < count; i++) {
        const char *name;
        FeatureSet one;
        TRY(unpack_json(json_array_get(list, i), error, "{s:s s:F s:F}", "name", &name, "centre",
                        &strategy->scaling.centre[i], "spread", &strategy->scaling.spread[i]));
        TRY(feature_set_parse(name, &one, error));
        if (one.count != 1 || strategy->scaling.spread[i] < 0) return FAIL(error, "the feature %s is malformed", name);
        strategy->features.features[strategy->features.count++] = one.features[0];
    }
    return true;
}

static bool read_symbols(json_t *document, Strategy *strategy, Error *error) {
    json_t *traded = json_object_get(document, "symbols"), *inputs = json_object_get(document, "inputs");
    size_t count = json_array_size(traded), all = count + json_array_size(inputs);
    if (all == 0) return true;
    if (count == 0) return FAIL(error, "it has inputs, but no symbols to trade");
    TRY(ALLOCATE(strategy->symbols, all, error));
    strategy->symbol_count = (uint32_t)count;
    strategy->input_count = (uint32_t)(all - count);
    for (size_t i = 0; i < all; i++) {
        const char *symbol =
            json_string_value(i < count ? json_array_get(traded, i) : json_array_get(inputs, i - count));
        if (!symbol) return FAIL(error, "a symbol is not a text");
        TRY(strategy->symbols[i] = memory_copy_text(symbol, error));
    }
    return true;
}

static bool read_origin(json_t *document, Strategy *strategy, Error *error) {
    const char *format, *seen_from, *seen_until;
    json_int_t version, bar_size, period = 0, window;
    json_t *features;
    int model = MODEL_CHAMPION;
    TRY(unpack_json(document, error, "{s:s s:I}", "format", &format, "version", &version));
    if (strcmp(format, FORMAT_NAME) != 0) return FAIL(error, "its format is not " FORMAT_NAME);
    if (version < 1 || version > NEWEST_VERSION)
        return FAIL(error, "it has version %lld, which needs a newer evotrade", version);
    TRY(unpack_json(document, error, "{s:I s?I s:s s:s s:I s:o}", "bar_microseconds", &bar_size, "period_microseconds",
                    &period, "seen_from", &seen_from, "seen_until", &seen_until, "window", &window, "features",
                    &features) &&
        choice_from_json(json_object_get(document, "model"), "model", MODEL_NAMES, MODEL_COUNT, &model, error));
    if (window < 1 || window > MAX_WINDOW || bar_size < 1 || period < 0 || MAX(bar_size, period) > LONGEST_BAR)
        return FAIL(error, "its window or bar size is out of range");
    if (!time_parse(seen_from, &strategy->seen_from) || !time_parse(seen_until, &strategy->seen_until))
        return FAIL(error, "seen_from or seen_until is not a time");
    strategy->model = (Model)model;
    strategy->window = (uint32_t)window;
    strategy->bar_size = bar_size;
    strategy->period = period ? period : bar_size;
    return read_features(features, strategy, error) && read_symbols(document, strategy, error) &&
           terms_from_json(document, strategy, error);
}

static bool read_champion(json_t *object, Strategy *strategy, Error *error) {
    return strategy->model == MODEL_COMMITTEE ? committee_from_json(object, strategy, error)
                                              : genome_from_json(object, strategy, &strategy->genome, error);
}

/* A bad feature in a file is no fault of the command line. */
static bool end_reading(json_t *document, bool ok, Error *error) {
    json_decref(document);
    if (ok) return true;
    error->kind = ERROR_FAILED;
    error_add_context(error, "cannot read the strategy");
    return false;
}

bool strategy_parse_origin(const char *text, Strategy *strategy, Error *error) {
    json_t *document;
    *strategy = (Strategy){0};
    bool ok = parse_json(text, &document, error) && read_origin(document, strategy, error);
    return end_reading(document, ok, error);
}

bool strategy_parse_champion(const char *text, Strategy *strategy, Error *error) {
    json_t *document;
    bool ok = parse_json(text, &document, error) && read_champion(document, strategy, error);
    return end_reading(document, ok, error);
}

static void read_run(json_t *document, RunStrategy *run) {
    const char *name = json_string_value(json_object_get(document, "run_name"));
    const char *verdict = json_string_value(json_object_get(document, "verdict"));
    run->run_id = MAX(json_integer_value(json_object_get(document, "run_id")), 0);
    snprintf(run->run_name, sizeof run->run_name, "%s", name ? name : "");
    if (verdict && !verdict[strspn(verdict, "abcdefghijklmnopqrstuvwxyz-")])
        snprintf(run->verdict, sizeof run->verdict, "%s", verdict);
    for (size_t i = 0; i < COUNT_OF(run->caveats); i++) {
        const char *caveat = json_string_value(json_array_get(json_object_get(document, "caveats"), i));
        if (caveat) snprintf(run->caveats[run->caveat_count++], sizeof *run->caveats, "%s", caveat);
    }
}

bool strategy_file_parse(const char *text, RunStrategy *run, Error *error) {
    json_t *document = NULL, *champion;
    Strategy *strategy = &run->strategy;
    *run = (RunStrategy){0};
    bool ok =
        check_size(text, error) && parse_json(text, &document, error) && read_origin(document, strategy, error) &&
        unpack_json(document, error, "{s:o}", strategy->model == MODEL_COMMITTEE ? "committee" : "genome", &champion) &&
        read_champion(champion, strategy, error);
    if (ok) read_run(document, run);
    return end_reading(document, ok, error);
}

/* Stops just past the limit, which check_size then reports. */
static bool read_whole(FILE *file, Buffer *text, Error *error) {
    char chunk[1 << 14];
    do buffer_append(text, chunk, fread(chunk, 1, sizeof chunk, file));
    while (!feof(file) && !ferror(file) && !text->failed && text->size <= STRATEGY_MOST_BYTES);
    if (ferror(file)) return FAIL(error, "%s", strerror(errno));
    TRY(buffer_check(text, error));
    return (text->size > 0 && strlen(text->bytes) == text->size &&
            text->bytes[strspn(text->bytes, " \t\r\n")] == '{') ||
           FAIL(error, "this is not a strategy, as `export format=json` writes it");
}

bool strategy_file_read(const char *path, RunStrategy *run, Error *error) {
    Buffer text = {0};
    *run = (RunStrategy){0};
    FILE *file = fopen(path, "rb");
    if (!file) return FAIL(error, "cannot open %s: %s", path, strerror(errno));
    bool ok = read_whole(file, &text, error) && strategy_file_parse(text.bytes, run, error);
    if (!ok) error_add_context(error, "%s", path);
    fclose(file);
    buffer_destroy(&text);
    return ok;
}

RunLabel run_strategy_label(const RunStrategy *run) {
    RunLabel label = {"strategy"};
    if (run->run_id) snprintf(label.text, sizeof label.text, "run %" PRId64, run->run_id);
    return label;
}
