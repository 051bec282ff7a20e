#include <math.h>
#include <string.h>
#include <time.h>

#include "app/cli/commands/champion.h"
#include "app/cli/commands/markets.h"
#include "app/cli/output/console.h"
#include "app/cli/output/table.h"
#include "app/core/strategy/prediction.h"
#include "data/base/memory.h"
#include "data/times.h"

typedef struct {
    RunStrategy champion;
    Reading reading;
    Prediction *predictions; /* [reading.market_count] */
} Predict;

/* Leaves `value` alone where the flag was not given. */
static bool read_time(const char *flag, const char *text, int64_t *value, Error *error) {
    if (!*text || time_parse(text, value)) return true;
    return FAIL_USAGE(error, "--%s: \"%s\" is not a time such as 2024-01-31 or 2024-01-31T14:30:00Z", flag, text);
}

static void warn_of_doubts(const Bars *bars, const Prediction *prediction) {
    if (prediction->follower.ruined)
        print_warning("%s: the account was ruined earlier in this file, and stays flat; start afresh with --since",
                      bars->market);
    if (!prediction->stance.settled)
        print_warning("%s is too short to settle the %s, so a longer history may give another position; add earlier "
                      "bars, or start flat with --since",
                      bars->market,
                      prediction->follower.target_is_known ? "stops: the target may have been set before its first bar"
                                                           : "target: every decision in it is hold");
}

static void put_market(Json *json, const Bars *bars, const Prediction *prediction) {
    char time[TIME_TEXT_SIZE];
    json_put_text(json, "market", bars->market);
    json_put_text(json, "time", time_format(bars->time[bars->count - 1], time));
    json_put_number(json, "close", bars->close[bars->count - 1]);
    json_put_text(json, "decision", DECISION_NAMES[prediction->decision]);
    json_put_number(json, "target", prediction->follower.target);
    json_put_number(json, "position", prediction->stance.position);
    json_put_number(json, "entry_price", prediction->stance.entry_price);
    json_put_number(json, "stop_price", prediction->stance.stop_price);
    json_put_number(json, "take_profit_price", prediction->stance.take_profit_price);
    json_put_bool(json, "settled", prediction->stance.settled);
    json_put_bool(json, "ruined", prediction->follower.ruined);
}

static bool print_as_json(const Predict *predict, Error *error) {
    const Reading *reading = &predict->reading;
    const Rules *rules = &predict->champion.strategy.rules;
    Json json = JSON_INDENTED;
    json_begin_object(&json, NULL);
    champion_put_run_id(&json, &predict->champion);
    if (reading->market_count == 1) put_market(&json, reading->markets, predict->predictions);
    json_put_number(&json, "stop_loss", rules->stop_loss > 0 ? rules->stop_loss : NAN);
    json_put_number(&json, "take_profit", rules->take_profit > 0 ? rules->take_profit : NAN);
    json_begin_array(&json, "markets");
    for (uint32_t m = 0; m < reading->market_count; m++) {
        json_begin_object(&json, NULL);
        champion_put_run_id(&json, &predict->champion);
        put_market(&json, &reading->markets[m], &predict->predictions[m]);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    return json_print(&json, error);
}

/* A position that the next open enters has no price yet. */
static void add_level(Table *table, double price, double position, double fraction) {
    if (!isnan(price))
        table_addf(table, "%.8g", price);
    else if (position != 0 && fraction != 0)
        table_addf(table, "fill %+g%%", 100 * position * fraction);
    else
        table_add(table, "-");
}

static bool print_as_text(const Predict *predict, Error *error) {
    const Rules *rules = &predict->champion.strategy.rules;
    Table table = {.alignment = "lllrrrr"};
    table_add_each(&table, "market|bar|decision|target|position|stop|take profit");
    for (uint32_t m = 0; m < predict->reading.market_count; m++) {
        const Bars *bars = &predict->reading.markets[m];
        const Prediction *prediction = &predict->predictions[m];
        char time[TIME_TEXT_SIZE];
        table_add(&table, bars->market);
        table_add(&table, time_format(bars->time[bars->count - 1], time));
        table_add(&table, DECISION_NAMES[prediction->decision]);
        table_addf(&table, "%g", prediction->follower.target);
        table_addf(&table, "%g", prediction->stance.position);
        add_level(&table, prediction->stance.stop_price, prediction->stance.position, -rules->stop_loss);
        add_level(&table, prediction->stance.take_profit_price, prediction->stance.position, rules->take_profit);
    }
    print_styled(STYLE_BOLD, "%s: the position is what to hold from the next open",
                 champion_label(&predict->champion).text);
    return table_print(&table, error);
}

static void drop_open_bars(Bars *bars, int64_t as_of, int64_t usual_size) {
    uint32_t closed = bars_closed_at(bars, as_of, usual_size);
    char time[TIME_TEXT_SIZE];
    if (closed < bars->count)
        print_note("%s: dropped the bars from %s on, which had not closed", bars->market,
                   time_format(bars->time[closed], time));
    bars->count = closed;
}

static bool run_predict(Predict *predict, const Invocation *invocation, Error *error) {
    const Settings *settings = &invocation->settings;
    const Strategy *strategy = &predict->champion.strategy;
    int64_t since = FROM_THE_START, as_of = (int64_t)time(NULL) * MICROSECONDS_A_SECOND;
    TRY(read_time("since", settings->since, &since, error));
    if (strcmp(settings->as_of, "now") != 0) TRY(read_time("as-of", settings->as_of, &as_of, error));
    TRY(load_champion(settings, ONLY_RUN, &predict->champion, error));
    TRY(read_arguments(invocation, &predict->reading, error));
    TRY(ALLOCATE(predict->predictions, predict->reading.market_count, error));
    for (uint32_t m = 0; m < predict->reading.market_count; m++) {
        Bars *bars = &predict->reading.markets[m];
        if (bars->count > 1) check_bar_size(bars, strategy->bar_size, "the champion's");
        if (*settings->as_of) drop_open_bars(bars, as_of, strategy->bar_size);
        TRY(strategy_predict(strategy, settings->hardware, bars, since, &predict->predictions[m], error));
        warn_of_doubts(bars, &predict->predictions[m]);
    }
    return settings->json ? print_as_json(predict, error) : print_as_text(predict, error);
}

bool command_predict(const Invocation *invocation, Error *error) {
    Predict predict = {0};
    bool ok = run_predict(&predict, invocation, error);
    memory_free(predict.predictions);
    reading_destroy(&predict.reading);
    strategy_destroy(&predict.champion.strategy);
    return ok;
}
