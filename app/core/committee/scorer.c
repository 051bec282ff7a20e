/* Scores networks' signals against their trial's rewards: a job for each island, and a launch for each crew. */
#include <math.h>
#include <omp.h>
#include <stdatomic.h>

#include "app/core/committee/assembly.h"
#include "app/core/committee/founders.h"
#include "app/core/network/packing.h"
#include "data/base/clock.h"
#include "data/base/memory.h"
#include "gpu/signal_scores.h"

/* Narrow islands look for the one simple rule: they pay more for a connection, and at first screen every pair. */
enum { NARROW_PRICE = 4, ROUNDS_WITH_PAIRS = 3 };

/* The memory that one task at a time works in. It grows as it is used. */
typedef struct {
    atomic_flag is_taken;
    DeviceWork work;
    SignalLaunch launch;
    SignalJob *jobs;

    /* For the screen. */
    Genome *screened;
    FounderGenes *genes;
    Outcome *outcomes;
    uint32_t *first_screened;
    Packer packer;
    struct {
        size_t jobs, screened, genes, outcomes, first_screened;
    } capacity;
} Room;

typedef struct {
    const ScorerSetup *setup;
    const SearchSettings *settings;
    Rounds *trials;
    Room *rooms; /* tasks may nest within a thread, so there is one for each that can be in hand */
    uint32_t room_count;
    DeviceWork on_host;
    SignalScore *scores; /* [islands][most_scored], in that */
    const Leader *leaders;
} SignalScorer;

static size_t most_scored(const SignalScorer *scorer) {
    return MAX(scorer->settings->evolution.population, MOST_SCREENED);
}

static Room *take_room(const SignalScorer *scorer, uint32_t first_choice) {
    uint32_t room = first_choice % scorer->room_count;
    while (atomic_flag_test_and_set(&scorer->rooms[room].is_taken)) room = (room + 1) % scorer->room_count;
    return &scorer->rooms[room];
}

static bool leave_room(Room *room, bool ok) {
    atomic_flag_clear(&room->is_taken);
    return ok;
}

static void room_destroy(Room *room) {
    device_release(&room->work);
    signal_launch_destroy(&room->launch);
    packer_destroy(&room->packer);
    void *owned[] = {room->jobs, room->screened, room->genes, room->outcomes, room->first_screened};
    for (size_t i = 0; i < COUNT_OF(owned); i++) memory_free(owned[i]);
}

static bool prepare_trial(void *context, size_t index, Error *error) {
    const SignalScorer *scorer = context;
    Room *room = take_room(scorer, 0);
    return leave_room(room, rounds_create(&scorer->trials[index], &scorer->setup->trials[index], &room->work, error));
}

static bool create(void **created, ScorerSetup *setup, Error *error) {
    Problem *problem = setup->trials->problem;
    SignalScorer *scorer;
    TRY(ALLOCATE(scorer, 1, error));
    *created = scorer;
    *scorer = (SignalScorer){setup, .settings = setup->settings};
    TRY(problem_open_device(problem, setup->hardware, setup->work, error) &&
        ALLOCATE(scorer->trials, setup->trial_count, error) && ALLOCATE(scorer->rooms, setup->islands.count, error));
    for (; scorer->room_count < setup->islands.count; scorer->room_count++)
        scorer->rooms[scorer->room_count] =
            (Room){.work.device = problem->device, .launch.work.device = problem->device};
    scorer->on_host = (DeviceWork){problem->device, .lies_on_host = true};
    DEVICE_TAKE(&scorer->on_host, scorer->scores, setup->islands.count * most_scored(scorer));
    setup->backend = problem->device.is_gpu ? BACKEND_CUDA : BACKEND_CPU;
    setup->description = problem->device_description;
    /* Before the panels, since on a full card they lose less by lying on the host. */
    for (uint32_t i = 0; i < MIN(scorer->room_count, (uint32_t)omp_get_max_threads()); i++)
        TRY(signal_launch_reserve(&scorer->rooms[i].launch, error));
    return device_finish(&scorer->on_host, error) &&
           trials_prepare(setup->trials, setup->trial_count, prepare_trial, scorer, error);
}

static void destroy(void *context) {
    SignalScorer *scorer = context;
    for (uint32_t t = 0; scorer->trials && t < scorer->setup->trial_count; t++) rounds_destroy(&scorer->trials[t]);
    for (uint32_t i = 0; i < scorer->room_count; i++) room_destroy(&scorer->rooms[i]);
    device_release(&scorer->on_host);
    memory_free(scorer->trials);
    memory_free(scorer->rooms);
    memory_free(scorer);
}

