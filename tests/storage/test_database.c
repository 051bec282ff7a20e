#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "app/core/trading/replay.h"
#include "app/workflow/store/writer.h"
#include "data/base/memory.h"
#include "data/base/random.h"
#include "data/times.h"
#include "storage/database.h"
#include "storage/generations.h"
#include "storage/markets.h"
#include "storage/query.h"
#include "storage/results.h"
#include "storage/runs.h"
#include "tests/support/check.h"

#define PATH_PATTERN "/tmp/evotrade ?%#-XXXXXX"

static Error error;
static char path[sizeof PATH_PATTERN];
static Database *database;
static int64_t run_id;

static void begin_with_new_run(void) {
    assert_ok(database_begin(database, &error), error);
    assert_ok(database_add_run(database, &(Lineage){.settings = "{}"}, &run_id, &error), error);
}

static void commit(void) { assert_ok(database_end(database, true, &error), error); }

static void reopen(OpenMode mode) {
    database_close(database);
    assert_ok(database_open(path, mode, &database, &error), error);
}

static int set_up(void **state) {
    (void)state;
    memcpy(path, PATH_PATTERN, sizeof path);
    assert_int_equal(close(mkstemp(path)), 0);
    database = NULL;
    reopen(OPEN_CREATE);
    begin_with_new_run();
    return 0;
}

static int clean_up(void **state) {
    (void)state;
    database_close(database);
    return unlink(path);
}

static bool append_numbers(void *numbers, bool is_heading, const Cell *cells, size_t count, Error *failure) {
    for (const Cell *cell = cells; !is_heading && cell < cells + count; cell++) {
        double value = cell->kind == CELL_INTEGER ? (double)cell->integer : cell->kind == CELL_REAL ? cell->real : NAN;
        BUFFER_PUT(numbers, value);
    }
    return buffer_check(numbers, failure);
}

/* The caller frees the numbers. */
static double *select_numbers(const char *sql, size_t expected_count) {
    Buffer numbers = {0};
    reopen(OPEN_READ);
    assert_ok(database_query(database, sql, (QuerySink){append_numbers, &numbers}, &error), error);
    assert_int_equal(numbers.size, expected_count * sizeof(double));
    return (double *)numbers.bytes;
}

static void assert_selects(const char *sql, double expected) {
    double *numbers = select_numbers(sql, 1);
    assert_near(numbers[0], expected, 0);
    memory_free(numbers);
}

static void the_fitness_view_gives_each_float_back_exactly(void **state) {
    (void)state;
    enum { COUNT = 10007 };
    static FitnessRow members[COUNT] = {
        {NAN, UINT32_MAX, 1020, 8192}, {0, 0, 0, 0}, {-1e9F, 1, 2, 3}, {0x1p-39F, 0, 0, 0}};
    Random random = {5, 0};
    for (uint32_t i = 4; i < COUNT; i++)
        members[i] = (FitnessRow){ldexpf(random_bell(&random), (int)random_below(&random, 275) - 150), i, 7, 9};
    IslandRow island = {.key = {run_id, 1, 0}, .member_count = COUNT, .counts_trades = true};
    assert_ok(database_add_island(database, &island, members, &error), error);
    commit();
    double *rows = select_numbers("SELECT member, fitness, trades, nodes, connections FROM fitness", (size_t)5 * COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        const double *row = rows + 5 * i;
        assert_true(row[0] == (double)i && (i == 0 ? isnan(row[1]) : row[1] == members[i].fitness));
        assert_true(row[2] == members[i].trades && row[3] == members[i].nodes && row[4] == members[i].connections);
    }
    memory_free(rows);
}

typedef struct {
    const SeriesPoint *points;
    size_t seen;
} ExpectedPoints;

static bool compare_point(void *context, bool is_heading, const Cell *cells, size_t count, Error *failure) {
    (void)count, (void)failure;
    ExpectedPoints *expected = context;
    if (is_heading) return true;
    const SeriesPoint *point = &expected->points[expected->seen++];
    char time[TIME_TEXT_SIZE];
    assert_string_equal(cells[0].bytes, time_format(point->time, time));
    for (int v = 0; v < POINT_VALUES; v++)
        assert_true(isnan(point->values[v]) ? cells[1 + v].kind == CELL_NULL
                                            : cells[1 + v].kind == CELL_REAL && cells[1 + v].real == point->values[v]);
    return true;
}

