/* A trial's committee as it grows. In each round its islands evolve against what the rounds before left unearned, and
 * their leaders then join. Round 0 is that of the standing members. */
#pragma once

#include "app/core/committee/panel.h"
#include "app/core/model/model.h"

/* An island reads the narrow features or all, and trades hedged or not. */
enum { KIND_IS_HEDGED = 1, KIND_IS_WIDE = 2, KIND_COUNT = 4 };

/* The most features that an island draws for a round. */
enum { DRAWN_NARROW = 24, DRAWN_WIDE = 16 };

typedef struct {
    uint32_t kind, feature_count;
    uint16_t features[DRAWN_NARROW];
} IslandTask;

/* It must not move, and its trial outlives it. */
typedef struct {
    Trial *trial;
    TrainingPanel training;
    double credit[KIND_COUNT]; /* what each kind of island lately earned */
    Ensemble joined;           /* the weights are not yet shares; it has a gain for each round that has ended */
    struct {
        uint32_t count;
        uint16_t features[MAX_FEATURES];
    } pools[2]; /* that narrow and wide islands draw from */

    /* For the round that is next, or under way. */
    IslandTask *tasks;          /* [islands] */
    uint8_t *seen_blocks;       /* [islands][block] */
    const uint8_t *sent_blocks; /* the same, on the device */
    DeviceWork round_memory;
} Rounds;

/* Leaves it after round 0. `room` is for the device's passing work, here and below. The caller destroys `rounds`, after
 * a failure too. */
MUST_CHECK bool rounds_create(Rounds *rounds, Trial *trial, DeviceWork *room, Error *error);
void rounds_destroy(Rounds *rounds);

/* Before any round: lets the members of another committee join, all in the proportions that they have. */
MUST_CHECK bool rounds_inherit(Rounds *rounds, DeviceWork *room, const Ensemble *inherited, Error *error);

/* Gives the leaders of the round under way, [islands], as weighted members. The caller destroys `found`, after a
 * failure too. */
MUST_CHECK bool rounds_weigh(const Rounds *rounds, DeviceWork *room, const Leader *leaders, Ensemble *found,
                             double *gain, Error *error);
/* Ends that round, and plans the next. */
MUST_CHECK bool rounds_join(Rounds *rounds, DeviceWork *room, const Leader *leaders, Error *error);

void rounds_write(const Rounds *rounds, Buffer *bytes);
/* Validates the bytes, and may be tried again. */
MUST_CHECK bool rounds_read(Rounds *rounds, DeviceWork *room, Cursor *bytes, Error *error);
