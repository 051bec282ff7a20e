/* The strategy as one C file: the program's own formulas and rules, the strategy's tables, and the files of c/. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "app/core/model/model.h"
#include "app/core/trading/session.h"
#include "app/formats/export/export.h"
#include "data/base/memory.h"
#include "data/features/program.h"

extern const char EXPORT_INTERFACE[], EXPORT_EXACT[], EXPORT_FORMULAS[], EXPORT_ACROSS[], EXPORT_LONGER_BAR[],
    EXPORT_LANES[], EXPORT_NODES[], EXPORT_NETWORKS[], EXPORT_SCALAR_EVALUATOR[], EXPORT_RULES[], EXPORT_ACCOUNT[],
    EXPORT_LOCKS[], EXPORT_SESSION_HOURS[], EXPORT_POSITION[], EXPORT_FACTOR_FIT[], EXPORT_RISK_MODEL[],
    EXPORT_SIZING[], EXPORT_LIMITS[], EXPORT_TABLES[], EXPORT_INPUTS[], EXPORT_TRADING[], EXPORT_STEP[];

/* The markets that the file steps together: the traded ones by symbol, and then the inputs. */
typedef struct {
    uint32_t count, traded_count;
    const char **symbols;
} SteppedMarkets;

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

/* Leaves out the lines that tie a file to the others. */
static void append_source(Buffer *file, const char *text) {
    buffer_append_text(file, "\n");
    for (size_t length; *text; text += length) {
        length = strcspn(text, "\n");
        length += text[length] == '\n';
        if (!starts_with(text, "#include \"") && !starts_with(text, "#pragma once")) buffer_append(file, text, length);
    }
}

/* Users' text appears only in such literals, where all but the plainest characters are octal. */
static void append_c_literal(Buffer *file, const char *text) {
    buffer_append_text(file, "\"");
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        buffer_printf(file, *at < 0x80 && (isalnum(*at) || strchr(" :_-.", *at)) ? "%c" : "\\%03o", *at);
    buffer_append_text(file, "\"");
}

/* A strategy that trades each market alone steps one, which has a name only if it was trained on no other. */
static bool list_markets(const Strategy *strategy, SteppedMarkets *markets, Error *error) {
    bool together = strategy->symbol_count == 1 || (strategy->symbol_count > 1 && strategy_reads_across(strategy));
    markets->traded_count = together ? strategy->symbol_count : 1;
    markets->count = markets->traded_count;
    if (together && feature_set_reads_across(&strategy->features)) markets->count += strategy->input_count;
    TRY(ALLOCATE(markets->symbols, markets->count, error));
    for (uint32_t m = 0; m < markets->count; m++) markets->symbols[m] = together ? strategy->symbols[m] : "";
    qsort(markets->symbols, markets->traded_count, sizeof *markets->symbols, compare_texts);
    return true;
}

_Static_assert(MAX_FEATURE_SPANS == 3, "c/tables.h has three spans");

static const char *const STEP_CONSTANTS[] = {"STEP_OF_BARS", "STEP_PAIR",   "STEP_COPY",   "STEP_MEAN",
                                             "STEP_HIGHEST", "STEP_LOWEST", "STEP_LONGER", "STEP_COMMON",
                                             "STEP_RANK",    "STEP_GROUP",  "STEP_OTHER"};
_Static_assert(COUNT_OF(STEP_CONSTANTS) == STEP_OTHER + 1, "each kind of step has its name");

#define FORMULA_NAME(formula) #formula,
static const char *const BAR_FORMULA_NAMES[] = {BAR_FORMULAS(FORMULA_NAME)}, *const PAIR_FORMULA_NAMES[] = {
                                                                                 PAIR_FORMULAS(FORMULA_NAME)};

/* Gives its place, or -1 for a name that is empty. */
static int append_column(Buffer *file, const char *name, int *count) {
    if (!*name) return -1;
    append_c_literal(file, name);
    buffer_append_text(file, ", ");
    return (*count)++;
}

