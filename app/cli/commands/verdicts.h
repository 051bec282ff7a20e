/* Verdicts as the commands print them. */
#pragma once

#include "app/cli/output/json.h"
#include "app/core/verdict/verdict.h"

/* Adds `verdict`, `reason`, `p_value` and `evidence` to the open object. */
void verdict_put_members(Json *json, const Verdict *verdict);

/* The finding after its title, and the reason. */
void print_verdict(const char *title, const Verdict *verdict);

/* The figures of a verdict on test bars. */
MUST_CHECK bool print_evidence(const Verdict *verdict, Error *error);
