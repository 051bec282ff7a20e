/* The CUDA back end for signal networks: keeps the panels, and sends each batch in one transfer. */
#include "gpu/cuda/signal_launch.cuh"

extern "C" {
#include "gpu/engine.h"
}

namespace {

struct CudaSignalEngine {
    const SignalSetup *setup;
    GpuLink link;
    CudaMemory *panel_memory; /* [panel_count] */
    Panel *panels;            /* [panel_count], with the device's pointers */
    CudaMemory batch_memory;
    SignalPlan plan;
};

/* A panel's values, and right after them its table of slots. */
struct PanelBytes {
    const char *values, *first_slot;
    size_t value_bytes;
};

void copy_panel_bytes(const void *context, size_t offset, size_t size, char *to) {
    const PanelBytes &panel = *static_cast<const PanelBytes *>(context);
    size_t of_values = offset < panel.value_bytes ? MIN(size, panel.value_bytes - offset) : 0;
    if (of_values) memcpy(to, panel.values + offset, of_values);
    if (size > of_values)
        memcpy(to + of_values, panel.first_slot + (offset + of_values - panel.value_bytes), size - of_values);
}

bool load_panel(void *state, uint32_t index, const Panel *panel, Error *error) {
    CudaSignalEngine &engine = *static_cast<CudaSignalEngine *>(state);
    const PanelBytes from = {
        reinterpret_cast<const char *>(panel->values), reinterpret_cast<const char *>(panel->first_slot),
        panel_offset(engine.setup->shape, panel->first_slot[panel->block_count], 0) * sizeof(float)};
    const size_t bytes = from.value_bytes + ((size_t)panel->block_count + 1) * sizeof(uint32_t);
    CudaMemory &memory = engine.panel_memory[index];
    TRY(link_use(engine.link, error) && device_reserve(memory, bytes, "use fewer `features` or `symbols`", error));
    engine.panels[index] = {panel->block_count, reinterpret_cast<uint32_t *>(memory.bytes + from.value_bytes),
                            reinterpret_cast<float *>(memory.bytes)};
    return link_upload(engine.link, memory.bytes, bytes, copy_panel_bytes, &from, error);
}

void list_blocks(const SignalBatch &batch, uint32_t *listed) {
    for (const SignalJob *job = batch.jobs; job < batch.jobs + batch.job_count; listed += job++->block_count)
        if (job->block_count) memcpy(listed, job->blocks, job->block_count * sizeof *listed);
}

bool send_batch(CudaSignalEngine &engine, const SignalBatch &batch, uint32_t blocks, SignalArguments &a, Error *error) {
    const SignalPlan &plan = engine.plan;
    const uint32_t none = 0, panel_count = engine.setup->panel_count;
    GpuLink &link = engine.link;
    Carver carver;
    const size_t taken = carver.take<uint32_t>(1), panels = carver.take<Panel>(panel_count),
                 listed = carver.take<uint32_t>(plan.listed_blocks),
                 groups = carver.take<SignalGroup>(plan.group_count), images = carver.take<char>(plan.image_bytes),
                 without_networks = carver.used;
    const NetworkOffsets networks(carver, batch.networks);
    const size_t sent = plan.plain_count ? carver.used : without_networks;
    const size_t sums = carver.take<float2>(plan.sum_count), scores = carver.take<SignalScore>(plan.score_count),
                 plain = carver.take<float>((size_t)blocks * SIGNAL_WARPS * plan.most_plain_slots * WARP);
    TRY(link_use(link, error) && pinned_reserve(link.outgoing, sent, error) &&
        device_reserve(engine.batch_memory, carver.used, "lower `population` or `islands`", error));

    char *device = engine.batch_memory.bytes;
    a.tasks_taken = link_stage(link, device, taken, &none, 1);
    a.panels = link_stage(link, device, panels, engine.panels, panel_count);
    a.groups = link_stage(link, device, groups, plan.groups, plan.group_count);
    if (plan.plain_count) a.networks = link_stage_networks(link, device, networks, batch.networks);
    list_blocks(batch, reinterpret_cast<uint32_t *>(link.outgoing.bytes + listed));
    signal_plan_write_images(&plan, &batch.networks, a.shape, link.outgoing.bytes + images);
    a.listed_blocks = reinterpret_cast<uint32_t *>(device + listed);
    a.images = device + images;
    a.sums = reinterpret_cast<float2 *>(device + sums);
    a.scores = reinterpret_cast<SignalScore *>(device + scores);
    a.plain = {reinterpret_cast<float *>(device + plain), plan.most_plain_slots};
    return link_send(link, device, sent, error);
}

bool start_batch(void *state, const SignalBatch *batch, SignalScore *scores, Error *error) {
    CudaSignalEngine &engine = *static_cast<CudaSignalEngine *>(state);
    const SignalPlan &plan = engine.plan;
    GpuLink &link = engine.link;
    TRY(signal_plan_batch(&engine.plan, batch, engine.setup->shape, link.shared_limit, error));
    SignalArguments arguments = {};
    arguments.shape = engine.setup->shape;
    arguments.group_count = plan.group_count;
    arguments.task_count = plan.group_count * plan.most_tiles;
    const uint32_t blocks = MIN(arguments.task_count, RESIDENT_BLOCKS * link.processors);
    TRY(send_batch(engine, *batch, blocks, arguments, error));
    auto launch = [&] { return launch_signal_kernel(arguments, blocks, plan.shared_bytes, link.stream); };
    return link_launch(link, launch, arguments.scores, scores, plan.score_count * sizeof(SignalScore), error);
}

bool finish_batch(void *state, LaunchReport *report, Error *error) {
    const CudaSignalEngine &engine = *static_cast<CudaSignalEngine *>(state);
    report->slow_share = (double)engine.plan.plain_count / engine.plan.score_count;
    return link_finish(engine.link, &report->kernel_seconds, error);
}

void destroy(void *state) {
    CudaSignalEngine *engine = static_cast<CudaSignalEngine *>(state);
    link_close(engine->link);
    for (uint32_t i = 0; engine->panel_memory && i < engine->setup->panel_count; i++)
        cudaFree(engine->panel_memory[i].bytes);
    cudaFree(engine->batch_memory.bytes);
    signal_plan_destroy(&engine->plan);
    memory_free(engine->panel_memory);
    memory_free(engine->panels);
    memory_free(engine);
}

} // namespace

bool cuda_signal_engine_create(const SignalSetup *setup, SignalEngine *created, Error *error) {
    CudaSignalEngine *engine;
    TRY(ALLOCATE(engine, 1, error));
    *created = {engine, "", load_panel, start_batch, finish_batch, destroy};
    engine->setup = setup;
    return link_open(engine->link, setup->hardware, created->description, error) &&
           ALLOCATE(engine->panel_memory, setup->panel_count, error) &&
           ALLOCATE(engine->panels, setup->panel_count, error);
}
