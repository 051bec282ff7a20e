#pragma once

#include "app/core/verdict/verdict.h"
#include "app/formats/json/document.h"

/* Adds `verdict`, `reason`, `p_value`, `evidence` and `caveats` to the open object. */
void verdict_put_members(Json *json, const Verdict *verdict);
