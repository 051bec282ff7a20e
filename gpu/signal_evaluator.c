#include "gpu/signal_evaluator.h"

#include "data/base/memory.h"
#include "gpu/backend.h"
#include "gpu/engine.h"

typedef struct {
    bool loaded;
    uint32_t block_count;
} PanelState;

struct SignalEvaluator {
    SignalSetup setup;
    Backend backend;
    SignalEngine engine;
    PanelState *panels; /* [panel_count] */
    bool running;
    LaunchReport report;
};

static bool set_up(SignalEvaluator *evaluator, Error *error) {
    const SignalSetup *setup = &evaluator->setup;
    PanelShape shape = setup->shape;
    if (shape.window > MAX_WINDOW || shape.feature_count > FIRST_SLOT_SOURCE / MAX_WINDOW)
        return FAIL(error, "networks can read %d features of %d lags, but not %u of %u; lower `window` or `features`",
                    FIRST_SLOT_SOURCE / MAX_WINDOW, MAX_WINDOW, shape.feature_count, shape.window);
    BackendChoice choice;
    TRY(ALLOCATE(evaluator->panels, setup->panel_count, error));
    TRY(backend_choose(setup->hardware, KERNEL_SIGNALS, setup->work, &choice, error));
    evaluator->backend = choice.backend;
    TRY((choice.backend == BACKEND_CUDA ? cuda_signal_engine_create
                                        : cpu_signal_engine_create)(setup, &evaluator->engine, error));
    backend_explain(&choice, evaluator->engine.description);
    return true;
}

bool signal_evaluator_create(const SignalSetup *setup, SignalEvaluator **evaluator, Error *error) {
    TRY(ALLOCATE(*evaluator, 1, error));
    (*evaluator)->setup = *setup;
    if (set_up(*evaluator, error)) return true;
    signal_evaluator_destroy(*evaluator);
    *evaluator = NULL;
    return false;
}

void signal_evaluator_destroy(SignalEvaluator *evaluator) {
    if (!evaluator) return;
    if (evaluator->engine.state) evaluator->engine.destroy(evaluator->engine.state);
    memory_free(evaluator->panels);
    memory_free(evaluator);
}

Backend signal_evaluator_backend(const SignalEvaluator *evaluator) { return evaluator->backend; }
const char *signal_evaluator_description(const SignalEvaluator *evaluator) { return evaluator->engine.description; }
LaunchReport signal_evaluator_report(const SignalEvaluator *evaluator) { return evaluator->report; }

static bool check_idle(const SignalEvaluator *evaluator, Error *error) {
    return !evaluator->running || FAIL(error, "the last launch was not finished");
}

bool signal_evaluator_load(SignalEvaluator *evaluator, uint32_t index, const Panel *panel, Error *error) {
    TRY(check_idle(evaluator, error));
    if (index >= evaluator->setup.panel_count) return FAIL(error, "the evaluator has no panel %u", index);
    bool rising = panel->first_slot[0] == 0;
    for (uint32_t i = 0; i < panel->block_count; i++) rising &= panel->first_slot[i] <= panel->first_slot[i + 1];
    if (!rising) return FAIL(error, "the slots of panel %u are out of order", index);
    evaluator->panels[index].loaded = false;
    TRY(evaluator->engine.load(evaluator->engine.state, index, panel, error));
    evaluator->panels[index] = (PanelState){true, panel->block_count};
    return true;
}

static bool check_job(const SignalEvaluator *evaluator, const Networks *networks, const SignalJob *job, Error *error) {
    const SignalSetup *setup = &evaluator->setup;
    if (job->panel >= setup->panel_count || !evaluator->panels[job->panel].loaded)
        return FAIL(error, "a job reads panel %u, which was not loaded", job->panel);
    if (!range_ends_within(job->networks, networks->count)) return FAIL(error, "a job lies outside its batch");
    if (job->reward >= setup->shape.reward_count || job->cost >= setup->shape.cost_count)
        return FAIL(error, "a job reads reward %u and cost %u, which the panels lack", job->reward, job->cost);
    if (job->floor != -1 && job->floor != 0) return FAIL(error, "a job's floor is %g, not -1 or 0", job->floor);
    bool rising =
        job->block_count == 0 || job->blocks[job->block_count - 1] < evaluator->panels[job->panel].block_count;
    for (uint32_t i = 1; i < job->block_count; i++) rising &= job->blocks[i - 1] < job->blocks[i];
    return rising || FAIL(error, "a job's blocks are out of order, or outside panel %u", job->panel);
}

bool signal_evaluator_start(SignalEvaluator *evaluator, const SignalBatch *batch, SignalScore *scores, Error *error) {
    TRY(check_idle(evaluator, error));
    uint64_t score_count = 0;
    for (uint32_t i = 0; i < batch->job_count; i++) {
        TRY(check_job(evaluator, &batch->networks, &batch->jobs[i], error));
        score_count += batch->jobs[i].networks.count;
    }
    if (score_count > INT32_MAX) return FAIL(error, "a batch has too many scores; lower `population` or `islands`");
    evaluator->report = (LaunchReport){0};
    if (score_count == 0) return true;
    evaluator->running = evaluator->engine.start(evaluator->engine.state, batch, scores, error);
    return evaluator->running;
}

bool signal_evaluator_finish(SignalEvaluator *evaluator, Error *error) {
    if (!evaluator->running) return true;
    evaluator->running = false;
    return evaluator->engine.finish(evaluator->engine.state, &evaluator->report, error);
}

bool signal_evaluator_score(SignalEvaluator *evaluator, const SignalBatch *batch, SignalScore *scores, Error *error) {
    return signal_evaluator_start(evaluator, batch, scores, error) && signal_evaluator_finish(evaluator, error);
}
