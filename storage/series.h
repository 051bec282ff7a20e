/* Long series: equity, decisions, targets and trades. Each is a list of points, stored sixteen to a row. */
#pragma once

#include "data/base/buffer.h"
#include "storage/results.h"

/* The numbers are stored. Each says what a point's values are. */
typedef enum {
    SERIES_EQUITY,    /* equity, its log, the position */
    SERIES_DECISIONS, /* the target, the decision */
    SERIES_TARGETS,   /* the target */
    SERIES_TRADES,    /* two points each: the entry's price and side, 1 or -1; the exit's price, reason and return */
    SERIES_BASELINES, /* equity, its log; one series for each baseline, from this number on */
} SeriesKind;

enum { POINT_VALUES = 3, POINTS_A_ROW = 16 };

/* A value that is not finite is stored as NULL, which reads as NaN. */
typedef struct {
    int64_t time; /* microseconds */
    double values[POINT_VALUES];
} SeriesPoint;

/* The points that follow the `first` earlier ones of a series. */
typedef struct {
    uint32_t kind;
    ResultKey key;
    uint32_t first, count;
    SeriesPoint points[POINTS_A_ROW];
} SeriesRow;

/* Stores the row's points, if it has any, and empties it for the next. */
MUST_CHECK bool database_flush_series(Database *database, SeriesRow *row, Error *error);

static inline MUST_CHECK bool database_add_point(Database *database, SeriesRow *row, SeriesPoint point, Error *error) {
    row->points[row->count++] = point;
    return row->count < POINTS_A_ROW || database_flush_series(database, row, error);
}

MUST_CHECK bool database_drop_series(Database *database, uint32_t kind, ResultKey key, Error *error);

/* Appends the SeriesPoints in order; none where there is no such series. */
MUST_CHECK bool database_load_series(Database *database, uint32_t kind, ResultKey key, Buffer *points, Error *error);