static void append_columns(Buffer *file, const FeatureProgram *program, const BarSettings *reading) {
    int count = 0;
    buffer_append_text(file, "\nstatic const char *const COLUMN_NAMES[] = {");
    for (const FeatureStep *step = program->steps; step < program->steps + program->count; step++)
        if (step_reads_column(step)) append_column(file, step->text, &count);
    int spread = append_column(file, reading->spread, &count), funding = append_column(file, reading->funding, &count);
    int universe = append_column(file, reading->universe, &count);
    buffer_printf(
        file,
        "NULL};\n#define COLUMN_COUNT %d\nenum { SPREAD_COLUMN = %d, FUNDING_COLUMN = %d, UNIVERSE_COLUMN = %d };\n",
        count, spread, funding, universe);
}

/* As many as the longest mean of the step takes. */
static uint32_t values_kept(const FeatureProgram *program, uint32_t index) {
    uint32_t count = 1;
    for (const FeatureStep *step = program->steps; step < program->steps + program->count; step++)
        if (step_has_span(step) && step->a == index) count = MAX(count, step->spans[0]);
    return count;
}

static bool find_market(const SteppedMarkets *markets, const char *symbol, uint32_t *index, Error *error) {
    for (*index = 0; *index < markets->count; ++*index)
        if (strcmp(markets->symbols[*index], symbol) == 0) return true;
    return FAIL(error, "a feature reads of:%s, which is not among the strategy's symbols", symbol);
}

/* Fills sizes[] with the sizes of the steps' bars, the market's own first, and counts them. */
static uint32_t list_sizes(const FeatureProgram *program, int64_t *sizes) {
    uint32_t count = 1;
    sizes[0] = 0;
    for (const FeatureStep *step = program->steps; step < program->steps + program->count; step++) {
        uint32_t place = 0;
        while (place < count && sizes[place] != step->size) place++;
        if (place == count) sizes[count++] = step->size;
    }
    return count;
}

static bool append_steps(Buffer *file, const FeatureProgram *program, const SteppedMarkets *markets, Error *error) {
    size_t values = 0;
    int64_t sizes[MAX_FEATURES + 1];
    uint32_t size_count = list_sizes(program, sizes);
    buffer_append_text(file, "\nstatic const int64_t SIZES[] = {");
    for (uint32_t i = 0; i < size_count; i++) buffer_printf(file, "INT64_C(%" PRId64 "), ", sizes[i]);
    buffer_printf(file, "};\n#define SIZE_COUNT %u\n#define PART_MICROSECONDS INT64_C(%" PRId64 ")\n", size_count,
                  program->pace.bar_size);
    buffer_append_text(file, "\nstatic const StrategyStep STEPS[] = {\n");
    for (uint32_t i = 0, columns = 0; i < program->count; i++) {
        const FeatureStep *step = &program->steps[i];
        uint32_t source = step_reads_column(step) ? columns++ : 0, kept = values_kept(program, i), size = 0;
        while (size + 1 < size_count && sizes[size] != step->size) size++;
        if (step->kind == STEP_OTHER) TRY(find_market(markets, step->text, &source, error));
        buffer_printf(file, "    {%s, %u, %u, {%u, %u, %u}, %u, %s, %s, %u, %zu, %zu, %u},\n",
                      STEP_CONSTANTS[step->kind], step->a, step->b, step->spans[0], step->spans[1], step->spans[2],
                      step->warm_up, step->kind == STEP_OF_BARS ? BAR_FORMULA_NAMES[step->formula] : "NULL",
                      step->kind == STEP_PAIR ? PAIR_FORMULA_NAMES[step->formula] : "NULL", source, values,
                      values + kept - 1, size);
        values += kept;
    }
    buffer_printf(file, "};\nenum { STEP_COUNT = %u, STEP_VALUE_COUNT = %zu, DEVIATION_STEP = %u };\n", program->count,
                  values, program->deviation_step);
    return true;
}

static void append_scaling(Buffer *file, const Strategy *strategy, const FeatureProgram *program) {
    uint32_t bars_kept = has_atr_stops(&strategy->terms.rules) ? WILDER_SPANS * STOP_ATR_SPAN : 1;
    for (const FeatureStep *step = program->steps; step < program->steps + program->count; step++)
        if (step->kind == STEP_OF_BARS) bars_kept = MAX(bars_kept, step->warm_up);
    buffer_append_text(file, "\nstatic const StrategyFeature FEATURES[] = {\n");
    for (uint32_t i = 0; i < strategy->features.count; i++) {
        buffer_append_text(file, "    {");
        append_c_literal(file, strategy->features.features[i].name);
        buffer_printf(file, ", %u, %a, %a},\n", program->step_of[i], strategy->scaling.centre[i],
                      strategy->scaling.spread[i]);
    }
    buffer_printf(file, "};\nenum { FEATURE_COUNT = %u, WINDOW = %u, BARS_KEPT = %u };\n#define FEATURE_LIMIT %a\n",
                  strategy->features.count, strategy->window, bars_kept, (double)strategy->scaling.limit);
}

