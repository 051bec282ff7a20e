#include "app/core/strategy/strategy.h"

#include <inttypes.h>
#include <string.h>

#include "app/formats/json/genome_json.h"
#include "app/workflow/settings/stored.h"
#include "data/times.h"

#define FORMAT_NAME "evotrade-strategy"
enum { FORMAT_VERSION = 1 };

void strategy_destroy(Strategy *strategy) { genome_destroy(&strategy->genome); }

uint32_t strategy_first_bar(const Strategy *strategy) {
    return feature_set_warm_up(&strategy->features) + strategy->window - 1;
}

void strategy_put_members(Json *json, const Strategy *strategy) {
    char time[TIME_TEXT_SIZE];
    json_put_text(json, "format", FORMAT_NAME);
    json_put_integer(json, "version", FORMAT_VERSION);
    json_put_integer(json, "bar_microseconds", strategy->bar_size);
    json_put_text(json, "seen_from", time_format(strategy->seen_from, time));
    json_put_text(json, "seen_until", time_format(strategy->seen_until, time));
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
    settings_put_json(json, "rules", &(Settings){.rules = strategy->rules}, TRADING_SECTION);
    if (strategy->genome.node_count > 0) genome_put_json(json, "genome", &strategy->genome, &strategy->features);
}

void strategy_put_json(Json *json, const char *key, const Strategy *strategy) {
    json_begin_object(json, key);
    strategy_put_members(json, strategy);
    json_end_object(json);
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

static bool read_rules(json_t *object, Rules *rules, Error *error) {
    Settings settings;
    settings_set_defaults(&settings);
    TRY(settings_read_json(object, TRADING_SECTION, &settings, error));
    *rules = settings.rules;
    return true;
}

static bool read_all_but_genome(json_t *document, Strategy *strategy, Error *error) {
    const char *format, *seen_from, *seen_until;
    json_int_t version, bar_size, window;
    json_t *features, *rules;
    TRY(unpack_json(document, error, "{s:s s:I}", "format", &format, "version", &version));
    if (strcmp(format, FORMAT_NAME) != 0) return FAIL(error, "its format is not " FORMAT_NAME);
    if (version != FORMAT_VERSION) return FAIL(error, "it has version %lld, which needs a newer evotrade", version);
    TRY(unpack_json(document, error, "{s:I s:s s:s s:I s:o s:o}", "bar_microseconds", &bar_size, "seen_from",
                    &seen_from, "seen_until", &seen_until, "window", &window, "features", &features, "rules", &rules));
    if (window < 1 || window > MAX_WINDOW || bar_size < 1) return FAIL(error, "its window or bar size is out of range");
    if (!time_parse(seen_from, &strategy->seen_from) || !time_parse(seen_until, &strategy->seen_until))
        return FAIL(error, "seen_from or seen_until is not a time");
    strategy->window = (uint32_t)window;
    strategy->bar_size = bar_size;
    return read_features(features, strategy, error) && read_rules(rules, &strategy->rules, error);
}

static bool read_genome(json_t *genome, Strategy *strategy, Error *error) {
    Shape shape = {strategy->features.count, strategy->window, output_count_for(strategy->rules.positions)};
    return genome_read_json(genome, &strategy->features, shape, &strategy->genome, error);
}

static bool end_reading(json_t *document, bool ok, Error *error) {
    json_decref(document);
    return ok || FAIL(error, "cannot read the strategy: %s", error->message);
}

bool strategy_parse(const char *text, Strategy *strategy, Error *error) {
    json_t *document, *genome;
    *strategy = (Strategy){0};
    bool ok = parse_json(text, &document, error) && read_all_but_genome(document, strategy, error) &&
              unpack_json(document, error, "{s:o}", "genome", &genome) && read_genome(genome, strategy, error);
    return end_reading(document, ok, error);
}

bool strategy_of_origin(const RunOrigin *origin, Strategy *strategy, Error *error) {
    json_t *document;
    *strategy = (Strategy){0};
    bool ok = parse_json(origin->strategy, &document, error) && read_all_but_genome(document, strategy, error);
    return end_reading(document, ok, error);
}

bool strategy_of_run(const StoredRun *run, Strategy *strategy, Error *error) {
    json_t *genome;
    TRY(strategy_of_origin(&run->origin, strategy, error));
    if (!run->champion.id) return FAIL(error, "run %" PRId64 " has no champion yet", run->id);
    bool ok = parse_json(run->champion.genome, &genome, error) && read_genome(genome, strategy, error);
    return end_reading(genome, ok, error);
}
