/* How fragile a result is. */
#pragma once

#include "app/core/verdict/verdict.h"

/* Adds the caveats that every judged test has, to a verdict that has its evidence. */
void add_caveats(const Test *test, Verdict *verdict);
