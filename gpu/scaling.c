#include "gpu/feature_tables.h"

#include "data/base/memory.h"
#include "data/base/parallel.h"

void list_pieces(Buffer *pieces, const Bars *bars, uint32_t market, Range range, uint32_t longest) {
    for (uint32_t bar = range.first, end = range.first + range.count; bar < end;) {
        Piece piece = {market, {bar, 0}};
        for (; bar < end && piece.bars.count < longest && bars_in_universe(bars, bar); bar++) piece.bars.count++;
        if (piece.bars.count)
            BUFFER_PUT(pieces, piece);
        else
            bar++;
    }
}

static void pool_moments(const Moments *moments, size_t piece_count, size_t step, double *centre, double *spread) {
    double count = 0, mean = 0, squares = 0;
    for (const Moments *piece = moments; piece < moments + piece_count * step; piece += step) {
        if (piece->count == 0) continue;
        double own = piece->sum / piece->count, gap = piece->first + own - mean,
               share = piece->count / (count + piece->count);
        squares += piece->squares - own * piece->sum + gap * gap * count * share;
        mean += gap * share;
        count += piece->count;
    }
    *centre = mean;
    *spread = squares > 0 ? sqrt(squares / count) : 0;
}

bool scaling_fit(Scaling *scaling, const FeatureTables *unscaled, const Bars *markets, const Range *training,
                 Error *error) {
    enum { LONGEST_PIECE = 1024 };
    DeviceWork work = {.device = unscaled->memory.device};
    Buffer pieces = {0};
    Moments *moments = NULL;
    Measuring step = {unscaled->series, .feature_count = unscaled->tables->feature_count};
    for (uint32_t m = 0; m < unscaled->count; m++) list_pieces(&pieces, &markets[m], m, training[m], LONGEST_PIECE);
    size_t piece_count = pieces.size / sizeof(Piece), count = piece_count * step.feature_count;
    bool ok = buffer_check(&pieces, error) && ALLOCATE(moments, count, error);
    if (ok) {
        step.pieces = device_share(&work, pieces.bytes, pieces.size);
        DEVICE_TAKE(&work, step.moments, count);
        device_run(&work, MEASURE_FEATURES, &step, piece_count, 0);
        device_read(&work, moments, step.moments, count * sizeof *moments);
    }
    ok = ok && device_finish(&work, error);
    for (uint32_t f = 0; ok && f < step.feature_count; f++)
        pool_moments(moments + f, piece_count, step.feature_count, &scaling->centre[f], &scaling->spread[f]);
    device_release(&work);
    buffer_destroy(&pieces);
    memory_free(moments);
    return ok;
}

void scaling_apply(const Scaling *scaling, FeatureTables *tables) {
    size_t feature_count = tables->tables->feature_count, bars = 0;
    for (uint32_t m = 0; m < tables->count; m++) bars += tables->tables[m].bars.count;
    tables->are_scaled = true;
#pragma omp parallel for schedule(dynamic) if (bars > BARS_WORTH_THREADS)
    for (size_t row = 0; row < tables->count * feature_count; row++) {
        const FeatureTable *table = &tables->tables[row / feature_count];
        size_t feature = row % feature_count;
        float *values = table->values + feature * table->bars.count;
        double centre = scaling->centre[feature], spread = scaling->spread[feature];
        for (size_t t = 0; t < table->bars.count; t++)
            values[t] = feature_scale(values[t], centre, spread, scaling->limit);
    }
}

bool feature_tables_copy(FeatureTables *part, const FeatureTables *whole, const Range *bars, Error *error) {
    *part = (FeatureTables){0};
    TRY(ALLOCATE(part->tables, whole->count, error));
    part->count = whole->count;
    for (uint32_t m = 0; m < whole->count; m++) {
        const FeatureTable *from = &whole->tables[m];
        size_t skipped = bars[m].first - from->bars.first, count = bars[m].count, series = from->feature_count;
        float *values;
        if (!DEVICE_TAKE(&part->memory, values, series * count)) break;
        part->tables[m] = (FeatureTable){from->feature_count, bars[m], values};
        for (size_t f = 0; count && f < series; f++)
            memcpy(values + f * count, from->values + f * from->bars.count + skipped, count * sizeof *values);
    }
    return device_finish(&part->memory, error);
}
