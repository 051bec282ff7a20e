#include "app/core/committee/rounds.h"

#include <math.h>
#include <string.h>

#include "app/core/committee/features.h"
#include "app/core/committee/joining.h"
#include "data/base/memory.h"

/* After the first rounds, each unit of gain since round 1 pays for one more, as long as the latest have earned. */
enum { FIRST_ROUNDS = 3, MOST_ROUNDS = 300 };
static const double LEAST_RECENT_GAIN = 0.2;

/* A standing member was not chosen from many, so less of its gain is luck. Inherited ones were fitted on these bars. */
static const Trust OF_STANDING = {.ridge = 0.15, .doubt = 5, .luck = 1}, OF_INHERITED = {.ridge = 1, .doubt = 1};

/* The ridge grows with the islands, so that their number does not change how far a round goes. The more the rounds
 * before have found, the likelier it is that a small gain is real. */
static Trust trust_in_leaders(uint32_t islands, double gain_so_far) {
    return (Trust){.ridge = 1.5 * islands / 32, .doubt = 1, .luck = 2.5 / (1 + gain_so_far / 10)};
}

static const SearchSettings *settings_of(const Rounds *rounds) { return &rounds->trial->problem->settings; }

/* What the rounds from 1 to `last` gained. */
static double gain_until(const Ensemble *joined, uint32_t last) {
    double gain = 0;
    for (uint32_t round = 1; round <= last; round++) gain += joined->gains[round];
    return gain;
}

/* The buffer absorbs small changes of the aim, and the more has been found, the smaller a newcomer's are beside it. */
static void discount_costs(Rounds *rounds) {
    static const double LEAST_SHARE = 0.5, HALVING_GAIN = 20;
    double gain = gain_until(&rounds->joined, rounds->joined.round_count - 1);
    rounds->training.trading.root_share = (float)sqrt(fmax(1 / (1 + gain / HALVING_GAIN), LEAST_SHARE));
}

static void note_progress(const Rounds *rounds) {
    const Ensemble *joined = &rounds->joined;
    uint32_t round = joined->round_count - 1, members = 0, expected = round;
    double paid_for = FIRST_ROUNDS + gain_until(joined, round) - gain_until(joined, MIN(round, 1)), recent = 0;
    for (uint32_t r = 1; r <= round; r++) recent += (joined->gains[r] - recent) * (r > 1 ? 0.3 : 1);
    for (uint32_t i = joined->count; i-- > 0 && joined->members[i].round == round;)
        members += joined->members[i].weight > 0;
    /* Were the gains to fade by a twentieth a round. */
    for (; expected < FIRST_ROUNDS || (expected + 1 <= fmin(paid_for, MOST_ROUNDS) && recent >= LEAST_RECENT_GAIN);
         expected++)
        paid_for += recent *= 0.95;
    rounds->trial->progress = (RoundProgress){round, members, expected, expected == round, joined->gains[round]};
}

static void draw_features(const Rounds *rounds, IslandTask *task, Random random) {
    bool is_wide = task->kind & KIND_IS_WIDE;
    uint16_t pool[MAX_FEATURES];
    uint32_t count = rounds->pools[is_wide].count;
    memcpy(pool, rounds->pools[is_wide].features, count * sizeof *pool);
    task->feature_count = MIN(count, (uint32_t)(is_wide ? DRAWN_WIDE : DRAWN_NARROW));
    for (uint32_t drawn = 0; drawn < task->feature_count; drawn++) {
        uint32_t i = random_below(&random, count);
        task->features[drawn] = pool[i];
        pool[i] = pool[--count];
    }
}

/* Exactly half of the stretches, by selection sampling. */
static void draw_half(uint8_t *seen, uint32_t blocks, uint32_t length, Random random) {
    uint32_t stretches = (blocks + length - 1) / length, wanted = (stretches + random_below(&random, 2)) / 2;
    for (uint32_t i = 0; i < stretches; i++) {
        bool takes = random_below(&random, stretches - i) < wanted;
        wanted -= takes;
        memset(seen + (size_t)i * length, takes, MIN(length, blocks - i * length));
    }
}

