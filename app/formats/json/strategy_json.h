/* A strategy as JSON: as a run stores it, in two parts, and as a file. Every number reads back exactly.
 * Whatever is read is validated, and the caller destroys the strategy, after a failure too. */
#pragma once

#include "app/core/strategy/strategy.h"
#include "app/formats/json/document.h"

/* runs.strategy: all but the genome or the committee. Text that the first release stored reads too. */
MUST_CHECK bool strategy_append_origin(Buffer *text, const Strategy *strategy, Error *error);
MUST_CHECK bool strategy_parse_origin(const char *text, Strategy *strategy, Error *error);

/* The `genome` of a run's champion row: the genome, or the whole committee. Parsing completes a strategy that
 * strategy_parse_origin gave. */
MUST_CHECK bool strategy_append_champion(Buffer *text, const Strategy *strategy, Error *error);
MUST_CHECK bool strategy_parse_champion(const char *text, Strategy *strategy, Error *error);

/* Both parts as one object, for a document; an empty genome or committee is left out. NULL if memory ran out. */
json_t *strategy_to_json(const Strategy *strategy);

/* A file past any of these is refused before it is parsed, since a parsed value takes up to 80 times its text. */
enum { STRATEGY_MOST_BYTES = 16 << 20, STRATEGY_MOST_VALUES = 1000000, STRATEGY_MOST_GROUPS = 100000 };

/* An exported file. Its version is 1 if the first release would trade it alike, and else 2. */
MUST_CHECK bool strategy_file_append(Buffer *text, const RunStrategy *run, Error *error);
MUST_CHECK bool strategy_file_parse(const char *text, RunStrategy *run, Error *error);
/* Errors name the file. */
MUST_CHECK bool strategy_file_read(const char *path, RunStrategy *run, Error *error);

/* "run 3", or "strategy" for a file that names no run. */
typedef struct {
    char text[32];
} RunLabel;
RunLabel run_strategy_label(const RunStrategy *run);

/* The run's finding, or "unknown". It holds only small letters and hyphens. */
static inline const char *run_strategy_verdict(const RunStrategy *run) {
    return *run->verdict ? run->verdict : "unknown";
}

/* Adds `verdict` and `caveats` to the open object. */
void run_strategy_put_verdict(Json *json, const RunStrategy *run);