static bool append_feature_tables(Buffer *file, const Strategy *strategy, const SteppedMarkets *markets, Error *error) {
    FeatureProgram program;
    bool ok = feature_program_create(&program, &strategy->features, strategy->model->is_portfolio, error) &&
              append_steps(file, &program, markets, error);
    if (ok) {
        append_columns(file, &program, &strategy->reading);
        append_scaling(file, strategy, &program);
    }
    feature_program_destroy(&program);
    return ok;
}

#define CONSTANT_NAME(constant, name, value) #constant,
static const char *const ACTIVATION_CONSTANTS[] = {ACTIVATIONS(CONSTANT_NAME)};
static const char *const AGGREGATION_CONSTANTS[] = {"AGGREGATION_SUM", OTHER_AGGREGATIONS(CONSTANT_NAME)};

static void append_market(Buffer *file, const TradingTerms *terms, const char *symbol) {
    Rules rules = rules_for_symbol(terms, symbol);
    buffer_append_text(file, "    {");
    append_c_literal(file, symbol);
    buffer_printf(file, ",\n     {.positions = (Positions)%d, /* %s */\n", (int)rules.positions,
                  POSITIONS_NAMES[rules.positions]);
    for (const Rule *rule = RULES; rule < RULES + RULE_COUNT; rule++)
        if (rule_value(&rules, rule) != 0)
            buffer_printf(file, "      .%s%s = %a, /* %g */\n", rule_is_exit(rule) ? "" : "costs.", rule->key,
                          rule_value(&rules, rule), rule_value(&rules, rule));
    buffer_printf(file, "      .price_limit = %a, .costs.point = %a, .costs.quotes = (Quotes)%d}},\n",
                  rules.price_limit, rules.costs.point, (int)rules.costs.quotes);
}

static void append_session(Buffer *file, const Session *session) {
    const Zone *zone = &session->zone;
    buffer_printf(file, "\nstatic const SessionHours SESSION = {INT64_C(%" PRId64 "), INT64_C(%" PRId64 "), %d};\n",
                  session->hours.start, session->hours.length, session->hours.flat_weekends);
    buffer_printf(file, "static const StrategyClock CLOCK[] = {\n    {INT64_MIN, %d},",
                  zone->shift + (zone->rule_count ? zone->rules->offset : 0));
    for (size_t i = 1; i < zone->rule_count; i++)
        buffer_printf(file, "%s{INT64_C(%" PRId64 "), %d},", i % 3 ? " " : "\n    ", zone->rules[i].start,
                      zone->shift + zone->rules[i].offset);
    buffer_append_text(file, "\n};\n");
}

static bool append_groups(Buffer *file, const Strategy *strategy, const SteppedMarkets *markets, Error *error) {
    Groups groups = {0}, calm = {0};
    bool ok =
        groups_create(&groups, &strategy->terms.by_symbol.groups, markets->symbols, markets->traded_count, error) &&
        groups_create(&calm, &strategy->ensemble.calm, markets->symbols, markets->traded_count, error);
    buffer_append_text(file, "\nstatic const uint32_t GROUPS[] = {");
    for (uint32_t m = 0; ok && m < markets->traded_count; m++)
        buffer_printf(file, "%u, ", groups.numbers ? groups.numbers[m] : 0);
    buffer_append_text(file, strategy->model->is_portfolio ? "};\nstatic const bool IS_CALM[] = {" : "");
    for (uint32_t m = 0; ok && strategy->model->is_portfolio && m < markets->traded_count; m++)
        buffer_printf(file, "%d, ", calm.names && calm.names[m]);
    buffer_append_text(file, "};\n");
    groups_destroy(&groups);
    groups_destroy(&calm);
    return ok;
}