static void a_series_reads_back_exactly_with_times_of_any_precision_from_1600_to_2400(void **state) {
    (void)state;
    enum { COUNT = 5003 };
    static const int64_t STEPS[] = {MICROSECONDS_A_DAY, MICROSECONDS_AN_HOUR, 60000000, 1000000, 1000, 1};
    static SeriesPoint points[COUNT];
    Random random = {11, 0};
    SeriesRow row = {.kind = SERIES_EQUITY, .key = {NETWORKS_A_RUN, STORED_PORTFOLIO, 2}};
    for (uint32_t i = 0; i < COUNT; i++) {
        int64_t step = STEPS[random_below(&random, i / 40 % COUNT_OF(STEPS) + 1)];
        int64_t day = -135000 + 58 * (int64_t)i,
                steps = (int64_t)(random_bits(&random) >> 1) % (MICROSECONDS_A_DAY / step);
        points[i] = (SeriesPoint){day * MICROSECONDS_A_DAY + steps * step,
                                  {1 + random_bell(&random) / 3.0, i % 7 ? -1e300 / i : NAN, (double)(i % 3) - 1}};
        assert_ok(database_add_point(database, &row, points[i], &error), error);
    }
    assert_ok(database_flush_series(database, &row, &error), error);
    commit();
    Buffer loaded = {0};
    assert_ok(database_load_series(database, row.kind, row.key, &loaded, &error), error);
    assert_int_equal(loaded.size, sizeof points);
    assert_memory_equal(loaded.bytes, points, sizeof points);
    buffer_destroy(&loaded);
    ExpectedPoints expected = {points, 0};
    reopen(OPEN_READ);
    assert_ok(database_query(database, "SELECT time, equity, log_equity, position FROM equity",
                             (QuerySink){compare_point, &expected}, &error),
              error);
    assert_int_equal(expected.seen, COUNT);
}

static bool lock_file_exists(void) {
    char name[sizeof path + 8];
    snprintf(name, sizeof name, "%s-lock", path);
    return access(name, F_OK) == 0;
}

static void two_connections_of_one_process_exclude_each_other_and_the_last_removes_the_lock_file(void **state) {
    (void)state;
    Database *other;
    StoredRun run;
    commit();
    assert_ok(database_open(path, OPEN_WRITE, &other, &error), error);
    assert_fails_with(database_claim_run(other, run_id, &error), error, "still running");
    assert_ok(database_load_run(other, run_id, &run, &error), error);
    assert_string_equal(run.status, "running");
    stored_run_destroy(&run);
    database_close(database);
    database = NULL;
    assert_true(lock_file_exists());
    assert_ok(database_claim_run(other, run_id, &error), error);
    database_close(other);
    assert_false(lock_file_exists());
}

/* A process never sees its own locks of this kind, so a child looks. */
static bool sqlite_holds_a_lock(void) {
    pid_t child = fork();
    if (child == 0) {
        struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
        _exit(fcntl(open(path, O_RDONLY), F_GETLK, &whole) == 0 && whole.l_type != F_UNLCK);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WEXITSTATUS(status);
}

static void opening_and_closing_keeps_the_locks_of_another_connection(void **state) {
    (void)state;
    commit();
    assert_true(sqlite_holds_a_lock());
    for (OpenMode mode = OPEN_READ; mode <= OPEN_CREATE; mode++) {
        Database *other;
        assert_ok(database_open(path, mode, &other, &error), error);
        database_close(other);
    }
    assert_int_equal(database_file_kind(path), FILE_IS_DATABASE);
    assert_true(sqlite_holds_a_lock());
    database_close(database);
    database = NULL;
    assert_false(sqlite_holds_a_lock());
}

static Buffer random_bytes(size_t count) {
    Buffer bytes = {0};
    for (Random random = {count, 0}; bytes.size < count;) buffer_append(&bytes, &(uint64_t){random_bits(&random)}, 7);
    return bytes;
}

static void the_last_two_checkpoints_and_the_inherited_one_are_kept(void **state) {
    (void)state;
    Buffer saved = random_bytes(2500000), loaded = {0};
    for (uint32_t generation = 0; generation <= 40; generation += 10)
        assert_ok(database_add_checkpoint(database, run_id, generation, saved.bytes, saved.size - generation, &error),
                  error);
    commit();
    const int64_t expected[] = {40, 30, 0, -1};
    int64_t generation = INT64_MAX;
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_ok(database_previous_checkpoint(database, run_id, &generation, &error), error);
        assert_true(generation == expected[i]);
    }
    bool intact;
    assert_ok(database_load_checkpoint(database, run_id, 30, &loaded, &intact, &error), error);
    assert_true(intact && loaded.size == saved.size - 30);
    assert_memory_equal(loaded.bytes, saved.bytes, loaded.size);
    assert_ok(database_load_checkpoint(database, run_id, 20, &loaded, &intact, &error), error);
    assert_false(intact);
    assert_selects("SELECT count(*) FROM stored_chunks", 3 * 3);
    buffer_destroy(&saved);
    buffer_destroy(&loaded);
}

