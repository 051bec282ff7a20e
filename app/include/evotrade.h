/* libevotrade: evolves neural networks that trade price histories, and says whether they found an edge.
 *
 * A request names a command, and holds its settings and its prices. Running it gives a result: a JSON document, the
 * same as text, and perhaps tables. docs/library.md is the manual.
 *
 * The library prints nothing and installs no signal handler. It leaves alone the environment, the locale, OpenMP's
 * thread count and other SQLite connections' locks. Any number of requests may run at once, each on its own thread.
 * All text is UTF-8, and times are microseconds since 1970. */
#ifndef EVOTRADE_LIBRARY_H
#define EVOTRADE_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    EVOTRADE_SUCCESS = 0,
    EVOTRADE_FAILURE = 1,    /* of a file, the database or the machine */
    EVOTRADE_MISUSE = 2,     /* the request makes no sense */
    EVOTRADE_INTERRUPTED = 3 /* the listener asked to stop; the work is saved, and there is a result */
} EvotradeStatus;

typedef struct EvotradeRequest EvotradeRequest;
typedef struct EvotradeResult EvotradeResult;

const char *evotrade_version(void);

/* Requests */

/* `command` is train, refit, resume, show, validate, runs, query, inspect, backtest, predict, report or export.
 * Gives NULL only when memory has run out. A request keeps its first error, and every later call returns it, so it is
 * enough to check evotrade_run. */
EvotradeRequest *evotrade_request(const char *command);
void evotrade_request_free(EvotradeRequest *request);

/* The cause of the failure, and its cure. It may quote the caller's text unescaped. */
const char *evotrade_error(const EvotradeRequest *request);

/* A setting of docs/settings.md, such as "fee" and "2bp". In a key, _ may stand for -. */
EvotradeStatus evotrade_set(EvotradeRequest *request, const char *key, const char *value);

/* The model to train where neither a setting nor a config file names one. Without this call it is "champion". */
EvotradeStatus evotrade_set_default_model(EvotradeRequest *request, const char *model);

/* The path of the request's database. After the run, that may be one that a config file named. */
const char *evotrade_database(const EvotradeRequest *request);

/* A file or folder of prices; or the SQL of a query. */
EvotradeStatus evotrade_add_argument(EvotradeRequest *request, const char *argument);

typedef enum {
    EVOTRADE_TIMES_NAIVE, /* on the clock of the setting time-zone */
    EVOTRADE_TIMES_UTC,
    EVOTRADE_TIMES_ZONED /* in UTC, with the offsets of the clock that they were written on */
} EvotradeTimes;

typedef struct {
    const char *name;     /* such as "close", or a market's symbol in a table of closes */
    const char *symbol;   /* for markets side by side; else NULL */
    const double *values; /* [row_count]; NaN where there is none */
} EvotradeArray;

/* It is read, and checked, as the CSV file with these columns would be. */
typedef struct {
    const char *name; /* for messages, and for a market that has no symbol */
    size_t row_count;
    const int64_t *times; /* [row_count] */
    EvotradeTimes time_kind;
    const int32_t *offsets;      /* [row_count] seconds ahead of UTC, for EVOTRADE_TIMES_ZONED */
    const int64_t *close_times;  /* [row_count], or NULL */
    const int32_t *symbol_codes; /* [row_count] indices into `symbols`, or NULL */
    uint32_t symbol_count;
    const char *const *symbols;
    uint32_t array_count;
    const EvotradeArray *arrays;
} EvotradeTable;

/* How well a column's name suits a role of the setting `columns`, such as "date", "symbol", "close-time" or "close":
 * zero if not at all, and more for a better fit. It helps a caller to find a table's times and symbols. */
int evotrade_name_fit(const char *name, const char *role);

/* These take the place of files. The arrays and their names are not copied, and must last until the run has ended. */
EvotradeStatus evotrade_add_prices(EvotradeRequest *request, const EvotradeTable *prices);
EvotradeStatus evotrade_set_targets(EvotradeRequest *request, const EvotradeTable *targets);
EvotradeStatus evotrade_set_holdings(EvotradeRequest *request, uint32_t count, const char *const *symbols,
                                     const double *units);
/* For holdings with more columns, such as a side or an account: the text of a file of them. */
EvotradeStatus evotrade_set_holdings_csv(EvotradeRequest *request, const char *text);

/* How the caller would ask for the same again, such as its command line. It is stored with a run. */
EvotradeStatus evotrade_describe(EvotradeRequest *request, const char *description);

typedef enum { EVOTRADE_WARNING, EVOTRADE_NOTE, EVOTRADE_HINT } EvotradeMessage;

/* How messages name a setting: as `time-zone`, as --time-zone, or as time_zone=. */
typedef enum { EVOTRADE_AS_KEYS, EVOTRADE_AS_FLAGS, EVOTRADE_AS_KEYWORDS } EvotradeSpelling;

/* The first call comes before anything is stored. Then, and with the setting quiet, the total is zero: there is nothing
 * to show. A figure that does not apply is NaN. */
