/* What a user should hear about markets before trusting figures from them. */
#pragma once

#include "app/core/verdict/data_checks.h"
#include "app/workflow/messages.h"

/* Notes what a round trip costs beside a bar's move, over a range of each market, and warns of costs that look wrong.
 */
void describe_costs(Messages *messages, const Markets *markets, const Range *ranges);

/* Refuses an impact that cannot be charged. */
MUST_CHECK bool check_impact(const Markets *markets, Error *error);

/* Notes how much of a universe can be traded by a strategy that needs `warm_up` bars of each market first. */
void describe_universe(Messages *messages, const Markets *markets, uint32_t warm_up);

/* If locked bars show a daily limit, and `price-limit` was not given. */
void warn_of_locks(Messages *messages, const Markets *markets);

/* `whose` is such as "the champion's". */
void warn_of_bar_size(Messages *messages, const Bars *bars, int64_t expected, const char *whose);

/* Of bars that look made up, and of what foretells the future. The columns checked are those that `features` read, or
 * with NULL all. The inputs are the last of `markets`. */
MUST_CHECK bool find_flaws(DataWarnings *flaws, const Bars *markets, uint32_t count, const FeatureSet *features,
                           Error *error);
void warn_of_flaws(Messages *messages, const DataWarnings *flaws);

/* `name` is that of a period, or NULL. */
void warn_of_short_span(Messages *messages, const char *name, const Curve *curve);
