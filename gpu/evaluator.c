#include "gpu/evaluator.h"

#include "data/base/memory.h"
#include "gpu/backend.h"
#include "gpu/engine.h"

struct Evaluator {
    EvaluatorSetup setup;
    History *histories;
    Backend backend;
    Engine engine;
    bool running;
    LaunchReport report;
};

static bool start_engine(Evaluator *evaluator, const PriceTable *prices, Error *error) {
    const EvaluatorSetup *setup = &evaluator->setup;
    BackendChoice choice;
    TRY(backend_choose(setup->hardware, KERNEL_ACCOUNTS, setup->work, &choice, error));
    evaluator->backend = choice.backend;
    TRY((choice.backend == BACKEND_CUDA ? cuda_engine_create : cpu_engine_create)(setup, prices, &evaluator->engine,
                                                                                  error));
    backend_explain(&choice, evaluator->engine.description);
    return true;
}

static bool set_up(Evaluator *evaluator, const EvaluatorSetup *setup, Error *error) {
    TRY(ALLOCATE(evaluator->histories, setup->history_count, error));
    for (uint32_t i = 0; i < setup->history_count; i++) evaluator->histories[i] = setup->histories[i];
    evaluator->setup = *setup;
    evaluator->setup.histories = evaluator->histories;
    PriceTable prices;
    bool ok = price_table_create(&prices, setup, error) && start_engine(evaluator, &prices, error);
    price_table_destroy(&prices);
    return ok;
}

bool evaluator_create(const EvaluatorSetup *setup, Evaluator **evaluator, Error *error) {
    TRY(ALLOCATE(*evaluator, 1, error));
    if (set_up(*evaluator, setup, error)) return true;
    evaluator_destroy(*evaluator);
    *evaluator = NULL;
    return false;
}

void evaluator_destroy(Evaluator *evaluator) {
    if (!evaluator) return;
    if (evaluator->engine.state) evaluator->engine.destroy(evaluator->engine.state);
    memory_free(evaluator->histories);
    memory_free(evaluator);
}

Backend evaluator_backend(const Evaluator *evaluator) { return evaluator->backend; }
const char *evaluator_description(const Evaluator *evaluator) { return evaluator->engine.description; }
LaunchReport evaluator_report(const Evaluator *evaluator) { return evaluator->report; }

static bool check_idle(const Evaluator *evaluator, Error *error) {
    return !evaluator->running || FAIL(error, "the last launch was not finished");
}

static bool check_networks(const Capacity *capacity, const Networks *networks, Error *error) {
    bool fits = networks->count <= capacity->networks;
#pragma omp parallel for reduction(&& : fits) if (networks->count > 8192)
    for (uint32_t network = 0; network < networks->count; network++)
        fits = fits && network_rows(networks, network) <= capacity->rows_each &&
               networks->slot_count[network] <= capacity->rows_each &&
               network_connections(networks, network) <= capacity->connections_each;
    return fits || FAIL(error, "a batch is larger than the evaluator was set up for");
}

static bool check_job(const EvaluatorSetup *setup, const Networks *networks, const Job *job, uint32_t least_bars,
                      Error *error) {
    if (job->history < setup->history_count && range_ends_within(job->networks, networks->count) &&
        range_ends_within(job->bars, setup->histories[job->history].bar_count) &&
        job->bars.first + 1 >= setup->window && job->bars.count >= least_bars)
        return true;
    return FAIL(error, "a job of %u bars from bar %u lies outside its history or batch", job->bars.count,
                job->bars.first);
}

bool evaluator_start(Evaluator *evaluator, const Batch *batch, Score *scores, Error *error) {
    const EvaluatorSetup *setup = &evaluator->setup;
    TRY(check_idle(evaluator, error) && check_networks(&setup->capacity, &batch->networks, error));
    uint64_t score_count = 0;
    for (uint32_t i = 0; i < batch->job_count; i++) {
        const Job *job = &batch->jobs[i];
        TRY(check_job(setup, &batch->networks, job, 2, error));
        if (job->first_score != score_count) return FAIL(error, "a job's scores do not follow those of the one before");
        score_count += job->networks.count;
    }
    if (score_count > setup->capacity.scores) return FAIL(error, "a batch has more scores than were set up for");
    evaluator->report = (LaunchReport){0};
    if (score_count == 0) return true;
    evaluator->running = evaluator->engine.start(evaluator->engine.state, batch, scores, error);
    return evaluator->running;
}

bool evaluator_finish(Evaluator *evaluator, Error *error) {
    if (!evaluator->running) return true;
    evaluator->running = false;
    return evaluator->engine.finish(evaluator->engine.state, &evaluator->report, error);
}

bool evaluator_score(Evaluator *evaluator, const Batch *batch, Score *scores, Error *error) {
    return evaluator_start(evaluator, batch, scores, error) && evaluator_finish(evaluator, error);
}

bool evaluator_record(Evaluator *evaluator, const Networks *networks, const Job *job, DecisionSink sink, void *context,
                      Error *error) {
    TRY(check_idle(evaluator, error) && check_networks(&evaluator->setup.capacity, networks, error));
    if (job->networks.count == 0 || job->bars.count == 0) return true;
    TRY(check_job(&evaluator->setup, networks, job, 1, error));
    return evaluator->engine.record(evaluator->engine.state, networks, job, sink, context, error);
}
