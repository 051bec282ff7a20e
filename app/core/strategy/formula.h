/* Networks as text that a person can read. A feature's name stands for its scaled value. */
#pragma once

#include "app/core/strategy/strategy.h"

/* Appends such as "clamp(0.9 move:126 - 0.4 relative:move:5)". A very long one is cut short. */
MUST_CHECK bool append_member_formula(Buffer *text, const Strategy *strategy, const Member *member, Error *error);

/* Appends the formula of one of a champion's outputs. The decision whose output is largest is taken. */
MUST_CHECK bool append_output_formula(Buffer *text, const Strategy *strategy, Decision output, Error *error);
