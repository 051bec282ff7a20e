/* Times the signal kernel on a committee's batch of made-up networks and panels. */
#include <string.h>

#include "app/cli/bench/launch_times.h"
#include "data/base/clock.h"
#include "gpu/signal_scores.h"

enum { INPUTS = 16 };

/* Every panel has the same values, in a copy of its own. */
typedef struct {
    Panel panel; /* on the host */
    PanelBlock *blocks;
    uint32_t *first_block, job_count, job_size;
    float *reward;
    uint8_t *takes_block; /* [job][block] */
    Genome *genomes;
    Packer packer;
} SignalWork;

static bool make_panel(SignalWork *work, uint32_t blocks, uint32_t markets, Error *error) {
    uint32_t quads = (markets + QUAD_SLOTS - 1) / QUAD_SLOTS, chunk = (CHUNK_SLOTS + markets - 1) / markets;
    Panel *panel = &work->panel;
    Random random = random_stream(1, RANDOM_WORKLOAD);
    *panel = (Panel){INPUTS, blocks, (blocks + chunk - 1) / chunk, blocks * markets, .quad_count = blocks * quads};
    size_t words = (size_t)INPUTS * panel->quad_count * BLOCK_ROWS, cells = (size_t)panel->slot_count * BLOCK_ROWS;
    TRY(ALLOCATE(work->blocks, blocks + 1, error) && ALLOCATE(work->first_block, panel->chunk_count + 1, error) &&
        ALLOCATE(panel->inputs, words, error) && ALLOCATE(work->reward, cells, error));
    for (uint32_t block = 0; block <= blocks; block++)
        work->blocks[block] = (PanelBlock){block * markets, block * quads};
    for (uint32_t i = 0; i <= panel->chunk_count; i++) work->first_block[i] = MIN(i * chunk, blocks);
    for (size_t i = 0; i < words * QUAD_SLOTS; i++)
        ((int8_t *)panel->inputs)[i] = (int8_t)(random_bell(&random) * INPUT_STEPS);
    for (size_t i = 0; i < cells; i++) work->reward[i] = random_bell(&random);
    return true;
}

/* Each job takes one block at random from every `choices`. */
static bool make_work(SignalWork *work, Workload *workload, Error *error) {
    uint32_t block_bars = BLOCK_ROWS * workload->markets, taken = (workload->bars + block_bars - 1) / block_bars,
             choices = workload->island_size ? 2 : 1;
    Random random = random_stream(3, RANDOM_WORKLOAD);
    workload->bars = taken * block_bars;
    work->job_size = workload->island_size ? workload->island_size : workload->networks;
    work->job_count = (workload->networks + work->job_size - 1) / work->job_size;
    TRY(make_panel(work, taken * choices, workload->markets, error) &&
        ALLOCATE(work->takes_block, (size_t)work->job_count * taken * choices, error) &&
        ALLOCATE(work->genomes, workload->networks, error));
    for (size_t i = 0; i < (size_t)work->job_count * taken; i++)
        work->takes_block[i * choices + random_below(&random, choices)] = true;
    for (uint32_t i = 0; i < workload->networks; i++)
        TRY(made_up_member(&work->genomes[i], INPUTS, random_branch(random_stream(2, RANDOM_WORKLOAD), i), error));
    return packer_pack(&work->packer, work->genomes, workload->networks, error);
}

typedef struct {
    DeviceWork memory, on_host;
    SignalScore *scores;
    SignalLaunch launch;
    Panel *panels;
    SignalJob *jobs;
} SentWork;

