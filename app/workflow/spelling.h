/* Settings and commands in backticks, written as the caller would write them. */
#pragma once

#include "app/include/evotrade.h"
#include "app/workflow/settings/settings.h"

/* Appends the text. A command that names a run also gets `db`, where that is not the default. */
void respell(const char *text, EvotradeSpelling spelling, const char *db, Buffer *respelled);
