/* When a position may be held, by the clock. Exported C holds this text, so it needs nothing but the C library. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SESSION_DAY INT64_C(86400000000)
#define NO_SESSION INT64_MIN

/* In microseconds. A length of zero is all day. */
typedef struct {
    int64_t start, length;
    bool flat_weekends;
} SessionHours;

static inline int64_t whole_periods(int64_t time, int64_t period) { return time / period - (time % period < 0); }

/* A number that the bars of one session share, or NO_SESSION. The times are the local clock's, since 1970. */
static inline int64_t session_of(const SessionHours *hours, int64_t opened, int64_t closed) {
    const int64_t first_monday = -3 * SESSION_DAY;
    int64_t day = hours->length ? whole_periods(opened - hours->start, SESSION_DAY) : 0;
    int64_t week = hours->flat_weekends ? whole_periods(opened - first_monday, 7 * SESSION_DAY) : 0;
    if (hours->length && closed > day * SESSION_DAY + hours->start + hours->length) return NO_SESSION;
    if (hours->flat_weekends && closed > first_monday + (7 * week + 5) * SESSION_DAY) return NO_SESSION;
    return day + week;
}

/* The same, for a bar that opened at a time in UTC, when the local clock was `offset` ahead. Bars whose usual size is a
 * day or more go by their dates. */
static inline int64_t session_by_clock(const SessionHours *hours, int64_t opened, int64_t length, int64_t size,
                                       int64_t offset) {
    if (size < SESSION_DAY / 24 * 23) return session_of(hours, opened + offset, opened + offset + length);
    int64_t date = whole_periods(opened, SESSION_DAY) * SESSION_DAY;
    return session_of(hours, date, date + whole_periods(size + SESSION_DAY / 2, SESSION_DAY) * SESSION_DAY);
}
