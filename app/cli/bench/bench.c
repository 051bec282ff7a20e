#include "app/cli/bench/bench.h"

#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>

#include "app/cli/bench/timing.h"
#include "app/workflow/library/request.h"

/* A CPU takes as many of a workload's networks as make this many networks times bars for each thread. */
enum { CPU_THREAD_STEPS = 1 << 26 };
enum { JOB_MARKETS = 100, JOB_BARS = 5000, FEWEST_JOB_BARS = 1000 };
static const char *const STAGE_NAMES[STAGE_COUNT] = {"read",    "features", "start",   "search",
                                                     "targets", "replay",   "verdict", "store"};

#define STEP_NAME(constant, function, arguments) #function,
static const char *const STEP_NAMES[] = {SHARED_STEPS(STEP_NAME) "score_signals"};

typedef struct {
    Workload workload;
    KernelTiming kernel;
    GenerationTiming generation;
} Measurement;

typedef struct {
    char hardware[DESCRIPTION_SIZE];
    bool on_gpu;
    double ceiling; /* NaN on the CPU */
    size_t count;
    Measurement *measurements;
    bool has_job;
    JobTiming job;
} Bench;

static bool describe_hardware(Bench *bench, Hardware hardware, Error *error) {
    Evaluator *evaluator;
    TRY(evaluator_create(&(EvaluatorSetup){.hardware = hardware, .window = 1}, &evaluator, error));
    snprintf(bench->hardware, sizeof bench->hardware, "%s", evaluator_description(evaluator));
    bench->on_gpu = evaluator_backend(evaluator) == BACKEND_CUDA;
    bench->ceiling = NAN;
    evaluator_destroy(evaluator);
    return !bench->on_gpu || gpu_measure_ceiling(hardware.gpu, &bench->ceiling, error);
}

static Workload sized(Workload workload, const Settings *settings, bool on_gpu) {
    uint32_t affordable = (uint32_t)omp_get_max_threads() * (CPU_THREAD_STEPS / workload.bars / 16 * 16);
    if (!on_gpu) workload.networks = MIN(workload.networks, affordable);
    if (settings->network_count) workload.networks = settings->network_count;
    if (settings->bar_count) workload.bars = settings->bar_count;
    return workload;
}

static bool measure(Measurement *measurement, Hardware hardware, Error *error) {
    PreparedWorkload prepared;

    if (measurement->workload.markets)
        return time_signal_kernel(&measurement->workload, hardware, &measurement->kernel, error);
    bool ok = prepared_workload_create(&prepared, &measurement->workload, hardware, error) &&
              time_kernel(&prepared, &measurement->kernel, error) &&
              time_generation(&prepared, &measurement->generation, error);
    prepared_workload_destroy(&prepared);
    return ok;
}

static bool choose_workloads(Bench *bench, const char *wanted, Error *error) {
    char names[256] = "";
    TRY(ALLOCATE(bench->measurements, WORKLOAD_COUNT, error));
    for (size_t i = 0; i < WORKLOAD_COUNT; i++) {
        if (!*wanted || strcmp(wanted, WORKLOADS[i].name) == 0)
            bench->measurements[bench->count++].workload = WORKLOADS[i];
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i ? ", " : "", WORKLOADS[i].name);
    }
    bench->has_job = !*wanted || strcmp(wanted, "job") == 0;
    return bench->count || bench->has_job ||
           FAIL_USAGE(error, "`workload`: there is no '%s'; choose from %s, job", wanted, names);
}

enum { SEARCH_PARTS = 6, PART_COUNT = 8 };
static const char *const PART_NAMES[PART_COUNT] = {"breed",  "pack",     "transfer", "evaluate",
                                                   "select", "validate", "store",    "total"};

static double part_seconds(const GenerationTiming *timing, size_t part) {
    const SearchWork *work = &timing->work;
    return (double[PART_COUNT]){work->breed_seconds,    work->pack_seconds,   work->transfer_seconds,
                                work->evaluate_seconds, work->select_seconds, work->validate_seconds,
                                timing->store_seconds,  timing->seconds}[part];
}

