/* A user's program, written against the C that release 0.1.0 exported. It reads bars and prints their signals.
 * It is built twice: with the released declarations below, and with a new export as its header. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef EVOTRADE_HEADER_ONLY
typedef struct {
    int64_t time;
    double open, high, low, close, volume;
    const double *columns;
} EvotradeBar;

typedef struct {
    int32_t decision, settled, ruined;
    double target, position, entry_price, stop_price, take_profit_price;
} EvotradeSignal;

typedef struct EvotradeState EvotradeState;

enum { EVOTRADE_BAD_BAR = -1, EVOTRADE_WARMING_UP = 0, EVOTRADE_DECIDED = 1 };

#define EVOTRADE(name) evotrade_##name
size_t evotrade_state_size(void);
void evotrade_reset(EvotradeState *state);
int evotrade_step(EvotradeState *state, const EvotradeBar *bar, EvotradeSignal *signal);
void evotrade_start_flat(EvotradeState *state);
const char *evotrade_column_name(size_t index);
int64_t evotrade_bar_microseconds(void);
#endif

enum { BAD_BAR_INDEX = 1000, START_FLAT_INDEX = 2000 };

static void step(EvotradeState *state, const EvotradeBar *bar) {
    EvotradeSignal signal = {0};
    int result = EVOTRADE(step)(state, bar, &signal);
    printf("%d %d %d %d %.17g %.17g %.17g %.17g %.17g\n", result, signal.decision, signal.settled, signal.ruined,
           signal.target, signal.position, signal.entry_price, signal.stop_price, signal.take_profit_price);
}

int main(void) {
    EvotradeState *state = malloc(EVOTRADE(state_size)());
    if (!state) return 1;
    EVOTRADE(reset)(state);
    printf("sizes %zu %zu, results %d %d %d, bars of %lld, columns", sizeof(EvotradeBar), sizeof(EvotradeSignal),
           EVOTRADE_BAD_BAR, EVOTRADE_WARMING_UP, EVOTRADE_DECIDED, (long long)EVOTRADE(bar_microseconds)());
    for (size_t i = 0; EVOTRADE(column_name)(i); i++) printf(" %s", EVOTRADE(column_name)(i));
    printf("\n");

    struct {
        int64_t time;
        double open, high, low, close, volume, column;
    } row;
    for (int i = 0; fread(&row, sizeof row, 1, stdin) == 1; i++) {
        EvotradeBar bar = {.time = row.time,
                           .open = row.open,
                           .high = row.high,
                           .low = row.low,
                           .close = row.close,
                           .volume = row.volume,
                           .columns = &row.column};
        if (i == START_FLAT_INDEX) EVOTRADE(start_flat)(state);
        step(state, &bar);
        if (i == BAD_BAR_INDEX) step(state, &bar); /* its time does not rise */
    }
    free(state);
    return 0;
}
