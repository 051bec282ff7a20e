/* Trains a committee from arrays, stops it from the callback, resumes it, and reads the results. It writes arrays.db
 * here.
 *
 *     cc from_arrays.c $(pkg-config --cflags --libs evotrade) */
#include <evotrade.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

enum { MARKETS = 3, DAYS = 1500, STOP_AT = 5 };

static const char DATABASE[] = "arrays.db";
static int64_t times[DAYS];
static double closes[MARKETS][DAYS];

/* Random walks from 2015-01-01, which stand in for your own prices. */
static void make_prices(void) {
    int64_t state = 1;
    for (int64_t day = 0; day < DAYS; day++) times[day] = (16436 + day) * 86400 * 1000000;
    for (int market = 0; market < MARKETS; market++) {
        int64_t cents = 20000;
        for (int day = 0; day < DAYS; day++) {
            state = state * 48271 % 2147483647;
            cents += state % 201 - 100;
            closes[market][day] = (double)cents / 100;
        }
    }
}

/* Runs the request and frees it. Any error of an earlier call shows here. */
static EvotradeResult *run(EvotradeRequest *request, EvotradeStatus expected) {
    EvotradeResult *result;
    evotrade_set(request, "db", DATABASE);
    EvotradeStatus status = evotrade_run(request, &result);
    if (status != expected) {
        fprintf(stderr, "status %d: %s\n", (int)status, evotrade_error(request));
        exit(EXIT_FAILURE);
    }
    evotrade_request_free(request);
    return result;
}

static bool go_on(void *context, const EvotradeProgress *progress) {
    (void)context;
    return progress->done < STOP_AT;
}

static void train_and_stop(void) {
    const EvotradeArray arrays[MARKETS] = {{.name = "AAA", .values = closes[0]},
                                           {.name = "BBB", .values = closes[1]},
                                           {.name = "CCC", .values = closes[2]}};
    const EvotradeTable prices = {
        .row_count = DAYS, .times = times, .time_kind = EVOTRADE_TIMES_UTC, .array_count = MARKETS, .arrays = arrays};
    EvotradeRequest *request = evotrade_request("train");
    evotrade_add_prices(request, &prices);
    evotrade_set(request, "model", "committee");
    evotrade_set(request, "generations", "20");
    evotrade_set(request, "fee", "1.5bp"); /* a decimal point, in every locale */
    evotrade_listen(request, &(EvotradeListener){.progress = go_on});

    EvotradeResult *result = run(request, EVOTRADE_INTERRUPTED);
    printf("Stopped after %.0f generations\n", evotrade_number(result, "generations"));
    evotrade_result_free(result);
}

/* The database has the prices. */
static void resume(void) {
    EvotradeResult *result = run(evotrade_request("resume"), EVOTRADE_SUCCESS);
    printf("Finished after %.0f: %s, with a Sharpe ratio of %.6f in the test period\n",
           evotrade_number(result, "generations"), evotrade_text(result, "verdict"),
           evotrade_number(result, "test.sharpe"));
    evotrade_result_free(result);
}

static void print_last_equity(void) {
    EvotradeRequest *request = evotrade_request("query");
    evotrade_add_argument(request, "SELECT equity FROM equity WHERE period = 'test' ORDER BY network_id, time");
    evotrade_listen(request, &(EvotradeListener){.tables = true});

    EvotradeResult *result = run(request, EVOTRADE_SUCCESS);
    EvotradeColumn equity;
    if (evotrade_column(result, "rows", 0, &equity) && equity.row_count > 0)
        printf("Its equity ends at %.6f\n", ((const double *)equity.values)[equity.row_count - 1]);
    evotrade_result_free(result);
}

int main(void) {
    setlocale(LC_ALL, "");
    make_prices();
    train_and_stop();
    resume();
    print_last_equity();
    return EXIT_SUCCESS;
}
