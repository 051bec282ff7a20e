#include "app/workflow/records/stored_size.h"

#include <math.h>

/* Bytes, with each row's share of its key and of its page's slack. */
static const double FITNESS_BYTES = 18, GENOME_BYTES = 800, CHECKPOINT_BYTES = 150, EQUITY_BYTES = 22,
                    DECISION_BYTES = 13, TARGET_BYTES = 14, TRADE_BYTES = 36;

/* On real markets a decision changes in 0.15 to 0.4 of the bars. */
static const double CHANGES_A_BAR = 0.4, TRADES_A_BAR = 0.3;

static double bytes_of_bars(const Bars *markets, uint32_t count) {
    enum { OWN_COLUMNS = 7 };
    double values = 0;
    for (const Bars *bars = markets; bars < markets + count; bars++)
        values +=
            (double)bars->count * (OWN_COLUMNS + bars->extra_count + (bars->spread ? 1 : 0) + (bars->funding ? 1 : 0));
    return values * sizeof(double);
}

StoredSize stored_size_of(const SearchSettings *settings, Record record, const Bars *markets, uint32_t count,
                          uint32_t input_count, const Periods *periods) {
    double bars[PERIOD_COUNT] = {0}, longest = 0;
    for (uint32_t m = 0; m < count; m++) {
        for (int period = 0; period < PERIOD_COUNT; period++) bars[period] += periods[m].bars[period].count;
        double own = 0;
        for (int period = 0; period < PERIOD_COUNT; period++) own += periods[m].bars[period].count;
        longest = fmax(longest, own);
    }
    bool is_champion = settings->model == MODEL_CHAMPION;
    double searched = bars[PERIOD_TRAIN] + bars[PERIOD_VALIDATION], all = searched + bars[PERIOD_TEST];
    double members = (double)settings->islands * settings->evolution.population;
    double shrink = is_champion ? 1 : 0.55; /* a committee's networks are smaller, and more of them alike */
    double recorded = is_champion && record != RECORD_CHAMPION ? searched * CHANGES_A_BAR * DECISION_BYTES : 0;
    double trading = CHANGES_A_BAR * TARGET_BYTES + TRADES_A_BAR * TRADE_BYTES;
    /* The whole and its baselines; for one market, buy-and-hold alone stands beside it. */
    double curves = (count > 1 ? 4 : 2) * longest + (is_champion && count > 1 ? all : 0);
    return (StoredSize){
        .bars = bytes_of_bars(markets, count + input_count),
        .each_generation = members * shrink * FITNESS_BYTES +
                           (record == RECORD_ALL ? members : settings->islands) * (shrink * GENOME_BYTES + recorded),
        .checkpoints = 2 * members * shrink * CHECKPOINT_BYTES,
        .results = curves * EQUITY_BYTES + (is_champion ? all * (trading + CHANGES_A_BAR * DECISION_BYTES)
                                                        : (all - bars[PERIOD_TRAIN]) * trading),
        .test_results = bars[PERIOD_TEST] * (trading + EQUITY_BYTES * curves / all)};
}

double stored_size_on_disk(StoredSize size, uint32_t generations) {
    double next_checkpoint = size.checkpoints / 2;
    double log = fmax(fmax(size.bars, size.results), size.each_generation + next_checkpoint);
    return size.bars + generations * size.each_generation + size.checkpoints + next_checkpoint + size.results + log;
}
