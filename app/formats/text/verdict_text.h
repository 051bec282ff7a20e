/* A verdict, as text. */
#pragma once

#include "app/core/verdict/verdict.h"
#include "app/formats/text/page.h"

/* After a blank line: "TITLE: FINDING", the reason and the caveats. */
void page_verdict(Page *page, const char *title, const Verdict *verdict);

/* After a blank line: the table of its evidence, if it has any. */
void page_evidence(Page *page, const Verdict *verdict);
