/* Days of the Gregorian calendar. A time is in microseconds since 1970. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MICROSECONDS_A_SECOND INT64_C(1000000)
#define MICROSECONDS_AN_HOUR (3600 * MICROSECONDS_A_SECOND)
#define MICROSECONDS_A_DAY (86400 * MICROSECONDS_A_SECOND)

/* `month` and `day` count from 1. */
typedef struct {
    int year, month, day;
} Date;

static inline int64_t divide_down(int64_t value, int64_t divisor) { return value / divisor - (value % divisor < 0); }

bool date_is_valid(Date date);
/* Days since 1970-01-01. */
int64_t date_to_days(Date date);
Date date_from_days(int64_t days);

/* The day, counted from 1970-01-01, that holds a time. */
static inline int64_t time_to_days(int64_t time) { return divide_down(time, MICROSECONDS_A_DAY); }
static inline int64_t time_since_midnight(int64_t time) { return time - time_to_days(time) * MICROSECONDS_A_DAY; }
