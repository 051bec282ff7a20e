#pragma once

#include "app/core/verdict/verdict.h"
#include "data/base/buffer.h"

/* After a blank line: "TITLE: FINDING", the reason and the caveats. */
void verdict_append_text(Buffer *text, const char *title, const Verdict *verdict);

/* After a blank line: the table of its evidence, if it has any. */
void evidence_append_text(Buffer *text, const Verdict *verdict);
