#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "app/formats/json/results.h"
#include "app/formats/text/results.h"
#include "app/workflow/commands/task.h"
#include "app/workflow/markets/warnings.h"
#include "data/features/longer_bars.h"

enum { ROWS_A_PIECE = 4096 };

typedef struct {
    bool symbol, prices, spread, funding, universe;
    const Bars *extras_of; /* the market whose extra columns are given, or NULL */
    const FeatureSet *features;
    FeatureTables tables;
} BarColumns;

static void add_columns(Frame *frame, const BarColumns *columns) {
    frame_add_column(frame, "time");
    if (columns->symbol) frame_add_column(frame, "symbol");
    if (columns->prices) frame_add_columns(frame, "open|high|low|close|volume");
    if (columns->spread) frame_add_column(frame, "spread");
    if (columns->funding) frame_add_column(frame, "funding");
    if (columns->universe) frame_add_column(frame, "in_universe");
    for (uint32_t i = 0; columns->extras_of && i < columns->extras_of->extra_count; i++)
        frame_add_column(frame, columns->extras_of->extras[i].name);
    for (uint32_t i = 0; i < columns->features->count; i++)
        frame_add_column(frame, columns->features->features[i].name);
}

/* The nine digits that tell a float from every other. */
static double digits_of(float value) {
    char text[32];
    snprintf(text, sizeof text, "%.9g", (double)value);
    return strtod(text, NULL);
}

static void add_row(Frame *frame, const BarColumns *columns, const Bars *bars, const FeatureTable *table, size_t t) {
    const double *prices[] = {bars->open, bars->high, bars->low, bars->close, bars->volume};
    frame_put_time(frame, bars->time[t]);
    if (columns->symbol) frame_put_text(frame, bars->market);
    for (size_t i = 0; columns->prices && i < COUNT_OF(prices); i++) frame_put_number(frame, prices[i][t]);
    if (columns->spread) frame_put_number(frame, bars->spread ? bars->spread[t] : NAN);
    if (columns->funding) frame_put_number(frame, bars->funding ? bars->funding[t] : NAN);
    if (columns->universe) frame_put_number(frame, bars->in_universe && bars->in_universe[t]);
    for (uint32_t i = 0; columns->extras_of && i < columns->extras_of->extra_count; i++) {
        const ExtraColumn *extra =
            bars == columns->extras_of ? &bars->extras[i] : bars_find_extra(bars, columns->extras_of->extras[i].name);
        frame_put_number(frame, extra && !(extra->carried && extra->carried[t]) ? extra->values[t] : NAN);
    }
    for (size_t i = 0; i < columns->features->count; i++)
        frame_put_number(frame, table ? digits_of(table->values[i * table->bars.count + t]) : NAN);
}

static bool stream_piece(Task *task, Frame *frame, const BarColumns *columns, Error *error) {
    Buffer text = {0};
    if (task->streamed)
        frame_write_csv_rows(frame, &text);
    else
        frame_write_csv(frame, &text);
    bool ok = task_stream(task, &text, error);
    buffer_destroy(&text);
    frame_destroy(frame);
    add_columns(frame, columns);
    return ok;
}

static bool add_rows(Task *task, Frame *frame, const Reading *reading, const BarColumns *columns, Error *error) {
    add_columns(frame, columns);
    for (uint32_t m = 0; m < reading->market_count; m++)
        for (size_t t = 0; t < reading->markets[m].count; t++) {
            add_row(frame, columns, &reading->markets[m], m < columns->tables.count ? &columns->tables.tables[m] : NULL,
                    t);
            if (!task->wants_frames && frame_row_count(frame) >= ROWS_A_PIECE)
                TRY(stream_piece(task, frame, columns, error));
        }
    return task->wants_frames || stream_piece(task, frame, columns, error);
}

static bool give_bar_rows(Task *task, const Reading *reading, const FeatureSet *features, Error *error) {
    BarColumns columns = {
        .symbol = reading->market_count > 1 || task->wants_frames, .prices = task->settings.bars, .features = features};
    for (const Bars *bars = reading->markets; columns.prices && bars < reading->markets + reading->market_count;
         bars++) {
        columns.spread |= bars->spread != NULL;
        columns.funding |= bars->funding != NULL;
        columns.universe |= bars->in_universe != NULL;
        if (task->wants_frames && (!columns.extras_of || bars->extra_count > columns.extras_of->extra_count))
            columns.extras_of = bars;
    }
    FeatureRequest request = {features, reading->markets, reading->market_count,
                              longest_bar_size(reading->markets, NULL, reading->market_count), .with_deviation = false};
    PriceSource prices = task_prices(task);
    Buffer pairs = {0};
    Groups groups = {0};
    bool ok = read_groups(&task->messages, &prices, reading, &pairs, error) &&
              groups_of_markets(&groups, &pairs, reading->markets, reading->market_count, error);
    request.groups = groups.numbers;
    ok = ok && (features->count == 0 || feature_tables_create(&columns.tables, &request, error)) &&
         add_rows(task, task_add_frame(task, "bars"), reading, &columns, error);
    feature_tables_destroy(&columns.tables);
    groups_destroy(&groups);
    buffer_destroy(&pairs);
    return ok;
}

static bool inspect(Task *task, Reading *reading, Error *error) {
    const Settings *settings = &task->settings;
    FeatureSet features = {0};
    if (settings_given(settings, "features") && strcmp(settings->features, CHOSEN_FEATURES) != 0)
        TRY(feature_set_parse(settings->features, &features, error));
    if (*settings->add_features) TRY(feature_set_add(&features, settings->add_features, error));
    bool as_rows = settings->bars || features.count;
    if (as_rows && settings->json)
        return FAIL_USAGE(error, "`bars` and `features` print CSV, and do not go with `json`");
    PriceSource prices = task_prices(task);
    prices.options.allow_breaks = true;
    DataWarnings flaws = {0};
    TRY(read_prices(&task->messages, &prices, false, reading, error) &&
        (settings->trust_data || find_flaws(&flaws, reading->markets, reading->market_count, NULL, error)));
    warn_of_flaws(&task->messages, &flaws);
    if (feature_set_reads_longer(&features))
        TRY(feature_set_pace(&features, pace_of_markets(reading->markets, reading->market_count, INT64_MAX), error));
    const char *words = strstr(task->description, " inspect "); /* of a command line, all of which suit `train` too */
    const Model *const *portfolio = MODELS;
    while (*portfolio && !(*portfolio)->is_portfolio) portfolio++;
    if (words && !as_rows && !settings->json)
        say_hint(&task->messages,
                 *portfolio && reading->market_count > 1 ? "Next: `train` %s `model=%s`" : "Next: `train` %s",
                 words + strlen(" inspect "), *portfolio ? (*portfolio)->name : "");
    reading_put_members(&task->json, reading);
    page_reading(&task->page, reading, task->argument_count > 0, settings->each_market, task->messages.warnings.count);
    return !as_rows || give_bar_rows(task, reading, &features, error);
}

bool inspect_command(Task *task, Error *error) {
    Reading reading = {0};
    bool ok = inspect(task, &reading, error);
    reading_destroy(&reading);
    return ok;
}