static double rate_of(const Measurement *m) { return m->kernel.connections / m->kernel.seconds; }
static double mean_connections(const Measurement *m) {
    return m->kernel.connections / m->workload.bars / m->workload.networks;
}

static void put_measurement(Json *json, const Measurement *m, double ceiling) {
    char digest[17];
    snprintf(digest, sizeof digest, "%016" PRIx64, m->kernel.digest);
    json_begin_object(json, m->workload.name);
    json_put_integer(json, "networks", m->workload.networks);
    json_put_integer(json, "bars", m->workload.bars);
    json_put_integer(json, "fewest_connections", m->kernel.fewest_connections);
    json_put_number(json, "mean_connections", mean_connections(m));
    json_put_integer(json, "most_connections", m->kernel.most_connections);
    json_put_number(json, "kernel_seconds", m->kernel.seconds);
    json_put_number(json, "connections_per_second", rate_of(m));
    json_put_number(json, "share_of_ceiling", rate_of(m) / ceiling);
    json_put_number(json, "slow_share", m->kernel.slow_share);
    json_put_text(json, "digest", digest);
    if (!m->workload.markets) {
        json_put_integer(json, "networks_skipped", (int64_t)m->generation.work.networks_skipped);
        json_begin_object(json, "generation_seconds");
        for (size_t part = 0; part < PART_COUNT; part++)
            json_put_number(json, PART_NAMES[part], part_seconds(&m->generation, part));
        json_end_object(json);
    }
    json_end_object(json);
}

/* From bars in memory to the targets. */
static double fit_seconds(const JobTiming *job) {
    double seconds = 0;
    for (Stage stage = STAGE_FEATURES; stage <= STAGE_TARGETS; stage++) seconds += job->stage_seconds[stage];
    return seconds;
}

static double busy_share(const JobTiming *job) { return job->steps.in_any / fit_seconds(job); }

static double signal_rate(const JobTiming *job) {
    return job->work.connections_evaluated / job->steps.in_step[SCORE_SIGNALS];
}

static void put_job(Json *json, const JobTiming *job, double ceiling) {
    json_begin_object(json, "job");
    if (job->markets) { /* of a made-up panel */
        json_put_integer(json, "markets", job->markets);
        json_put_integer(json, "bars", job->bars);
    }
    json_begin_object(json, "seconds");
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        json_put_number(json, STAGE_NAMES[stage], job->stage_seconds[stage]);
    json_put_number(json, "fit", fit_seconds(job));
    json_put_number(json, "total", job->seconds);
    json_end_object(json);
    json_begin_object(json, "search_seconds");
    for (size_t part = 0; part < SEARCH_PARTS; part++)
        json_put_number(json, PART_NAMES[part], part_seconds(&(GenerationTiming){.work = job->work}, part));
    json_end_object(json);
    json_begin_object(json, "step_seconds");
    for (size_t step = 0; step < COUNT_OF(STEP_NAMES); step++)
        json_put_number(json, STEP_NAMES[step], job->steps.in_step[step]);
    json_end_object(json);
    json_put_number(json, "busy_share", busy_share(job));
    json_put_number(json, "connections_per_second", signal_rate(job));
    json_put_number(json, "share_of_ceiling", signal_rate(job) / ceiling);
    json_end_object(json);
}

static void put_bench(Json *json, const Bench *bench) {
    json_put_text(json, "backend", BACKEND_NAMES[bench->on_gpu ? BACKEND_CUDA : BACKEND_CPU]);
    json_put_text(json, "hardware", bench->hardware);
    json_put_number(json, "ceiling", bench->ceiling);
    json_begin_object(json, "workloads");
    for (size_t i = 0; i < bench->count; i++) put_measurement(json, &bench->measurements[i], bench->ceiling);
    json_end_object(json);
    if (bench->has_job) put_job(json, &bench->job, bench->ceiling);
}

