/* The terms of an exported C file: each market's rules and costs, and the session with its clock. */
#include <inttypes.h>

#include "app/core/trading/session.h"
#include "app/formats/export/c_text.h"
#include "data/base/memory.h"

static void append_market(Buffer *file, const TradingTerms *terms, const char *symbol) {
    Rules rules = rules_for_symbol(terms, symbol);
    const Costs *costs = &rules.costs;
    buffer_append_text(file, "    {");
    append_c_literal(file, symbol);
    buffer_printf(file,
                  ", /* %s, fee %g, slippage %g */\n"
                  "     {.positions = (Positions)%d, .stop_loss = %a, .take_profit = %a,\n"
                  "      .costs = {.fee = %a, .slippage = %a, .carry_long = %a, .carry_short = %a,\n"
                  "                .point = %a, .quotes = (Quotes)%d}}},\n",
                  POSITIONS_NAMES[rules.positions], costs->fee, costs->slippage, (int)rules.positions, rules.stop_loss,
                  rules.take_profit, costs->fee, costs->slippage, costs->carry_long, costs->carry_short, costs->point,
                  (int)costs->quotes);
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

bool append_trading_tables(Buffer *file, const Strategy *strategy, const SteppedMarkets *markets, Error *error) {
    const TradingTerms *terms = &strategy->terms;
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