static bool send_work(SentWork *sent, const SignalWork *work, Hardware hardware, uint32_t panel_count, Error *error) {
    DeviceWork *memory = &sent->memory;
    const Panel *own = &work->panel;
    const float *reward = NULL;
    TRY(device_open(&memory->device, hardware, (WorkEstimate){0}, (char[DESCRIPTION_SIZE]){0}, error) &&
        ALLOCATE(sent->panels, panel_count, error) && ALLOCATE(sent->jobs, work->job_count, error));
    sent->launch.work.device = memory->device;
    sent->on_host = (DeviceWork){memory->device, .lies_on_host = true};
    DEVICE_TAKE(&sent->on_host, sent->scores, work->packer.networks.count);
    for (uint32_t i = 0; i < work->job_count; i++) {
        Panel *panel = &sent->panels[(uint64_t)i * panel_count / work->job_count];
        if (!panel->inputs) {
            *panel = *own;
            panel->blocks = DEVICE_SHARE(memory, work->blocks, own->block_count + 1);
            panel->first_block = DEVICE_SHARE(memory, work->first_block, own->chunk_count + 1);
            panel->inputs = DEVICE_COPY(memory, own->inputs, (size_t)INPUTS * own->quad_count * BLOCK_ROWS);
            reward = DEVICE_COPY(memory, work->reward, (size_t)own->slot_count * BLOCK_ROWS);
        }
        Range networks = {i * work->job_size, MIN(work->packer.networks.count - i * work->job_size, work->job_size)};
        sent->jobs[i] =
            (SignalJob){networks, panel, reward,
                        DEVICE_SHARE(memory, work->takes_block + (size_t)i * own->block_count, own->block_count)};
    }
    return device_finish(memory, error) && device_finish(&sent->on_host, error);
}

static void sent_work_destroy(SentWork *sent) {
    signal_launch_destroy(&sent->launch);
    device_release(&sent->memory);
    device_release(&sent->on_host);
    memory_free(sent->panels);
    memory_free(sent->jobs);
}

static bool time_launches(SentWork *sent, const SignalWork *work, KernelTiming *timing, Error *error) {
    LaunchTimes times = {.start = clock_seconds()};
    LaunchReport report = {0};
    do {
        step_times_start();
        bool ok = signal_launch_score(&sent->launch, &work->packer.networks, 1, sent->jobs, work->job_count,
                                      sent->scores, error);
        report.kernel_seconds = step_times_end().in_step[SCORE_SIGNALS];
        TRY(ok);
    } while (timing_add_launch(timing, &times, report));
    return true;
}

static bool check_score(const SignalWork *work, const SignalScore *scores, SentWork *portable, uint32_t network,
                        Error *error) {
    SignalJob job = portable->jobs[network / work->job_size];
    SignalScore *expected = portable->scores;
    job.networks = (Range){network, 1};
    TRY(signal_launch_score(&portable->launch, &work->packer.networks, 1, &job, 1, expected, error));
    return digest_of(expected, sizeof *expected) == digest_of(&scores[network], sizeof *expected) ||
           FAIL(error, "network %u scores otherwise in the portable CPU code", network);
}

bool time_signal_kernel(Workload *workload, Hardware hardware, KernelTiming *timing, Error *error) {
    const Hardware plainest = {.backend = BACKEND_CPU, .vectors = VECTORS_PORTABLE};
    SignalWork work = {0};
    SentWork sent = {0}, portable = {0};
    bool ok = make_work(&work, workload, error) && send_work(&sent, &work, hardware, workload->panels, error) &&
              time_launches(&sent, &work, timing, error) && send_work(&portable, &work, plainest, 1, error);
    for (uint32_t i = 0; ok && i < CHECKED_NETWORKS; i++)
        ok = check_score(&work, sent.scores, &portable, checked_network(i, workload->networks), error);
    if (ok) {
        timing_count_connections(timing, &work.packer.networks, workload->bars);
        timing->digest = digest_of(sent.scores, workload->networks * sizeof *sent.scores);
    }
    sent_work_destroy(&sent);
    sent_work_destroy(&portable);
    genomes_destroy(work.genomes, workload->networks);
    packer_destroy(&work.packer);
    void *arrays[] = {work.blocks, work.first_block, work.panel.inputs, work.reward, work.takes_block};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) memory_free(arrays[i]);
    return ok;
}
