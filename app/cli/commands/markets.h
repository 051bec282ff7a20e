/* What the commands that trade say of the markets they are given. */
#pragma once

#include "app/cli/commands/commands.h"

/* Reads the command's files and prints the reader's warnings. The caller destroys `reading`, after a failure too. */
MUST_CHECK bool read_arguments(const Invocation *invocation, Reading *reading, Error *error);

/* Notes a round trip's cost beside the typical move over `range`, and warns of costs that dwarf it or go unpaid. */
void describe_costs(const Bars *bars, Range range, const Rules *rules);

/* Warns if warming up took most of the training period. */
void check_warm_up(const Bars *bars, Range training);

/* Warns if the market's bars are not of the size that `whose` are. */
void check_bar_size(const Bars *bars, int64_t expected, const char *whose);