static bool append_trading_tables(Buffer *file, const Strategy *strategy, const SteppedMarkets *markets, Error *error) {
    const TradingTerms *terms = &strategy->terms;
    TRY(append_groups(file, strategy, markets, error));
    buffer_append_text(file, "\n/* The markets that are stepped, and then those of evotrade_use_costs_of. */\n"
                             "static const StrategyMarket MARKETS[] = {\n");
    for (uint32_t m = 0; m < markets->count; m++) append_market(file, terms, markets->symbols[m]);
    for (uint32_t i = 0; markets->count == 1 && i < terms->by_symbol.count; i++)
        append_market(file, terms, terms->by_symbol.rows[i].symbol);
    buffer_append_text(file, "};\n");

    Session session = {0};
    bool ok = !has_session(&terms->session) || session_create(&session, &terms->session, error);
    if (ok) append_session(file, &session);
    session_destroy(&session);
    return ok;
}

/* The networks' nodes and links, as the evaluator of gpu/scalar_evaluator.h reads them. */
typedef struct {
    Buffer rows, firsts, links, members;
    uint32_t row_count, link_count, most_nodes;
} NetworkTables;

static void add_formula(NetworkTables *tables, const Formula *formula) {
    for (uint32_t n = 0; n < formula->node_count; n++) {
        const FormulaNode *node = &formula->nodes[n];
        buffer_printf(&tables->rows, "    {%aF, %u, %s, %s}, /* bias %.4g */\n", (double)node->bias, n,
                      ACTIVATION_CONSTANTS[node->activation], AGGREGATION_CONSTANTS[node->aggregation],
                      (double)node->bias);
        for (const Connection *link = node->links; link < node->links + node->link_count; link++) {
            if (link->source < formula->input_count)
                buffer_printf(&tables->links, "    {INPUT(%u, %u), ", formula->inputs[link->source].feature,
                              formula->inputs[link->source].lag);
            else
                buffer_printf(&tables->links, "    {SLOT(%u), ", link->source - formula->input_count);
            buffer_printf(&tables->links, "%aF}, /* %.4g */\n", (double)link->weight, (double)link->weight);
        }
        buffer_printf(&tables->firsts, "%s%u,", ++tables->row_count % 16 ? " " : "\n    ",
                      tables->link_count += node->link_count);
    }
    tables->most_nodes = MAX(tables->most_nodes, formula->node_count);
}

/* An array may not be empty, so each ends with an entry that is not used. */
static void append_table(Buffer *file, const char *start, Buffer *rows, const char *last) {
    file->failed |= rows->failed;
    buffer_printf(file, "\nstatic const %s%s%s\n};\n", start, rows->size && !rows->failed ? rows->bytes : "", last);
    buffer_destroy(rows);
}

static bool append_network_tables(Buffer *file, const Strategy *strategy, Error *error) {
    const Ensemble *ensemble = &strategy->ensemble;
    NetworkTables tables = {.most_nodes = 1};
    bool ok = true;
    for (const Member *member = ensemble->members; ok && member < ensemble->members + ensemble->count; member++) {
        Formula formula = {0};
        ok = strategy_formula(&formula, strategy, &member->genome, error);
        buffer_printf(&tables.members, "    {%u, %u, %d, %a}, /* %s, weight %.3g */\n", tables.row_count,
                      formula.node_count, member->hedged, member->factor, MEMBER_KIND_NAMES[member->kind],
                      member->weight);
        add_formula(&tables, &formula);
        formula_destroy(&formula);
    }
    buffer_printf(file, "\nenum { SLOT_COUNT = %u, MEMBER_COUNT = %u };", tables.most_nodes, ensemble->count);
    append_table(file, "Row ROWS[] = {\n", &tables.rows, "    {0, 0, 0, 0},");
    append_table(file, "uint32_t FIRST_CONNECTION[] = {\n    0,", &tables.firsts, "");
    append_table(file, "Connection CONNECTIONS[] = {\n", &tables.links, "    {0, 0},");
    append_table(file, "StrategyMember MEMBERS[] = {\n", &tables.members, "");
    return ok;
}