typedef struct {
    const char *unit; /* "generation", "fold" or "permutation" */
    double done, total;
    double seconds_left, networks_a_second;
    double fitness, validation_fitness; /* of the best network so far */
    double round, gain;                 /* a committee's latest round that has ended, and what it gained; else 0 */
} EvotradeProgress;

/* Starts as {0}; any function may be NULL. They are called on the thread of evotrade_run, in the C locale. */
typedef struct {
    void *context;
    void (*message)(void *context, EvotradeMessage kind, const char *text);
    bool (*progress)(void *context, const EvotradeProgress *progress); /* false saves the work and stops */
    /* Takes what evotrade_output would hold, piece by piece. False fails the run, with errno as the cause. */
    bool (*output)(void *context, const char *bytes, size_t size);
    EvotradeSpelling spelling;
    bool colour;      /* text may hold a terminal's colour codes */
    bool is_terminal; /* so a binary file is not sent to `output` */
    bool tables;      /* the result is to have its tables */
    bool may_skip;    /* `progress` need not hear of every generation, which makes a committee's search faster */
} EvotradeListener;

void evotrade_listen(EvotradeRequest *request, const EvotradeListener *listener);

/* A request runs once. `result` may be NULL; it gets NULL after a failure, and else the caller frees it. */
EvotradeStatus evotrade_run(EvotradeRequest *request, EvotradeResult **result);

/* Results. What they point to lasts until evotrade_result_free. */

void evotrade_result_free(EvotradeResult *result);

/* The document that the command line prints with --json, less a backtest's trade_list. */
const char *evotrade_json(EvotradeResult *result);

/* One value of it, by a path such as "test.sharpe" or "markets.0.target". Where there is none: NaN, or NULL. */
double evotrade_number(const EvotradeResult *result, const char *path);
const char *evotrade_text(const EvotradeResult *result, const char *path);

/* What the command line would print: the result as text, or CSV, or a file whose `output` is "-". */
const char *evotrade_output(const EvotradeResult *result, size_t *size);

typedef enum {
    EVOTRADE_CELL_NULL,
    EVOTRADE_CELL_INTEGER,
    EVOTRADE_CELL_NUMBER,
    EVOTRADE_CELL_TIME,
    EVOTRADE_CELL_TEXT
} EvotradeCell;

typedef struct {
    const char *name;
    size_t row_count;
    const uint8_t *kinds; /* [row_count] of EvotradeCell */
    const void *values;   /* [row_count] of 8 bytes: a double for a number, else an int64_t; a text's is its index */
    const char *texts;    /* one after another, each ended by a zero byte */
    size_t text_bytes;
} EvotradeColumn;

/* False if the result has no such table, or the table no column at that index. */
bool evotrade_column(const EvotradeResult *result, const char *table, size_t index, EvotradeColumn *column);

/* Settings */

typedef struct {
    const char *name;
    const char *argument; /* what its value is called, such as FILE; NULL for a switch */
    const char *section;
    const char *commands; /* those that take it, between spaces; "*" is all */
    char letter;          /* its short flag, or zero */
    bool is_fixed;        /* `resume` takes it only to check it against the run's */
    char help[640];       /* with its choices and defaults */
    char choices[256];    /* between commas; empty if it has none */
} EvotradeSetting;

enum { EVOTRADE_MOST_SETTINGS = 256 };

/* False past the last one, or if there is none of that name. */
bool evotrade_setting(size_t index, EvotradeSetting *setting);
bool evotrade_find_setting(const char *key, EvotradeSetting *setting);

/* Text, as the library treats it. The first two write at most `size` bytes, and return the length of the whole. */

/* With control codes and broken UTF-8 spelled out. */
size_t evotrade_escape(const char *text, char *escaped, size_t size);
/* As one word of a shell command. */
size_t evotrade_quote(const char *text, char *quoted, size_t size);
/* The candidate that a mistyped word most likely meant, or NULL. */
const char *evotrade_nearest(const char *word, const char *const *candidates, size_t count);

/* Several processes that share a search */

/* The functions pass bytes, and end every process if they cannot. */
typedef struct {
    uint32_t rank, size;
    uint32_t local_rank, local_size;                          /* among those on this machine */
    void (*broadcast)(void *bytes, size_t size);              /* from rank 0 */
    void (*send)(const void *bytes, size_t size);             /* to rank 0 */
    void (*receive)(uint32_t rank, void *bytes, size_t size); /* on rank 0 */
    void (*end_for_lack_of_memory)(void);
} EvotradeCluster;

/* Rank 0 gives its requests the cluster, and ends with evotrade_dismiss. Until then the others serve it. */
void evotrade_set_cluster(EvotradeRequest *request, const EvotradeCluster *cluster);
void evotrade_serve(const EvotradeCluster *cluster);
void evotrade_dismiss(const EvotradeCluster *cluster);

#ifdef __cplusplus
}
#endif

#endif
