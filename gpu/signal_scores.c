#include "gpu/signal_scores.h"

#include <string.h>

#include "data/base/memory.h"
#include "data/base/parallel.h"
#include "gpu/signal_program.h"

typedef struct {
    SignalLaunch *launch;
    const Networks *networks;
    uint32_t window;
} Compiling;

/* Until a group is compiled, its `plane_count` says where its steps go. */
static bool compile_group(void *context, size_t index, Error *error) {
    const Compiling *work = context;
    SignalLaunch *launch = work->launch;
    SignalGroup *group = &launch->groups[index];
    ProgramSize size;
    TRY(signal_programs_compile(work->networks, launch->networks[index], work->window,
                                launch->inputs + group->first_input, launch->steps + group->plane_count,
                                group->plane_count, launch->first_step + group->first_score, &size, error));
    group->input_count = size.input_count;
    group->plane_count = size.plane_count;
    return true;
}

typedef struct {
    size_t groups, scores, inputs, steps;
    uint32_t chunks;
} LaunchSize;

static bool add_groups(SignalLaunch *launch, const Networks *networks, const SignalJob *job, LaunchSize *size,
                       Error *error) {
    uint32_t count = (job->networks.count + GROUP_NETWORKS - 1) / GROUP_NETWORKS;
    TRY(RESERVE(launch->groups, launch->group_capacity, size->groups + count, error) &&
        RESERVE(launch->networks, launch->range_capacity, size->groups + count, error));
    for (Range left = job->networks; count > 0; count--) {
        Range own = launch->networks[size->groups] = (Range){left.first, left.count / count};
        const uint32_t *first_row = networks->first_row + own.first;
        launch->groups[size->groups++] = (SignalGroup){*job->panel,
                                                       job->reward,
                                                       job->takes_block,
                                                       (uint32_t)size->scores,
                                                       own.count,
                                                       (uint32_t)size->inputs,
                                                       .plane_count = (uint32_t)size->steps};
        size->scores += own.count;
        size->inputs += MIN(networks->first_connection[first_row[own.count]] - networks->first_connection[first_row[0]],
                            job->panel->input_count);
        size->steps += most_steps(networks, own);
        size->chunks = MAX(size->chunks, job->panel->chunk_count);
        left = (Range){left.first + own.count, left.count - own.count};
    }
    return MAX(size->steps, size->groups * size->chunks) < INT32_MAX ||
           FAIL(error, "a launch has too many networks; lower `population` or `islands`");
}

/* The groups were given room for the longest programs, which is several times what they took. Returns the steps. */
static size_t close_gaps(SignalLaunch *launch, size_t group_count) {
    uint32_t filled = 0;
    for (SignalGroup *group = launch->groups; group < launch->groups + group_count; group++) {
        uint32_t *first_step = launch->first_step + group->first_score, first = first_step[0],
                 end = first_step[group->network_count - 1];
        while (!(launch->steps[end++].code & LAST_STEP)) continue;
        memmove(launch->steps + filled, launch->steps + first, (end - first) * sizeof *launch->steps);
        for (uint32_t n = 0; n < group->network_count; n++) first_step[n] -= first - filled;
        filled += group->step_count = end - first;
    }
    return filled;
}

bool signal_launch_reserve(SignalLaunch *launch, Error *error) {
    enum { USUAL_PROGRAMS_AND_SUMS = 4 << 20 };
    if (launch->work.device.is_gpu) device_take(&launch->work, (size_t)USUAL_SIGNAL_SCRATCH + USUAL_PROGRAMS_AND_SUMS);
    return device_finish(&launch->work, error);
}

bool signal_launch_score(SignalLaunch *launch, const Networks *networks, uint32_t window, const SignalJob *jobs,
                         uint32_t job_count, SignalScore *scores, Error *error) {
    LaunchSize size = {0};
    DeviceWork *work = &launch->work;
    for (uint32_t i = 0; i < job_count; i++) TRY(add_groups(launch, networks, &jobs[i], &size, error));
    TRY(RESERVE(launch->inputs, launch->input_capacity, size.inputs, error) &&
        RESERVE(launch->steps, launch->step_capacity, size.steps, error) &&
        RESERVE(launch->first_step, launch->first_step_capacity, size.scores, error) &&
        RESERVE(launch->counters, launch->counter_capacity, size.groups + 1, error) &&
        run_in_parallel(compile_group, &(Compiling){launch, networks, window}, size.groups,
                        worth_threads(size.scores) ? MANY_BARS : 0, error));
    SignalScoring step = {(uint32_t)size.groups, size.chunks, .score_count = (uint32_t)size.scores};
    size.steps = close_gaps(launch, size.groups);
    for (const SignalGroup *group = launch->groups; group < launch->groups + size.groups; group++) {
        step.most_steps = MAX(step.most_steps, group->step_count);
        step.most_inputs = MAX(step.most_inputs, group->input_count);
        step.most_scratch = MAX(step.most_scratch, group->plane_count - group->input_count);
    }
    memset(launch->counters, 0, (size.groups + 1) * sizeof *launch->counters);
    device_rewind(work);
    step.groups = DEVICE_SHARE(work, launch->groups, size.groups);
    step.inputs = DEVICE_SHARE(work, launch->inputs, size.inputs);
    step.first_step = DEVICE_SHARE(work, launch->first_step, size.scores);
    step.steps = DEVICE_SHARE(work, launch->steps, size.steps);
    step.counters = DEVICE_COPY(work, launch->counters, size.groups + 1);
    DEVICE_TAKE(work, step.sums, size.chunks * size.scores);
    step.scores = scores;
    device_run(work, SCORE_SIGNALS, &step, size.chunks * size.groups,
               ((size_t)step.most_inputs + step.most_scratch + 1) * MOST_STAGE_CELLS * sizeof(float));
    return device_finish(work, error);
}

void signal_launch_destroy(SignalLaunch *launch) {
    device_release(&launch->work);
    void *owned[] = {launch->groups,     launch->networks, launch->inputs,
                     launch->first_step, launch->counters, launch->steps};
    for (size_t i = 0; i < COUNT_OF(owned); i++) memory_free(owned[i]);
    *launch = (SignalLaunch){0};
}
