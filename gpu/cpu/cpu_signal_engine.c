/* The CPU back end for signal networks: shares a batch out over the threads. */
#include <omp.h>

#include "data/base/clock.h"
#include "data/base/memory.h"
#include "gpu/cpu/cpu_kernel.h"
#include "gpu/engine.h"

/* Groups are made smaller, down to LEAST_GROUP networks, until each thread can expect this many. */
enum { GROUPS_A_THREAD = 2, LEAST_GROUP = 8 };

typedef struct {
    uint32_t job, first_score;
    Range networks;
} SignalShare;

typedef struct {
    const SignalSetup *setup;
    const CpuKernel *kernel;
    Panel *panels; /* [panel_count] */
    int thread_count;
    Workspace *workspaces; /* [thread_count] */
    SignalShare *shares;
    size_t share_count, share_capacity;
    double seconds;
} CpuSignalEngine;

static bool load_panel(void *state, uint32_t index, const Panel *panel, Error *error) {
    (void)error;
    ((CpuSignalEngine *)state)->panels[index] = *panel;
    return true;
}

static bool share_out(CpuSignalEngine *cpu, const SignalBatch *batch, Error *error) {
    uint32_t score_count = 0;
    for (uint32_t job = 0; job < batch->job_count; job++) score_count += batch->jobs[job].networks.count;
    uint32_t largest =
        MIN(MAX(score_count / (GROUPS_A_THREAD * (uint32_t)cpu->thread_count), LEAST_GROUP), SIGNAL_GROUP);
    cpu->share_count = 0;
    for (uint32_t job = 0, first_score = 0; job < batch->job_count; job++) {
        Range left = batch->jobs[job].networks;
        uint32_t groups = (left.count + largest - 1) / largest;
        TRY(RESERVE(cpu->shares, cpu->share_capacity, cpu->share_count + groups, error));
        for (; groups; groups--) {
            uint32_t count = left.count / groups;
            cpu->shares[cpu->share_count++] = (SignalShare){job, first_score, {left.first, count}};
            left = (Range){left.first + count, left.count - count};
            first_score += count;
        }
    }
    return true;
}

static bool reserve_workspaces(CpuSignalEngine *cpu, const Networks *networks, Error *error) {
    size_t planes = plane_count(cpu->setup->shape), slots = 0, connections = 0;
    for (uint32_t i = 0; i < networks->count; i++) slots = MAX(slots, networks->slot_count[i]);
    for (const SignalShare *share = cpu->shares; share < cpu->shares + cpu->share_count; share++) {
        const uint32_t *first_row = networks->first_row + share->networks.first;
        connections = MAX(connections, networks->first_connection[first_row[share->networks.count]] -
                                           networks->first_connection[first_row[0]]);
    }
    for (int i = 0; i < cpu->thread_count; i++)
        TRY(workspace_reserve(&cpu->workspaces[i], (planes + slots) * LONGEST_STRIDE, 2 * planes + connections, error));
    return true;
}

static bool score_batch(void *state, const SignalBatch *batch, SignalScore *scores, Error *error) {
    CpuSignalEngine *cpu = state;
    TRY(share_out(cpu, batch, error) && reserve_workspaces(cpu, &batch->networks, error));
    double start = clock_seconds();
#pragma omp parallel for schedule(dynamic) num_threads(cpu->thread_count) if (cpu->share_count > 1)
    for (size_t i = 0; i < cpu->share_count; i++) {
        SignalShare share = cpu->shares[i];
        const SignalJob *job = &batch->jobs[share.job];
        const Workspace *workspace = &cpu->workspaces[omp_get_thread_num()];
        SignalTask task = {.networks = &batch->networks,
                           .job = job,
                           .panel = &cpu->panels[job->panel],
                           .shape = cpu->setup->shape,
                           .cells = aligned_cells(workspace),
                           .indices = workspace->indices};
        cpu->kernel->score_signals(&task, share.networks, scores + share.first_score);
    }
    cpu->seconds = clock_seconds() - start;
    return true;
}

static bool report_batch(void *state, LaunchReport *report, Error *error) {
    (void)error;
    *report = (LaunchReport){.kernel_seconds = ((CpuSignalEngine *)state)->seconds};
    return true;
}

static void destroy_engine(void *state) {
    CpuSignalEngine *cpu = state;
    workspaces_destroy(cpu->workspaces, cpu->thread_count);
    memory_free(cpu->panels);
    memory_free(cpu->shares);
    memory_free(cpu);
}

bool cpu_signal_engine_create(const SignalSetup *setup, SignalEngine *engine, Error *error) {
    CpuSignalEngine *cpu;
    TRY(ALLOCATE(cpu, 1, error));
    *engine = (SignalEngine){
        .state = cpu, .load = load_panel, .start = score_batch, .finish = report_batch, .destroy = destroy_engine};
    cpu->setup = setup;
    cpu->thread_count = omp_get_max_threads();
    TRY(cpu_kernel_find(setup->hardware.vectors, &cpu->kernel, error));
    cpu_describe(cpu->kernel, cpu->thread_count, engine->description);
    return ALLOCATE(cpu->panels, setup->panel_count, error) &&
           ALLOCATE(cpu->workspaces, (size_t)cpu->thread_count, error);
}
