#include "app/cli/commands/results.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "app/cli/commands/hints.h"
#include "app/cli/commands/validations.h"
#include "app/cli/commands/verdicts.h"
#include "app/cli/output/console.h"
#include "app/cli/output/table.h"
#include "app/workflow/settings/stored.h"
#include "app/workflow/training/finish.h"
#include "app/workflow/training/stored_markets.h"
#include "app/workflow/training/stored_results.h"
#include "data/base/memory.h"
#include "storage/results.h"

static const struct {
    const char *label;
    enum { AS_PERCENT, AS_RATIO, AS_COUNT } form;
} FIGURE_LOOKS[FIGURE_COUNT] = {
    [FIGURE_TOTAL_RETURN] = {"total return", AS_PERCENT},
    [FIGURE_SHARPE] = {"Sharpe ratio", AS_RATIO},
    [FIGURE_SORTINO] = {"Sortino ratio", AS_RATIO},
    [FIGURE_MAX_DRAWDOWN] = {"max drawdown", AS_PERCENT},
    [FIGURE_TRADES] = {"trades", AS_COUNT},
    [FIGURE_LOG_RETURN] = {"log return", AS_RATIO},
    [FIGURE_CAGR] = {"CAGR", AS_PERCENT},
    [FIGURE_VOLATILITY] = {"volatility", AS_PERCENT},
    [FIGURE_CALMAR] = {"Calmar ratio", AS_RATIO},
    [FIGURE_WIN_RATE] = {"win rate", AS_PERCENT},
    [FIGURE_PROFIT_FACTOR] = {"profit factor", AS_RATIO},
    [FIGURE_EXPOSURE] = {"exposure", AS_PERCENT},
    [FIGURE_TURNOVER] = {"turnover a year", AS_RATIO},
    [FIGURE_COSTS_PAID] = {"costs paid", AS_PERCENT},
    [FIGURE_BARS] = {"bars", AS_COUNT},
};

const char *figure_label(Figure figure) { return FIGURE_LOOKS[figure].label; }

ShortText format_figure(const Figures *figures, Figure figure) {
    double value = figures->of[figure];
    if (FIGURE_LOOKS[figure].form == AS_COUNT) return format_count(value);
    return FIGURE_LOOKS[figure].form == AS_PERCENT ? format_percent(value, 1) : format_decimal(value, 2);
}

static void put_figures(Json *json, const Figures *figures) {
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        json_put_number(json, FIGURE_NAMES[figure], figures->of[figure]);
}

void summary_put_members(Json *json, const Summary *summary) {
    put_figures(json, &summary->figures);
    json_put_text(json, "first_time", summary->first_time);
    json_put_text(json, "last_time", summary->last_time);
    json_begin_object(json, "buy_and_hold");
    put_figures(json, &summary->buy_and_hold);
    json_end_object(json);
}

void summary_put_json(Json *json, const char *key, const Summary *summary) {
    if (!summary_exists(summary)) {
        json_put_null(json, key);
        return;
    }
    json_begin_object(json, key);
    summary_put_members(json, summary);
    json_end_object(json);
}

static bool load_periods(Database *database, const StoredRun *run, int32_t market, Summary summaries[PERIOD_COUNT],
                         Error *error) {
    for (Period period = 0; period < PERIOD_COUNT; period++)
        TRY(summary_load(database, run->champion.id, market, period, &summaries[period], error));
    return true;
}

static bool put_periods(Json *json, Database *database, const StoredRun *run, int32_t market, Error *error) {
    Summary summaries[PERIOD_COUNT];
    TRY(load_periods(database, run, market, summaries, error));
    for (int period = 0; period < PERIOD_COUNT; period++)
        summary_put_json(json, PERIOD_NAMES[period], &summaries[period]);
    return true;
}

static void put_champion(Json *json, const StoredRun *run) {
    if (!run->champion.id) {
        json_put_null(json, "champion");
        return;
    }
    json_begin_object(json, "champion");
    json_put_integer(json, "network_id", run->champion.id);
    json_put_integer(json, "generation", run->champion.generation);
    json_put_integer(json, "island", run->champion.island);
    json_put_integer(json, "member", run->champion.member);
    json_put_number(json, "fitness", run->champion.fitness);
    json_put_number(json, "validation_fitness", run->champion.validation_fitness);
    json_end_object(json);
}

/* What is read of a run before it is printed. */
typedef struct {
    Settings settings;
    StoredMarkets markets;
    Conclusions conclusions;
} RunFacts;

static void facts_destroy(RunFacts *facts) {
    stored_markets_destroy(&facts->markets);
    conclusions_destroy(&facts->conclusions);
}

static bool load_facts(Database *database, const StoredRun *run, RunFacts *facts, Error *error) {
    return markets_load(database, run->id, false, &facts->markets, error) &&
           settings_parse_stored(run->origin.settings, &facts->settings, error) &&
           conclusions_load(database, run->id, &facts->conclusions, error);
}

static bool put_run(Json *json, Database *database, const StoredRun *run, const RunFacts *facts, Error *error) {
    json_put_integer(json, "run_id", run->id);
    json_put_text(json, "name", *run->origin.name ? run->origin.name : NULL);
    json_put_text(json, "status", run->status);
    json_put_text(json, "stop_reason", *run->stop_reason ? run->stop_reason : NULL);
    json_put_integer(json, "seed", (int64_t)facts->settings.seed);
    json_put_integer(json, "generations", run->generations);
    json_put_text(json, "backend", run->origin.backend);
    verdict_put_members(json, &facts->conclusions.verdict);
    put_champion(json, run);
    TRY(put_periods(json, database, run, facts->markets.count > 1 ? PORTFOLIO : 0, error));
    json_begin_array(json, "markets");
    for (uint32_t m = 0; m < facts->markets.count; m++) {
        json_begin_object(json, NULL);
        json_put_text(json, "market", facts->markets.markets[m].market);
        TRY(put_periods(json, database, run, (int32_t)m, error));
        json_end_object(json);
    }
    json_end_array(json);
    validations_put_json(json, &facts->conclusions);
    settings_put_json(json, "settings", &facts->settings, NULL);
    return true;
}

