/* One market's price history, a column for each field. */
#pragma once

#include <stdint.h>

#include "data/base/error.h"
#include "data/calendar.h"

/* A column of the user's own, such as a funding rate. */
typedef struct {
    char *name;
    double *values;   /* [count], finite */
    uint32_t missing; /* how many of them the file lacked */
} ExtraColumn;

/* Owns all that it points to. Prices are finite and above zero, with low <= open, close <= high. */
typedef struct {
    char *market; /* the symbol, else the file's name */
    uint32_t count;
    int64_t *time;                              /* [count] microseconds since 1970 in UTC, rising */
    double *open, *high, *low, *close, *volume; /* [count]; volume is zero where the file has none */
    uint32_t extra_count;
    ExtraColumn *extras;
} Bars;

/* Allocates zeroed columns, and no extra ones. */
MUST_CHECK bool bars_create(Bars *bars, const char *market, uint32_t count, Error *error);
MUST_CHECK bool bars_add_extra(Bars *bars, const char *name, Error *error);
void bars_destroy(Bars *bars);

/* The extra column of that name, in any letter case, else with any punctuation; NULL if there is none. */
const ExtraColumn *bars_find_extra(const Bars *bars, const char *name);

/* Whether each bar's four prices are its close. */
bool bars_have_closes_only(const Bars *bars);

/* The bar size: the median step, in microseconds, over a thousand steps spread through the bars. Zero for one bar. */
int64_t bars_typical_step(const Bars *bars);

/* The first bar at or after `time`; `count` if there is none. */
uint32_t bars_first_from(const Bars *bars, int64_t time);
