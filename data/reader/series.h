/* One market's rows as they were read, before they are fit to be Bars. */
#pragma once

#include "data/reader/notation.h"
#include "data/reader/warnings.h"

typedef struct {
    char *name;     /* of an extra column */
    double *values; /* [capacity], NaN where missing */
} Field;

typedef struct {
    char *symbol; /* or NULL */
    uint32_t file;
    ReadWarnings warnings; /* its own, so that each series can have a thread */
    bool by_position;      /* see Layout */
    int64_t step;          /* its bar size, after history_finish */
    size_t count, capacity;
    int64_t *time;   /* on the file's clock; in UTC after series_settle_times */
    int32_t *offset; /* see LocalTime */
    Place *place;
    uint32_t field_count;
    Field *fields; /* one for each role that holds numbers, then the extras; only those up to the volume always have
                      values */
} Series;

typedef struct {
    size_t count, capacity;
    Series *items;
} SeriesList;

/* Adds an empty series with a group's columns. Pointers into the list do not survive it. */
MUST_CHECK bool series_list_add(SeriesList *list, const char *symbol, const Layout *layout, const Group *group,
                                Error *error);
void series_list_drop_empty(SeriesList *list);
void series_list_destroy(SeriesList *list);
void series_destroy(Series *series);

MUST_CHECK bool series_reserve(Series *series, size_t count, Error *error);
void series_copy_row(Series *series, size_t to, size_t from);
void series_drop_field(Series *series, uint32_t field);

/* Turns rows that run newest first around, and their times into UTC. */
void series_settle_times(Series *series, const Zone *zone);

/* For bars of a day or more whose clock is not UTC: makes each time the midnight that starts its own date. */
void series_keep_dates(Series *series);

/* By time; rows of one time keep their order. */
MUST_CHECK bool series_sort(Series *series, Error *error);

/* Appends a piece's rows, matching extra columns by name. */
MUST_CHECK bool series_append(Series *series, const Series *piece, Error *error);

/* As bars_typical_step. */
int64_t series_typical_step(const Series *series);

/* A day with the clocks put forward is an hour short. */
static inline bool is_daily_step(int64_t step) { return step >= MICROSECONDS_A_DAY / 24 * 23; }
