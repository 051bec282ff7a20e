#include "gpu/cuda/plan.h"

#include "data/base/memory.h"
#include "data/base/threads.h"
#include "gpu/quotes.h"

enum {
    TILE = 4 * QUARTER_BARS,
    LEAST_ROOM = 24 << 10,
    MOST_SHARED = 255 * SLOT_BYTES, /* a program counts the distance to its scratch in one byte */
    PROGRAM_LIMIT = 8 << 10,
    /* A group has room for this many deciders at least, and is made small enough for WANTED_DECIDERS if it can be. */
    LEAST_DECIDERS = 4,
    WANTED_DECIDERS = 14,
    SIZE_BUCKETS = 512,
};

struct NetworkSize {
    uint16_t bytes, slots;
};

struct JobSize {
    double work;
    uint32_t least_groups, first_group, group_count;
};

static uint32_t round_up(uint32_t bytes, uint32_t unit) { return (bytes + unit - 1) / unit * unit; }

SharedLayout shared_layout_for(uint32_t feature_count, uint32_t window, bool with_extremes, uint32_t limit) {
    SharedLayout layout = {.feature_cells = QUARTER_BARS + window - 1,
                           .limit = MIN(limit, MOST_SHARED) / SLOT_BYTES * SLOT_BYTES};
    uint32_t quotes = 2 * TILE * (uint32_t)sizeof(Quote),
             extremes = with_extremes ? 2 * TILE * (uint32_t)sizeof(Extremes) : 0;
    uint32_t features = round_up(feature_count * layout.feature_cells * CELL_BYTES, SLOT_BYTES);
    if (2 * features + quotes + extremes + CELL_BYTES + LEAST_ROOM <= layout.limit) layout.feature_bytes = features;
    layout.quotes = 2 * layout.feature_bytes;
    layout.extremes = layout.quotes + quotes;
    layout.queues = layout.extremes + extremes;
    layout.members = layout.queues + CELL_BYTES;
    return layout;
}

/* What is left for members, programs and scratch, less what aligning them can waste. */
static uint32_t room_of(const SharedLayout *layout) {
    return layout->limit - layout->members - SLOT_BYTES - 2 * CELL_BYTES;
}
static uint32_t program_limit(const SharedLayout *layout) { return MIN(PROGRAM_LIMIT, room_of(layout) / 8); }

/* A row takes a cell for its header and first connection, and one for each two more. */
static uint32_t program_bytes(const Networks *networks, uint32_t network) {
    return (network_rows(networks, network) + network_connections(networks, network) / 2) * CELL_BYTES;
}

static bool is_plain(const Networks *networks, uint32_t network, const SharedLayout *layout) {
    return layout->feature_bytes == 0 || program_bytes(networks, network) > program_limit(layout) ||
           networks->slot_count[network] * SLOT_BYTES * LEAST_DECIDERS > room_of(layout) / 2;
}

/* Each network's program size, or zero for the plain path, in one small array that the later passes read. */
static void measure_networks(Plan *plan, const Networks *networks, const SharedLayout *layout) {
#pragma omp parallel for if (worth_threads(networks->count / 8))
    for (uint32_t i = 0; i < networks->count; i++)
        plan->sizes[i] = is_plain(networks, i, layout) ? (struct NetworkSize){0}
                                                       : (struct NetworkSize){(uint16_t)program_bytes(networks, i),
                                                                              (uint16_t)networks->slot_count[i]};
}

static struct JobSize measure_job(const Plan *plan, const Job *job, const SharedLayout *layout) {
    uint64_t bytes = (uint64_t)job->networks.count * MEMBER_BYTES;
    struct NetworkSize most = {0};
    for (uint32_t i = 0; i < job->networks.count; i++) {
        struct NetworkSize size = plan->sizes[job->networks.first + i];
        bytes += size.bytes;
        most = (struct NetworkSize){MAX(most.bytes, size.bytes), MAX(most.slots, size.slots)};
    }
    uint32_t room = room_of(layout), scratch = MIN(WANTED_DECIDERS * (uint32_t)most.slots * SLOT_BYTES, room * 5 / 8);
    /* Dealing by size leaves a group at most one network above the mean. */
    uint32_t budget = room - scratch - most.bytes - MEMBER_BYTES;
    uint32_t least =
        MAX((uint32_t)((bytes + budget - 1) / budget), round_up(job->networks.count, GROUP_LIMIT) / GROUP_LIMIT);
    /* A network's time grows about as its bytes do: the member's part stands for its account. */
    return (struct JobSize){.work = (double)bytes * job->bars.count, .least_groups = least};
}

static void count_groups(Plan *plan, const Batch *batch, uint32_t processors) {
    double work = 0;
    uint32_t least = 0;
    for (uint32_t i = 0; i < batch->job_count; i++) {
        work += plan->jobs[i].work;
        least += plan->jobs[i].least_groups;
    }
    uint32_t wanted = round_up(least, processors);
    plan->group_count = plan->member_count = 0;
    for (uint32_t i = 0; i < batch->job_count; i++) {
        struct JobSize *job = &plan->jobs[i];
        uint32_t count = job->least_groups + (uint32_t)((wanted - least) * (job->work / work));
        job->first_group = plan->group_count;
        job->group_count = MIN(count, batch->jobs[i].networks.count);
        plan->group_count += job->group_count;
        plan->member_count += batch->jobs[i].networks.count;
    }
}