bool run_put_members(Json *json, Database *database, const StoredRun *run, Error *error) {
    RunFacts facts = {0};
    bool ok = load_facts(database, run, &facts, error) && put_run(json, database, run, &facts, error);
    facts_destroy(&facts);
    return ok;
}

static bool print_periods(Database *database, const StoredRun *run, int32_t market, const char *title, Error *error) {
    static const Figure OWN[] = {FIGURE_TRADES, FIGURE_TOTAL_RETURN, FIGURE_SHARPE, FIGURE_MAX_DRAWDOWN};
    Summary summaries[PERIOD_COUNT];
    TRY(load_periods(database, run, market, summaries, error));
    Table table = {.alignment = "lllrrrrrrr"};
    table_add_each(&table, "period|from|to|trades|return|Sharpe|drawdown|held: return|Sharpe|drawdown");
    for (int period = 0; period < PERIOD_COUNT; period++) {
        const Summary *summary = &summaries[period];
        if (!summary_exists(summary)) continue;
        table_addf(&table, "%s", PERIOD_NAMES[period]);
        table_addf(&table, "%.10s", summary->first_time);
        table_addf(&table, "%.10s", summary->last_time);
        for (size_t i = 0; i < COUNT_OF(OWN); i++) table_add(&table, format_figure(&summary->figures, OWN[i]).text);
        for (size_t i = 1; i < COUNT_OF(OWN); i++)
            table_add(&table, format_figure(&summary->buy_and_hold, OWN[i]).text);
    }
    print_blank_line();
    print_styled(STYLE_BOLD, "%s", title);
    return table_print(&table, error);
}

static ShortText format_fitness(double fitness) {
    return isnan(fitness) ? (ShortText){"none"} : format_decimal(fitness, 2);
}

static void print_heading(const StoredRun *run, const Settings *settings) {
    const char *name = run->origin.name, *reason = run->stop_reason;
    bool early = stored_run_is_finished(run) && strcmp(reason, STOP_NAMES[STOP_GENERATIONS]) != 0;
    print_styled(STYLE_BOLD, "Run %" PRId64 "%s%s%s: %s%s%s, %u of %u generations, %u x %s networks, seed %" PRIu64,
                 run->id, *name ? " \"" : "", name, *name ? "\"" : "", run->status, early ? " by --" : "",
                 early ? reason : "", run->generations, settings->generations, settings->islands,
                 format_count(settings->evolution.population).text, settings->seed);
    if (!run->champion.id) return;
    print_line("Champion: generation %u, island %u; %s fitness %s in training and %s in validation",
               run->champion.generation, run->champion.island, MEASURE_NAMES[settings->fitness.measure],
               format_fitness(run->champion.fitness).text, format_fitness(run->champion.validation_fitness).text);
}

static bool print_tables(Database *database, const StoredRun *run, const RunFacts *facts, Error *error) {
    print_heading(run, &facts->settings);
    if (!stored_run_is_finished(run)) return true;
    for (uint32_t m = 0; m < facts->markets.count; m++)
        TRY(print_periods(database, run, (int32_t)m, facts->markets.markets[m].market, error));
    if (facts->markets.count > 1) TRY(print_periods(database, run, PORTFOLIO, "portfolio", error));
    print_blank_line();
    bool tested = facts->conclusions.verdict.finding != FINDING_UNTESTED;
    print_line("\"held\" is buy-and-hold.%s",
               tested ? " Only the test period played no part in choosing the champion." : "");
    print_verdict("Verdict", &facts->conclusions.verdict);
    TRY(print_evidence(&facts->conclusions.verdict, error));
    print_validations(&facts->conclusions);
    return true;
}

static bool print_as_text(Database *database, const StoredRun *run, Error *error) {
    RunFacts facts = {0};
    bool ok = load_facts(database, run, &facts, error) && print_tables(database, run, &facts, error);
    facts_destroy(&facts);
    return ok;
}

static bool print_as_json(Database *database, const StoredRun *run, Error *error) {
    Json json = JSON_INDENTED;
    json_begin_object(&json, NULL);
    bool ok = run_put_members(&json, database, run, error);
    json_end_object(&json);
    ok = ok && json_print(&json, error);
    buffer_destroy(&json.text);
    return ok;
}

static void print_advice(const StoredRun *run, const Settings *settings) {
    if (strcmp(run->status, "interrupted") == 0) {
        print_warning("the run was interrupted, and is saved; go on with: %s",
                      run->origin.parent_id ? run->origin.command : hint_for("resume", run->id, settings).text);
    } else if (stored_run_is_finished(run)) {
        if (isnan(run->champion.fitness))
            print_warning("the champion has no fitness: it was ruined in training, or made fewer than --min-trades");
        print_note("Next: %s", hint_for("report", run->id, settings).text);
    }
}

bool print_run(Database *database, int64_t run_id, const Settings *settings, Error *error) {
    StoredRun run;
    bool ok = database_load_run(database, run_id, &run, error) &&
              (settings->json ? print_as_json(database, &run, error) : print_as_text(database, &run, error));
    if (ok) print_advice(&run, settings);
    stored_run_destroy(&run);
    return ok;
}