/* A network may earn either way round. The floor under its squares keeps a signal that is seldom on from winning. */
static Outcome outcome_of_score(const SignalScorer *scorer, const Rounds *rounds, SignalScore score,
                                double connections) {
    double squares = score.squares + 0.001 * rounds->training.earned_squares;
    double value =
        (squares > 0 ? fabsf(score.sum) / sqrt(squares) : 0) - scorer->settings->fitness.size_penalty * connections;
    float fitness = (float)between(value, -FITNESS_LIMIT, FITNESS_LIMIT);
    return (Outcome){fitness, fitness, 0};
}

static bool score_in(Room *room, const SignalScorer *scorer, Range islands, const Networks *networks,
                     const uint32_t *first_network, Outcome *outcomes, SearchWork *work, Error *error) {
    const Rounds *rounds = &scorer->trials[islands.first / scorer->settings->islands];
    const TrainingPanel *training = &rounds->training;
    size_t first = islands.first % scorer->settings->islands;
    const IslandTask *tasks = rounds->tasks + first;
    SignalScore *scores = scorer->scores + islands.first * most_scored(scorer);
    TRY(RESERVE(room->jobs, room->capacity.jobs, islands.count, error));
    for (size_t i = 0; i < islands.count; i++)
        room->jobs[i] = (SignalJob){{first_network[i], first_network[i + 1] - first_network[i]},
                                    &training->panel,
                                    training->trading.rewards[tasks[i].kind & KIND_IS_HEDGED],
                                    rounds->sent_blocks + (first + i) * training->panel.block_count};
    double start = clock_seconds();
    TRY(signal_launch_score(&room->launch, networks, scorer->settings->window, room->jobs, islands.count, scores,
                            error));
    work->evaluate_seconds += clock_seconds() - start;
    work->connections_evaluated +=
        networks->first_connection[networks->first_row[networks->count]] * training->cells / 2;
    for (size_t i = 0; i < islands.count; i++) {
        double price = tasks[i].kind & KIND_IS_WIDE ? 1 : NARROW_PRICE;
        for (uint32_t n = first_network[i]; n < first_network[i + 1]; n++)
            outcomes[n] = outcome_of_score(scorer, rounds, scores[n], network_connections(networks, n) * price);
    }
    return true;
}

/* A thread comes back to the room that its cache holds. */
static bool score(void *scorer, Range islands, const Networks *networks, const uint32_t *first_network,
                  Outcome *outcomes, SearchWork *work, Error *error) {
    Room *room = take_room(scorer, (uint32_t)omp_get_thread_num());
    return leave_room(room, score_in(room, scorer, islands, networks, first_network, outcomes, work, error));
}

static bool screen(Room *room, const SignalScorer *scorer, Range islands, const IslandPlan *plans, Arrivals *founders,
                   SearchWork *work, Error *error) {
    const Rounds *rounds = &scorer->trials[islands.first / scorer->settings->islands];
    const EvolutionSettings *evolution = &scorer->settings->evolution;
    size_t most = (size_t)islands.count * MOST_SCREENED;
    Random random = random_branch(random_branch(rounds->trial->random, UINT64_MAX - 1), plans->round);
    TRY(RESERVE(room->screened, room->capacity.screened, most, error) &&
        RESERVE(room->genes, room->capacity.genes, most, error) &&
        RESERVE(room->outcomes, room->capacity.outcomes, most, error) &&
        RESERVE(room->first_screened, room->capacity.first_screened, islands.count + 1, error));
    uint32_t *first = room->first_screened;
    first[0] = 0;
    for (uint32_t i = 0, own = islands.first % scorer->settings->islands; i < islands.count; i++, own++) {
        bool with_pairs = plans->round <= ROUNDS_WITH_PAIRS && !(rounds->tasks[own].kind & KIND_IS_WIDE);
        first[i + 1] = first[i] + list_screened(&plans[i], evolution, with_pairs, random_branch(random, own),
                                                room->screened + first[i], room->genes + first[i]);
    }
    TRY(packer_pack(&room->packer, room->screened, first[islands.count], error) &&
        score_in(room, scorer, islands, &room->packer.networks, first, room->outcomes, work, error));
    for (uint32_t i = 0; i < islands.count; i++) {
        uint32_t count = first[i + 1] - first[i], kept = MIN(count, evolution->population / 4);
        keep_fittest(room->screened + first[i], room->outcomes + first[i], count, kept);
        TRY(kept == 0 || arrivals_copy(&founders[i], room->screened + first[i], kept, error));
    }
    return true;
}

