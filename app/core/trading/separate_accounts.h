/* The portfolio of accounts that share nothing. Private to this folder. */
#pragma once

#include "app/core/trading/replay.h"

/* Fills the replay's portfolio from its markets' curves, and its exposure. Each account is cash before its market's
 * first bar and after its last, and none is ever rebalanced. */
MUST_CHECK bool sum_separate_accounts(Replay *replay, Error *error);