static void page_kernels(Page *page, const Bench *bench) {
    Table table = {.alignment = "lrrrrrrr"};
    table_add_each(&table, "kernel|networks|bars|connections|ms|connections/s|of the ceiling|slow path");
    for (const Measurement *m = bench->measurements; m < bench->measurements + bench->count; m++) {
        table_add(&table, m->workload.name);
        table_add(&table, format_count(m->workload.networks).text);
        table_add(&table, format_count(m->workload.bars).text);
        table_addf(&table, "%.1f (%u-%u)", mean_connections(m), m->kernel.fewest_connections,
                   m->kernel.most_connections);
        table_addf(&table, "%.3f", 1e3 * m->kernel.seconds);
        table_addf(&table, "%.3g", rate_of(m));
        table_add(&table, format_percent(rate_of(m) / bench->ceiling, 1).text);
        table_add(&table, format_percent(m->kernel.slow_share, 1).text);
    }
    page_blank_line(page);
    page_table(page, &table);
}

static void page_generations(Page *page, const Bench *bench) {
    Table table = {.alignment = "lrrrrrrrr"};
    table_add(&table, "generation, ms");
    for (size_t part = 0; part < PART_COUNT; part++) table_add(&table, PART_NAMES[part]);
    for (const Measurement *m = bench->measurements; m < bench->measurements + bench->count; m++) {
        if (m->workload.markets) continue;
        table_add(&table, m->workload.name);
        for (size_t part = 0; part < PART_COUNT; part++)
            table_addf(&table, "%.3f", 1e3 * part_seconds(&m->generation, part));
    }
    page_blank_line(page);
    page_table(page, &table);
}

static void page_job(Page *page, const Bench *bench) {
    const JobTiming *job = &bench->job;
    Table table = {.alignment = "lrrrrrrrrr"};
    table_add(&table, "a committee's train, ms");
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) table_add(&table, STAGE_NAMES[stage]);
    table_add(&table, "total");
    if (job->markets)
        table_addf(&table, "%u markets of %s bars", job->markets, format_count(job->bars).text);
    else
        table_add(&table, "your prices");
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) table_addf(&table, "%.0f", 1e3 * job->stage_seconds[stage]);
    table_addf(&table, "%.0f", 1e3 * job->seconds);
    page_blank_line(page);
    page_table(page, &table);
    if (!bench->on_gpu) return;
    page_line(page, "The GPU was busy for %s of the fit, and scored signals at %s of the ceiling",
              format_percent(busy_share(job), 0).text, format_percent(signal_rate(job) / bench->ceiling, 0).text);
}

static void page_bench(Page *page, const Bench *bench) {
    page_line(page, "Hardware: %s", bench->hardware);
    if (bench->on_gpu) page_line(page, "Ceiling: %.3g loads a second from shared memory", bench->ceiling);
    if (bench->count) page_kernels(page, bench);
    /* Workloads of signals come last, and have no generations. */
    if (bench->count && !bench->measurements[0].workload.markets) page_generations(page, bench);
    if (bench->has_job) page_job(page, bench);
}

static bool bench_command(Task *task, Error *error) {
    const Settings *settings = &task->settings;
    Bench bench = {0};
    bool ok = choose_workloads(&bench, task->argument_count ? "job" : settings->workload, error) &&
              describe_hardware(&bench, settings->search.hardware, error);
    for (Measurement *m = bench.measurements; ok && m < bench.measurements + bench.count; m++) {
        m->workload = sized(m->workload, settings, bench.on_gpu);
        say_note(&task->messages, "Measuring %s", m->workload.name);
        ok = measure(m, settings->search.hardware, error);
    }
    if (!task->argument_count)
        bench.job = (JobTiming){JOB_MARKETS,
                                .bars = settings->bar_count ? MAX(settings->bar_count, FEWEST_JOB_BARS) : JOB_BARS};
    ok = ok && (!bench.has_job || time_job(task, &bench.job, error));
    if (ok) put_bench(&task->json, &bench);
    if (ok) page_bench(&task->page, &bench);
    memory_free(bench.measurements);
    return ok;
}

EvotradeStatus run_bench(EvotradeRequest *request) { return request_run(request, bench_command, NULL); }