static void append_sizing(Buffer *file, const Ensemble *ensemble) {
    const Sizing *sizing = &ensemble->sizing;
    buffer_printf(file,
                  "\n#define LOWEST_SIGNAL %.1fF\n#define FACTORS %u\nstatic const Sizing SIZING = {\n    .positions = "
                  "(Positions)%d,\n"
                  "    .factors = FACTORS,\n    .moves_to_edge = %d,\n"
                  "    .risk = %a,\n    .max_leverage = %a,\n    .buffer = %a,\n    .correlation = %a,\n"
                  "    .least_deviation = %a,\n    .usual_signal = %a,\n    .calibration = %a,\n",
                  (double)ensemble->lowest_signal, sizing->factors, (int)sizing->positions, sizing->moves_to_edge,
                  sizing->risk, sizing->max_leverage, sizing->buffer, sizing->correlation, sizing->least_deviation,
                  sizing->usual_signal, sizing->calibration);
    buffer_printf(file,
                  "    .max_position = %a,\n    .crowding = %a,\n    .hedges_beta = %d,\n    .hedges_groups = %d,\n    "
                  ".follows_benchmark = %d,\n",
                  sizing->max_position, sizing->crowding, sizing->hedges_beta, sizing->hedges_groups,
                  sizing->follows_benchmark);
    for (int i = 0; i < SIGNAL_PRODUCTS; i++)
        buffer_printf(file, "    .common[%d] = %a,\n    .own[%d] = %a,\n", i, sizing->common[i], i, sizing->own[i]);
    buffer_append_text(file, "};\n");
}
static void append_sizes(Buffer *file, const Strategy *strategy, const SteppedMarkets *markets) {
    buffer_append_text(file, "\n/* The strategy's own tables. */\n#define RUN_NAME ");
    append_c_literal(file, strategy->source.run_name);
    buffer_append_text(file, "\n#define VERDICT ");
    append_c_literal(file, strategy_verdict(strategy));
    buffer_printf(file, "\n#define BAR_MICROSECONDS INT64_C(%" PRId64 ")\n", strategy->bar_size);
    buffer_printf(file, "#define PERIOD_MICROSECONDS INT64_C(%" PRId64 ")\n", strategy->period);
    buffer_printf(file, "#define MARKET_COUNT %u\nenum { TRADED_COUNT = %u, FIRST_BAR = %u };\n", markets->count,
                  markets->traded_count, strategy_first_bar(strategy));
}

static bool append_file(Buffer *file, const Strategy *strategy, const SteppedMarkets *markets, Error *error) {
    const char *const rules[] = {EXPORT_EXACT,    EXPORT_FORMULAS, EXPORT_ACROSS,   EXPORT_LONGER_BAR,
                                 EXPORT_LANES,    EXPORT_NODES,    EXPORT_NETWORKS, EXPORT_SCALAR_EVALUATOR,
                                 EXPORT_RULES,    EXPORT_ACCOUNT,  EXPORT_LOCKS,    EXPORT_SESSION_HOURS,
                                 EXPORT_POSITION, EXPORT_TABLES};
    const char *const of_portfolio[] = {EXPORT_FACTOR_FIT, EXPORT_RISK_MODEL, EXPORT_SIZING, EXPORT_LIMITS};
    const char *const steps[] = {EXPORT_INPUTS, EXPORT_TRADING, strategy->model->exported_step, EXPORT_STEP};
    buffer_printf(file, "/* The %s: %s, exported by evotrade %s. Verdict: %s. */\n%s\n#ifndef EVOTRADE_HEADER_ONLY\n",
                  strategy->model->name, strategy_label(strategy).text, EVOTRADE_VERSION, strategy_verdict(strategy),
                  EXPORT_INTERFACE);
    for (size_t i = 0; i < COUNT_OF(rules); i++) append_source(file, rules[i]);
    for (size_t i = 0; strategy->model->is_portfolio && i < COUNT_OF(of_portfolio); i++)
        append_source(file, of_portfolio[i]);
    append_sizes(file, strategy, markets);
    TRY(append_feature_tables(file, strategy, markets, error) && append_network_tables(file, strategy, error) &&
        append_trading_tables(file, strategy, markets, error));
    if (strategy->model->is_portfolio) append_sizing(file, &strategy->ensemble);
    for (size_t i = 0; i < COUNT_OF(steps); i++) append_source(file, steps[i]);
    buffer_append_text(file, "#endif\n");
    return buffer_check(file, error);
}

bool export_c(Buffer *file, const Strategy *strategy, Error *error) {
    SteppedMarkets markets = {0};
    if (!strategy->model->exported_step) return FAIL(error, "a %s cannot be exported as C", strategy->model->name);
    bool ok = list_markets(strategy, &markets, error) && append_file(file, strategy, &markets, error);
    memory_free(markets.symbols);
    return ok;
}