static bool plan(void *context, Range islands, uint32_t generation, IslandPlan *plans, Arrivals *arrivals,
                 SearchWork *work, Error *error) {
    const SignalScorer *scorer = context;
    const SearchSettings *settings = scorer->settings;
    const Rounds *rounds = &scorer->trials[islands.first / settings->islands];
    const IslandTask *task = &rounds->tasks[islands.first % settings->islands];
    for (uint32_t i = 0; i < islands.count; i++, task++)
        plans[i] = (IslandPlan){rounds->joined.round_count, (generation - 1) % settings->round_length == 0,
                                task->feature_count, task->features,
                                task->kind & KIND_IS_WIDE ? settings->evolution.gate_rate : 0};
    if (!plans->begins) return true;
    Room *room = take_room(scorer, (uint32_t)omp_get_thread_num());
    return leave_room(room, screen(room, scorer, islands, plans, arrivals, work, error));
}

static bool join_trial(void *context, size_t trial, Error *error) {
    const SignalScorer *scorer = context;
    const Leader *leaders = scorer->leaders + trial * scorer->settings->islands;
    if (trial_is_done(&scorer->setup->trials[trial])) return true;
    Room *room = take_room(scorer, 0);
    return leave_room(room, rounds_join(&scorer->trials[trial], &room->work, leaders, error));
}

static bool follow(void *context, const Leader *leaders, Error *error) {
    SignalScorer *scorer = context;
    scorer->leaders = leaders;
    return run_in_parallel(join_trial, scorer, scorer->setup->trial_count, MANY_BARS, error);
}

static bool assemble(void *context, uint32_t trial, const Leader *leaders, bool for_trading, Error *error) {
    const SignalScorer *scorer = context;
    const Rounds *rounds = &scorer->trials[trial];
    bool is_within_round = !trial_is_done(rounds->trial) && leaders->generation % scorer->settings->round_length != 0;
    Room *room = take_room(scorer, 0);
    return leave_room(room,
                      committee_assemble(rounds, &room->work, is_within_round ? leaders : NULL, for_trading, error));
}

static void save(const void *context, uint32_t trial, Buffer *bytes) {
    rounds_write(&((const SignalScorer *)context)->trials[trial], bytes);
}

static bool restore(void *context, uint32_t trial, Cursor *bytes, Error *error) {
    const SignalScorer *scorer = context;
    return rounds_read(&scorer->trials[trial], &scorer->rooms->work, bytes, error);
}

static bool inherit(void *context, uint32_t trial, const Ensemble *members, Error *error) {
    const SignalScorer *scorer = context;
    return rounds_inherit(&scorer->trials[trial], &scorer->rooms->work, members, error);
}

static double bytes_needed(const Problem *problem, const Timeline *timeline, uint32_t islands) {
    enum { FLOATS_A_CELL = 14, BYTES_A_BAR = 32 };
    double slots = 0, quads = 0, blocks = ceil((double)timeline->count / BLOCK_ROWS),
           books = problem->settings.islands + 1;
    for (uint32_t m = 0; m < problem->markets.count; m++) {
        uint32_t count = problem->periods[m].bars[PERIOD_TRAIN].count;
        if (count)
            slots += MIN(timeline->rows[m][count - 1] / BLOCK_ROWS - timeline->rows[m][0] / BLOCK_ROWS + 1, count);
    }
    quads = fmin(slots / QUAD_SLOTS + blocks, slots);
    double inputs = quads * problem->strategy.features.count * problem->strategy.window,
           factors = problem->markets.count > 1 ? problem->settings.portfolio.factors + FACTORS_AT_ONCE : 0;
    double room =
        books * (slots + blocks * (factors + 2)) + (slots / CHUNK_SLOTS + 1) * (double)product_count((size_t)books);
    return (inputs + slots * FLOATS_A_CELL + room) * BLOCK_ROWS * sizeof(float) +
           (double)timeline->first[timeline->count] * BYTES_A_BAR +
           (double)islands * MOST_SCREENED * (sizeof(Genome) + sizeof(FounderGenes) + sizeof(Outcome));
}

const Scorer SIGNAL_SCORER = {.kernel = KERNEL_SIGNALS,
                              .share_of_bars = 0.5,
                              .uses_device = true,
                              .bytes_needed = bytes_needed,
                              .create = create,
                              .destroy = destroy,
                              .plan = plan,
                              .score = score,
                              .follow = follow,
                              .assemble = assemble,
                              .save = save,
                              .restore = restore,
                              .inherit = inherit};