/* The kinds share the pairs of islands by their credit, and each keeps a part whatever that is. */
static uint32_t kind_at(const Rounds *rounds, double place) {
    const double *credit = rounds->credit, even = 0.3;
    uint32_t step = rounds->training.market_count > 1 ? 1 : 2, kind = 0;
    double total = 0;
    for (uint32_t k = 0; k < KIND_COUNT; k += step) total += credit[k];
    while (kind + step < KIND_COUNT && (place -= even * step / KIND_COUNT + (1 - even) * credit[kind] / total) > 0)
        kind += step;
    return kind;
}

/* Gives each island its task in the next round. Neighbours are of one kind, and have opposite halves of the time. */
static bool plan_round(Rounds *rounds, Error *error) {
    uint32_t round = rounds->joined.round_count, islands = settings_of(rounds)->islands,
             blocks = rounds->training.panel.block_count, pairs = (islands + 1) / 2;
    Random random = random_branch(random_branch(rounds->trial->random, UINT64_MAX), round);
    double offset = random_unit(&random);
    for (uint32_t i = 0, pair; pair = i / 2, i < islands; i++) {
        uint8_t *seen = rounds->seen_blocks + (size_t)i * blocks;
        rounds->tasks[i].kind = kind_at(rounds, (pair + offset) / pairs);
        draw_features(rounds, &rounds->tasks[i], random_branch(random, 2UL * i));
        if (i % 2 == 0) draw_half(seen, blocks, stretch_length(&rounds->training), random_branch(random, 2UL * i + 1));
        for (uint32_t block = 0; i % 2 && block < blocks; block++) seen[block] = !(seen - blocks)[block];
    }
    device_rewind(&rounds->round_memory);
    rounds->sent_blocks = DEVICE_SHARE(&rounds->round_memory, rounds->seen_blocks, (size_t)islands * blocks);
    return device_finish(&rounds->round_memory, error);
}

/* Adds those that have a weight, and all standing ones. */
static bool admit(Rounds *rounds, DeviceWork *room, const Ensemble *found, double gain, Error *error) {
    Ensemble *joined = &rounds->joined;
    uint32_t before = joined->count;
    TRY(ensemble_append_gains(joined, &gain, 1, error));
    for (const Member *member = found->members; member < found->members + found->count; member++)
        if (member->weight > 0 || member->kind != MEMBER_NETWORK) TRY(ensemble_append(joined, member, 1, error));
    note_progress(rounds);
    discount_costs(rounds);
    return join_members(&rounds->training, room, rounds->trial->strategy.window, joined->members + before,
                        joined->count - before, error) &&
           plan_round(rounds, error);
}

/* Each member is a candidate of its own, unless they go `together` with the others of their side of the hedge. */
static bool weigh(const Rounds *rounds, DeviceWork *room, Ensemble *found, bool together, const uint8_t *seen_blocks,
                  Trust trust, double *gain, Error *error) {
    uint32_t *candidate_of;
    TRY(ALLOCATE(candidate_of, found->count, error));
    for (uint32_t i = 0; i < found->count; i++) candidate_of[i] = together ? found->members[i].hedged : i;
    Applicants applicants = {
        together ? 2 : found->count, found->count, found->members, candidate_of, seen_blocks, trust};
    bool ok = weigh_applicants(&rounds->training, room, rounds->trial->strategy.window, &applicants, gain, error);
    memory_free(candidate_of);
    return ok;
}

bool rounds_create(Rounds *rounds, Trial *trial, DeviceWork *room, Error *error) {
    Ensemble standing = {0};
    double gain;
    *rounds = (Rounds){trial, .credit = {1, 1, 0.4, 0.4}, .round_memory.device = room->device};
    for (int is_wide = 0; is_wide < 2; is_wide++)
        rounds->pools[is_wide].count =
            list_searched_features(&trial->strategy.features, is_wide, rounds->pools[is_wide].features);
    bool ok = training_panel_create(&rounds->training, trial, error) &&
              ALLOCATE(rounds->tasks, settings_of(rounds)->islands, error) &&
              ALLOCATE(rounds->seen_blocks, (size_t)settings_of(rounds)->islands * rounds->training.panel.block_count,
                       error) &&
              join_members(&rounds->training, room, trial->strategy.window, NULL, 0, error) &&
              standing_members(&standing, &trial->strategy, error) &&
              weigh(rounds, room, &standing, false, NULL, OF_STANDING, &gain, error) &&
              admit(rounds, room, &standing, gain, error);
    ensemble_destroy(&standing);
    return ok;
}

