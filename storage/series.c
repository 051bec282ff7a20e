#include "storage/series.h"

#include "storage/connection.h"

/* The columns of stored_series. */
enum { POINT_COUNT_AT = 5, UNIT_AT, START_AT, TIMES_AT, VALUES_AT = TIMES_AT + POINTS_A_ROW };

#define SERIES_KEY(kind, key) \
    as_integer(kind), as_integer((key).network_id), as_integer((key).market), as_integer((key).period)

/* SQLite stores a small integer in few bytes, so times are counted in the largest unit that divides them all. */
static int64_t unit_of_times(const SeriesRow *row) {
    static const int64_t UNITS[] = {INT64_C(86400000000), INT64_C(3600000000), 60000000, 1000000, 1};
    const int64_t *unit = UNITS;
    for (uint32_t i = 0; i < row->count; i++)
        while (row->points[i].time % *unit != 0) unit++;
    return *unit;
}

bool database_flush_series(Database *database, SeriesRow *row, Error *error) {
    if (row->count == 0) return true;
    int64_t unit = unit_of_times(row), start = row->points[0].time / unit;
    Parameter values[VALUES_AT + POINT_VALUES * POINTS_A_ROW] = {SERIES_KEY(row->kind, row->key),
                                                                 as_integer(row->first), as_integer(row->count),
                                                                 as_integer(unit), as_integer(start)};
    for (uint32_t i = 0; i < row->count; i++) {
        values[TIMES_AT + i] = as_integer(row->points[i].time / unit - start);
        for (uint32_t v = 0; v < POINT_VALUES; v++)
            values[VALUES_AT + v * POINTS_A_ROW + i] = as_real(row->points[i].values[v]);
    }
    row->first += row->count;
    row->count = 0;
    return statement_run(database, "add_series", (Parameters){values, COUNT_OF(values)}, error);
}

bool database_drop_series(Database *database, uint32_t kind, ResultKey key, Error *error) {
    return statement_run(database, "drop_series", WITH(SERIES_KEY(kind, key)), error);
}

static bool read_points(void *points, sqlite3_stmt *row, Error *error) {
    int count = MIN(sqlite3_column_int(row, POINT_COUNT_AT), POINTS_A_ROW);
    int64_t unit = sqlite3_column_int64(row, UNIT_AT), start = sqlite3_column_int64(row, START_AT);
    for (int i = 0; i < count; i++) {
        SeriesPoint point;
        if (__builtin_add_overflow(start, sqlite3_column_int64(row, TIMES_AT + i), &point.time) ||
            __builtin_mul_overflow(point.time, unit, &point.time))
            return FAIL(error, "a stored series is damaged; restore the database from a copy, or train again");
        for (int v = 0; v < POINT_VALUES; v++) point.values[v] = column_real(row, VALUES_AT + v * POINTS_A_ROW + i);
        BUFFER_PUT(points, point);
    }
    return buffer_check(points, error);
}

bool database_load_series(Database *database, uint32_t kind, ResultKey key, Buffer *points, Error *error) {
    return statement_read(database, "load_series", WITH(SERIES_KEY(kind, key)), read_points, points, error);
}
