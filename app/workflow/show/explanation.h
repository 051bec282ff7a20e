/* What a strategy does, in words and formulas. */
#pragma once

#include "app/core/strategy/strategy.h"
#include "app/formats/json/document.h"
#include "app/formats/text/page.h"

/* Adds `committee` and `rule`, a champion's, to the open object. Each is null where there is none. */
MUST_CHECK bool explanation_put_members(Json *json, const Strategy *strategy, Error *error);

/* For a complete strategy. Without `every_member`, a committee shows its heaviest. */
MUST_CHECK bool page_explanation(Page *page, const Strategy *strategy, bool every_member, Error *error);
