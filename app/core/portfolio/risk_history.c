#include "app/core/portfolio/risk_history.h"

#include "data/base/memory.h"
#include "data/base/parallel.h"
#include "gpu/steps/steps.h"

typedef struct {
    RiskHistory *history;
    const Markets *markets;
    float *const *deviations;
    Timeline closes;
    int64_t *times; /* [row], as member_times gives them */
    PeriodCounter periods;
    uint32_t *period_of_row; /* plus one */
    uint32_t *row_of_model;
    RiskWindow *windows;
    bool *is_modelled; /* [market][model] */
    float *returns;    /* [market][period] */
} Fitting;

static bool list_renewals(Fitting *work, Error *error) {
    RiskHistory *history = work->history;
    for (uint32_t row = 0; row < work->closes.count; row++) {
        if (work->times[row] != INT64_MIN && period_begins(&work->periods, work->times[row], history->period)) {
            int64_t renewal = renewal_at(work->times[row], history->period);
            if (history->count == 0 || renewal > history->models[history->count - 1].renewal) {
                TRY(RESERVE(history->models, history->capacity, history->count + 1, error));
                work->row_of_model[history->count] = row;
                history->models[history->count++] = (RiskModel){.renewal = renewal};
            }
        }
        work->period_of_row[row] = (uint32_t)work->periods.count;
    }
    return true;
}

/* A model has the markets that were live at their last bar before it, unless that is forgotten. */
static void find_models_of(const Fitting *work, size_t m) {
    const uint32_t *rows = work->closes.rows[m];
    for (uint32_t model = 0, bars = 0; model < work->history->count; model++) {
        uint32_t row = work->row_of_model[model];
        while (bars < work->markets->bars[m].count && rows[bars] < row) bars++;
        work->is_modelled[m * work->history->count + model] =
            bars > 0 && bars_in_universe(&work->markets->bars[m], bars - 1) && work->deviations[m][bars - 1] > 0 &&
            !is_forgotten(&(PeriodCounter){.count = work->period_of_row[row]}, work->period_of_row[rows[bars - 1]]);
    }
}

static bool follow_market(void *context, size_t m, Error *error) {
    const Fitting *work = context;
    const double *close = work->markets->bars[m].close;
    float *returns = work->returns + m * (size_t)work->periods.count, sum = 0;
    for (uint32_t bar = 1, last = 0; bar < work->markets->bars[m].count; bar++) {
        uint32_t period = work->period_of_row[work->closes.rows[m][bar]];
        sum = (period == last ? sum : 0) + risk_return(close[bar], close[bar - 1], work->deviations[m][bar - 1]);
        if ((last = period)) returns[period - 1] = sum;
    }
    find_models_of(work, m);
    return (void)error, true;
}

static bool list_windows(Fitting *work, Error *error) {
    RiskHistory *history = work->history;
    uint32_t count = work->markets->count, *places = NULL, *by_symbol = NULL, listed = 0;
    bool ok = ALLOCATE(places, count, error) && ALLOCATE(by_symbol, count, error) &&
              places_by_symbol(work->markets->bars, count, places, error) &&
              ALLOCATE(work->windows, history->count, error) &&
              ALLOCATE(history->markets, (size_t)count * history->count, error);
    for (uint32_t m = 0; ok && m < count; m++) by_symbol[places[m]] = m;
    for (uint32_t model = 0; ok && model < history->count; model++) {
        uint32_t first = listed, before = work->period_of_row[work->row_of_model[model]] - 1,
                 rows = MIN(before, RISK_WINDOW);
        for (const uint32_t *m = by_symbol; m < by_symbol + count; m++)
            if (work->is_modelled[(size_t)*m * history->count + model]) history->markets[listed++] = *m;
        work->windows[model] = (RiskWindow){{first, listed - first}, {before - rows, rows}};
    }
    memory_free(places);
    memory_free(by_symbol);
    return ok;
}

static bool fit_models(const Fitting *work, Device device, Error *error) {
    RiskHistory *history = work->history;
    size_t factors = history->factors, listed = 0, most = 0;
    for (const RiskWindow *window = work->windows; window < work->windows + history->count; window++) {
        listed += window->markets.count;
        most = MAX(most, window->markets.count);
    }
    TRY(ALLOCATE(history->loadings, listed * factors, error) &&
        ALLOCATE(history->strengths, history->count * factors, error));
    DeviceWork memory = {.device = device};
    RiskFitting step = {DEVICE_SHARE(&memory, work->windows, history->count),
                        DEVICE_SHARE(&memory, history->markets, listed),
                        DEVICE_SHARE(&memory, work->returns, work->markets->count * (size_t)work->periods.count),
                        (uint32_t)work->periods.count, .factors = history->factors};
    DEVICE_TAKE(&memory, step.loadings, listed * factors);
    DEVICE_TAKE(&memory, step.strengths, history->count * factors);
    device_run(&memory, FIT_RISK_MODELS, &step, history->count,
               (most * RISK_WINDOW + (most + RISK_WINDOW) * MOST_LINE_FLOATS) * sizeof(float));
    device_read(&memory, history->loadings, step.loadings, listed * factors * sizeof(float));
    device_read(&memory, history->strengths, step.strengths, history->count * factors * sizeof(float));
    for (size_t i = 0; i < history->count; i++) {
        Range own = work->windows[i].markets;
        history->models[i] = (RiskModel){history->models[i].renewal, own.count, history->markets + own.first,
                                         history->loadings + own.first * factors, history->strengths + i * factors};
    }
    bool ok = device_finish(&memory, error);
    device_release(&memory);
    return ok;
}

bool risk_history_create(RiskHistory *history, const RiskSource *source, Error *error) {
    const Markets *markets = source->markets;
    Fitting work = {history, markets, .deviations = source->deviations};
    size_t count = markets->count;
    *history = (RiskHistory){source->factors, .period = source->period};
    if (source->factors == 0 || count < 2) return true;
    bool ok = timeline_create(&work.closes, markets->bars, NULL, markets->count, ALIGN_BY_CLOSE, error) &&
              member_times(&work.times, &work.closes, markets->bars, error) &&
              ALLOCATE(work.period_of_row, work.closes.count, error) &&
              ALLOCATE(work.row_of_model, work.closes.count, error) && list_renewals(&work, error) &&
              ALLOCATE(work.returns, count * (size_t)work.periods.count, error) &&
              ALLOCATE(work.is_modelled, count * history->count, error) &&
              run_in_parallel(follow_market, &work, count, (double)work.closes.first[work.closes.count], error) &&
              list_windows(&work, error) && fit_models(&work, source->device, error);
    void *owned[] = {work.times, work.period_of_row, work.row_of_model, work.windows, work.is_modelled, work.returns};
    for (size_t i = 0; i < COUNT_OF(owned); i++) memory_free(owned[i]);
    timeline_destroy(&work.closes);
    return ok;
}

void risk_history_destroy(RiskHistory *history) {
    void *owned[] = {history->models, history->markets, history->loadings, history->strengths};
    for (size_t i = 0; i < COUNT_OF(owned); i++) memory_free(owned[i]);
    *history = (RiskHistory){0};
}

const RiskModel *risk_model_at(const RiskHistory *history, int64_t time) {
    uint32_t low = 0;
    for (uint32_t high = history->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (history->models[middle].renewal <= renewal_at(time, history->period))
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &history->models[low - 1] : NULL;
}
