/* Sets the CUDA back end up: allocates its memory, and uploads the histories. */
#include "gpu/cuda/cuda_engine.cuh"

namespace {

/* A tile may run this far past a history's last bar. */
enum { TAIL_BARS = 4 * QUARTER_BARS + 1, UPLOADED_BARS = 1 << 16 };

template <class T> T *carve(Carver &carver, char *memory, size_t count) {
    return reinterpret_cast<T *>(reinterpret_cast<uintptr_t>(memory) + carver.take<T>(count));
}

/* Run once with no memory to learn the size, and again to place everything. */
size_t lay_out(CudaEngine &engine) {
    const EvaluatorSetup &setup = *engine.setup;
    const Capacity &capacity = setup.capacity;
    ScoreArguments &arguments = engine.arguments;
    char *memory = engine.memory.bytes;
    Carver carver;
    for (uint32_t i = 0; i < setup.history_count; i++) {
        size_t bars = setup.histories[i].bar_count;
        engine.histories[i].bar_count = (uint32_t)bars;
        engine.histories[i].features = carve<float>(carver, memory, setup.feature_count * bars + TAIL_BARS);
        engine.histories[i].quotes = carve<Quote>(carver, memory, bars + TAIL_BARS);
        engine.histories[i].extremes = carve<Extremes>(carver, memory, arguments.terms.extended ? bars + TAIL_BARS : 0);
    }
    arguments.histories = carve<DeviceHistory>(carver, memory, setup.history_count);
    arguments.scores = carve<Score>(carver, memory, capacity.scores);
    arguments.plain = {
        carve<float>(carver, memory, (size_t)engine.link.processors * DECIDER_WARPS * capacity.rows_each * WARP),
        capacity.rows_each};
    engine.device_planes = carve<uint2>(carver, memory, RECORD_WORDS + 1);
    engine.device_changes = carve<uint32_t>(carver, memory, RECORD_CHANGES + 1);
    Carver largest;
    PlanOffsets(largest, capacity.scores, capacity.scores);
    NetworkOffsets(largest, capacity.networks, (size_t)capacity.networks * capacity.rows_each,
                   (size_t)capacity.networks * capacity.connections_each);
    engine.device_batch = carve<char>(carver, memory, largest.used);
    return carver.used;
}

bool allocate(CudaEngine &engine, Error *error) {
    TRY(device_reserve(engine.memory, lay_out(engine), "lower `population`, `islands` or `max-connections`", error));
    lay_out(engine);
    return true;
}

template <class T> bool upload(const GpuLink &link, const T *to, const T *from, size_t count, Error *error) {
    const char *doing = "uploading the bars";
    return cuda_ok(cudaMemcpyAsync(const_cast<T *>(to), from, count * sizeof(T), cudaMemcpyHostToDevice, link.stream),
                   doing, error) &&
           link_wait(link, doing, error);
}

struct Prices {
    Quote quotes[UPLOADED_BARS];
    Extremes extremes[UPLOADED_BARS];
};

bool upload_history(const CudaEngine &engine, uint32_t index, Prices &prices, Error *error) {
    const History &history = engine.setup->histories[index];
    const DeviceHistory &device = engine.histories[index];
    for (uint32_t first = 0; first < history.bar_count; first += UPLOADED_BARS) {
        Range bars = {first, MIN(history.bar_count - first, (uint32_t)UPLOADED_BARS)};
        quotes_fill(&history, &engine.setup->rules, bars, prices.quotes, prices.extremes);
        TRY(upload(engine.link, device.quotes + first, prices.quotes, bars.count, error));
        if (engine.arguments.terms.extended)
            TRY(upload(engine.link, device.extremes + first, prices.extremes, bars.count, error));
    }
    return upload(engine.link, device.features, history.features,
                  (size_t)engine.setup->feature_count * history.bar_count, error);
}

bool upload_histories(const CudaEngine &engine, Error *error) {
    Prices *prices;
    bool ok = ALLOCATE(prices, 1, error);
    for (uint32_t i = 0; ok && i < engine.setup->history_count; i++) ok = upload_history(engine, i, *prices, error);
    memory_free(prices);
    return ok && upload(engine.link, engine.arguments.histories, engine.histories, engine.setup->history_count, error);
}

void destroy(void *state) {
    CudaEngine *engine = static_cast<CudaEngine *>(state);
    link_close(engine->link);
    cudaFree(engine->memory.bytes);
    plan_destroy(&engine->plan);
    memory_free(engine->histories);
    memory_free(engine);
}

} // namespace

bool cuda_engine_create(const EvaluatorSetup *setup, Engine *created, Error *error) {
    CudaEngine *engine;
    TRY(ALLOCATE(engine, 1, error));
    *created = {engine, "", cuda_start, cuda_finish, cuda_record, destroy};
    TRY(link_open(engine->link, setup->hardware, created->description, error));
    engine->setup = setup;
    ScoreArguments &arguments = engine->arguments;
    arguments.feature_count = setup->feature_count;
    arguments.window = setup->window;
    arguments.output_count = output_count_for(setup->rules.positions);
    arguments.terms = terms_for(&setup->rules);
    arguments.layout =
        shared_layout_for(setup->feature_count, setup->window, arguments.terms.extended, engine->link.shared_limit);
    return ALLOCATE(engine->histories, setup->history_count, error) && allocate(*engine, error) &&
           upload_histories(*engine, error);
}
