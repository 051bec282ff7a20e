/* Permutation tests and walks forward, as text. */
#pragma once

#include "app/core/verdict/conclusions.h"
#include "app/formats/text/page.h"

/* Each adds a table, and the verdict. */
void page_permutations(Page *page, const PermutationOutcome *permutations);
void page_walk(Page *page, const WalkOutcome *walk);

/* The verdicts alone, of whichever the run has had. */
void page_validations(Page *page, const Conclusions *conclusions);