void rounds_destroy(Rounds *rounds) {
    training_panel_destroy(&rounds->training);
    ensemble_destroy(&rounds->joined);
    device_release(&rounds->round_memory);
    memory_free(rounds->tasks);
    memory_free(rounds->seen_blocks);
}

/* Makes the aim again from the members, a round at a time, which gives the bits that it had. */
static bool rejoin(Rounds *rounds, DeviceWork *room, Error *error) {
    const TrainingPanel *training = &rounds->training;
    const Ensemble *joined = &rounds->joined;
    device_clear(room, training->trading.aim, book_floats(&training->panel, &training->trading) * sizeof(float));
    for (uint32_t first = 0, end = 0; first < joined->count; first = end) {
        while (end < joined->count && joined->members[end].round == joined->members[first].round) end++;
        TRY(join_members(training, room, rounds->trial->strategy.window, joined->members + first, end - first, error));
    }
    return plan_round(rounds, error);
}

bool rounds_inherit(Rounds *rounds, DeviceWork *room, const Ensemble *inherited, Error *error) {
    Ensemble copy = {0};
    double gain = 0;
    bool ok = ensemble_append(&copy, inherited->members, inherited->count, error);
    for (Member *member = copy.members; ok && member < copy.members + copy.count; member++)
        member->round = member->generation = 0;
    ok = ok && weigh(rounds, room, &copy, true, NULL, OF_INHERITED, &gain, error);
    gain += rounds->joined.gains[--rounds->joined.round_count];
    ok = ok && admit(rounds, room, &copy, gain, error) && rejoin(rounds, room, error);
    ensemble_destroy(&copy);
    return ok;
}

bool rounds_weigh(const Rounds *rounds, DeviceWork *room, const Leader *leaders, Ensemble *found, double *gain,
                  Error *error) {
    uint32_t islands = settings_of(rounds)->islands;
    *found = (Ensemble){0};
    TRY(ALLOCATE(found->members, islands, error));
    for (; found->count < islands; found->count++) {
        const Leader *leader = &leaders[found->count];
        found->members[found->count] = (Member){MEMBER_NETWORK,     rounds->joined.round_count,
                                                leader->generation, leader->island,
                                                leader->member,     rounds->tasks[found->count].kind & KIND_IS_HEDGED,
                                                .weight = 1,        .factor = 1};
        TRY(genome_clone(&found->members[found->count].genome, &leader->genome, error));
    }
    return weigh(rounds, room, found, false, rounds->seen_blocks,
                 trust_in_leaders(islands, gain_until(&rounds->joined, rounds->joined.round_count - 1)), gain, error);
}

static void give_credit(Rounds *rounds, const Ensemble *found) {
    static const double KEPT = 0.7;
    double earned[KIND_COUNT] = {0}, islands[KIND_COUNT] = {0}, mean = 1e-9;
    for (uint32_t i = 0; i < found->count; i++) {
        earned[rounds->tasks[i].kind] += found->members[i].weight;
        islands[rounds->tasks[i].kind]++;
        mean += found->members[i].weight / found->count;
    }
    for (uint32_t k = 0; k < KIND_COUNT; k++)
        rounds->credit[k] = KEPT * rounds->credit[k] + earned[k] / fmax(islands[k], 1) / mean;
}

bool rounds_join(Rounds *rounds, DeviceWork *room, const Leader *leaders, Error *error) {
    Ensemble found;
    double gain;
    bool ok = rounds_weigh(rounds, room, leaders, &found, &gain, error);
    if (ok) give_credit(rounds, &found);
    ok = ok && admit(rounds, room, &found, gain, error);
    ensemble_destroy(&found);
    return ok;
}

void rounds_write(const Rounds *rounds, Buffer *bytes) {
    BUFFER_PUT(bytes, rounds->credit);
    members_write(&rounds->joined, bytes);
}

bool rounds_read(Rounds *rounds, DeviceWork *room, Cursor *bytes, Error *error) {
    CURSOR_GET(bytes, rounds->credit);
    TRY(members_read(&rounds->joined, strategy_shape(&rounds->trial->strategy), bytes, error));
    bool sound = rounds->joined.round_count > 0 && rounds->joined.count > 0;
    for (size_t k = 0; k < KIND_COUNT; k++) sound &= rounds->credit[k] >= 0 && rounds->credit[k] < 1e30;
    if (!sound) return FAIL(error, "the checkpoint's rounds are impossible");
    note_progress(rounds);
    discount_costs(rounds);
    return rejoin(rounds, room, error);
}