/* A counting sort: the plain networks first, then by falling program size. */
static void sort_by_size(Range range, const struct NetworkSize *sizes, uint32_t *sorted) {
    uint32_t starts[SIZE_BUCKETS + 2] = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t network = range.first; network < range.first + range.count; network++) {
            uint32_t cells = sizes[network].bytes / CELL_BYTES;
            uint32_t bucket = cells ? SIZE_BUCKETS + 1 - cells : 0;
            if (pass) sorted[starts[bucket]] = network;
            starts[bucket]++;
        }
        for (uint32_t bucket = 0, total = 0; !pass && bucket < SIZE_BUCKETS + 2; bucket++) {
            total += starts[bucket];
            starts[bucket] = total - starts[bucket];
        }
    }
}

_Static_assert(PROGRAM_LIMIT / CELL_BYTES <= SIZE_BUCKETS, "every program size has a bucket");

/* Deals the job's sorted networks round its groups, and lays out one of them. */
static void fill_group(Plan *plan, const Batch *batch, uint32_t job_index, uint32_t index, const SharedLayout *layout) {
    const Job *job = &batch->jobs[job_index];
    uint32_t groups = plan->jobs[job_index].group_count, each = job->networks.count / groups,
             extra = job->networks.count % groups;
    Group group = {
        .history = job->history,
        .first_bar = job->bars.first,
        .steps = job->bars.count - 1,
        .first_member = job->first_score + index * each + MIN(index, extra),
        .member_count = each + (index < extra),
    };
    uint32_t next = round_up(layout->members + group.member_count * MEMBER_BYTES, CELL_BYTES);
    for (uint32_t i = 0; i < group.member_count; i++) {
        uint32_t seat = i % 2 && i < each ? groups - 1 - index : index; /* back and forth, to even the groups out */
        uint32_t network = plan->sorted[job->first_score + i * groups + seat];
        uint32_t bytes = plan->sizes[network].bytes;
        plan->members[group.first_member + i] =
            (GroupMember){network, job->first_score + network - job->networks.first, next, bytes == 0};
        next += bytes;
        group.slot_count = MAX(group.slot_count, plan->sizes[network].slots);
    }
    group.scratch = round_up(next + CELL_BYTES, SLOT_BYTES); /* a program is read one cell ahead */
    uint32_t fitting =
        group.slot_count ? (layout->limit - group.scratch) / (group.slot_count * SLOT_BYTES) : DECIDER_WARPS;
    group.decider_count = MIN(MIN(fitting, DECIDER_WARPS), MAX(group.member_count, LEAST_DECIDERS));
    plan->groups[plan->jobs[job_index].first_group + index] = group;
}

bool plan_batch(Plan *plan, const Batch *batch, const SharedLayout *layout, uint32_t processors, Error *error) {
    bool threaded = batch->job_count > 1 && worth_threads(batch->networks.count / 8);
    TRY(RESERVE(plan->sizes, plan->size_capacity, batch->networks.count, error));
    measure_networks(plan, &batch->networks, layout);
    TRY(RESERVE(plan->jobs, plan->job_capacity, batch->job_count, error));
#pragma omp parallel for schedule(dynamic) if (threaded)
    for (uint32_t i = 0; i < batch->job_count; i++) plan->jobs[i] = measure_job(plan, &batch->jobs[i], layout);
    count_groups(plan, batch, processors);
    TRY(RESERVE(plan->groups, plan->group_capacity, plan->group_count, error));
    TRY(RESERVE(plan->members, plan->member_capacity, plan->member_count, error));
    TRY(RESERVE(plan->sorted, plan->sorted_capacity, plan->member_count, error));
#pragma omp parallel for schedule(dynamic) if (threaded)
    for (uint32_t i = 0; i < batch->job_count; i++) {
        sort_by_size(batch->jobs[i].networks, plan->sizes, plan->sorted + batch->jobs[i].first_score);
        for (uint32_t index = 0; index < plan->jobs[i].group_count; index++) fill_group(plan, batch, i, index, layout);
    }
    plan->shared_bytes = plan->plain_count = 0;
    for (uint32_t i = 0; i < plan->member_count; i++) plan->plain_count += plan->members[i].plain;
    for (const Group *group = plan->groups; group < plan->groups + plan->group_count; group++)
        plan->shared_bytes =
            MAX(plan->shared_bytes, group->scratch + group->decider_count * group->slot_count * SLOT_BYTES);
    return true;
}

void plan_destroy(Plan *plan) {
    memory_free(plan->groups);
    memory_free(plan->members);
    memory_free(plan->sizes);
    memory_free(plan->jobs);
    memory_free(plan->sorted);
    *plan = (Plan){0};
}
