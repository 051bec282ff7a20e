/* Whether a profit is one that nobody could have taken. */
#pragma once

#include "app/core/verdict/skill.h"

enum { DOUBT_SIZE = 560 };

/* Sentences that give the cause and the cure; empty if there is none. */
typedef struct {
    char text[DOUBT_SIZE];
} Doubt;

/* For a test that made a profit, and whose skill may pass at `level`. */
MUST_CHECK bool find_unreachable_profit(const SkillRows *rows, const Skill *skill, double level, Doubt *doubt,
                                        Error *error);

/* How many fills were at the open of a flat bar with no volume, in markets that mostly have some. */
uint32_t count_idle_fills(const Replay *replay);