static void delete_run(int64_t id) {
    reopen(OPEN_WRITE);
    assert_ok(database_delete_run(database, id, &error), error);
}

static void runs_share_equal_columns_until_the_last_is_deleted(void **state) {
    (void)state;
    Buffer column = random_bytes(1500000);
    for (int run = 0; run < 2; run++) {
        if (run > 0) begin_with_new_run();
        assert_ok(database_add_column(database, run_id, 0, 0, "close", column.bytes, column.size, &error), error);
        commit();
    }
    assert_selects("SELECT count(*) FROM stored_chunks", 2);
    delete_run(1);
    assert_selects("SELECT count(*) FROM stored_chunks", 2);
    delete_run(2);
    assert_selects("SELECT count(*) FROM stored_chunks", 0);
    buffer_destroy(&column);
}

static void folds_are_never_the_latest_run_and_go_with_their_parent(void **state) {
    (void)state;
    int64_t found;
    assert_ok(database_add_run(database, &(Lineage){.parent_id = run_id, .fold = 1, .settings = "{}"}, &found, &error),
              error);
    commit();
    assert_ok(database_find_run(database, "", &found, &error), error);
    assert_int_equal(found, run_id);
    delete_run(run_id);
    assert_selects("SELECT count(*) FROM runs", 0);
}

static bool advance_to_size(void *context, Database *written, Cursor batch, Error *failure) {
    (void)context;
    return batch.left < 100 ? database_advance_run(written, run_id, (uint32_t)batch.left, 0, failure)
                            : FAIL(failure, "too long");
}

/* The view has a list of its own, which ends with ELSE 'session'. */
static void the_view_of_trades_names_every_reason_for_an_exit(void **state) {
    (void)state;
    commit();
    for (int reason = 0; reason < EXIT_REASON_COUNT; reason++) {
        char sql[256];
        snprintf(sql, sizeof sql,
                 "SELECT instr(sql, 'WHEN %d THEN ''%s''') > 0 FROM sqlite_master WHERE name = 'trades'", reason,
                 EXIT_REASON_NAMES[reason]);
        assert_selects(sql, 1);
    }
}

static void the_writer_keeps_only_what_was_committed(void **state) {
    (void)state;
    commit();
    for (int fails = 0; fails < 2; fails++) {
        Writer *writer;
        Buffer batch = {0};
        reopen(OPEN_WRITE);
        assert_ok(writer_create(database, advance_to_size, NULL, &writer, &error), error);
        assert_ok(buffer_extend(&batch, 3) && writer_submit(writer, &batch, true, &error), error);
        assert_ok(buffer_extend(&batch, 5) && writer_submit(writer, &batch, false, &error), error);
        if (fails) {
            assert_ok(buffer_extend(&batch, 100) && writer_submit(writer, &batch, true, &error), error);
            assert_fails_with(writer_submit(writer, &batch, true, &error), error, "too long");
        }
        writer_destroy(writer);
        buffer_destroy(&batch);
        assert_selects("SELECT generations FROM runs", 3);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, clean_up)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_fitness_view_gives_each_float_back_exactly),
        TEST(a_series_reads_back_exactly_with_times_of_any_precision_from_1600_to_2400),
        TEST(two_connections_of_one_process_exclude_each_other_and_the_last_removes_the_lock_file),
        TEST(opening_and_closing_keeps_the_locks_of_another_connection),
        TEST(the_last_two_checkpoints_and_the_inherited_one_are_kept),
        TEST(runs_share_equal_columns_until_the_last_is_deleted),
        TEST(folds_are_never_the_latest_run_and_go_with_their_parent),
        TEST(the_view_of_trades_names_every_reason_for_an_exit),
        TEST(the_writer_keeps_only_what_was_committed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
