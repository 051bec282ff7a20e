/* Histories with the order of their bars shuffled, after Masters. A bar keeps its prices relative to the close before
 * it, its volume and its extra columns; the times and the universe stay where they are. Bars change places only within
 * their period, so each period keeps its drift, and only with times at which the same markets traded, so the markets
 * move together.
 *
 * In a universe some share is suspended on most days, so hardly two times have the same markets. There, times change
 * places within a stretch of much the same members. A market that cannot take the bar of the time that is drawn takes
 * the one drawn for that time, and so on. A member's bars stay among its bars as a member. */
#pragma once

#include "data/base/random.h"
#include "data/periods.h"
#include "data/timeline.h"

typedef struct {
    uint64_t group; /* of the times that may change places */
    uint32_t place; /* on the timeline */
} MovableTime;

/* What all the shuffles of some markets share. The markets outlive it. */
typedef struct {
    uint32_t market_count; /* traded, and inputs */
    const Bars *markets;
    Bars *kept;         /* views of them that end where the shuffles do */
    size_t bar_count;   /* of those */
    Periods *periods;   /* an input's are its bars at the times of the traded markets' periods */
    Timeline timeline;  /* of every bar but each market's first */
    MovableTime *times; /* [timeline.count], by group */
} Shuffler;

/* `markets` is [count + input_count] and `periods` [count]. The caller destroys `shuffler`, after a failure too. */
MUST_CHECK bool shuffler_create(Shuffler *shuffler, const Bars *markets, const Periods *periods, uint32_t count,
                                uint32_t input_count, Error *error);
void shuffler_destroy(Shuffler *shuffler);

/* Fills shuffled[market_count], which start as {0}, with histories that end before the test period. The bars before
 * the first period stay as they are. The origins have room for `bar_count`, or are NULL. The caller destroys the
 * histories, after a failure too. */
MUST_CHECK bool shuffler_draw(const Shuffler *shuffler, Random random, Bars *shuffled, BarOrigins origins,
                              Error *error);
