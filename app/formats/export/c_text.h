/* The pieces of an exported C file. Private to this folder. Numbers are written in hexadecimal, which is exact. */
#pragma once

#include "app/core/strategy/strategy.h"

/* Users' text appears only in such literals, where all but the plainest characters are octal. */
void append_c_literal(Buffer *file, const char *text);

/* The markets that the file steps together: the traded ones by symbol, and then the inputs. */
typedef struct {
    uint32_t count, traded_count;
    const char **symbols;
} SteppedMarkets;

/* Each appends the tables, with their sizes, that c/tables.h describes. */
MUST_CHECK bool append_feature_tables(Buffer *file, const Strategy *strategy, const SteppedMarkets *markets,
                                      Error *error);
MUST_CHECK bool append_network_tables(Buffer *file, const Strategy *strategy, Error *error);
MUST_CHECK bool append_trading_tables(Buffer *file, const Strategy *strategy, const SteppedMarkets *markets,
                                      Error *error);
