/* A time zone, as a table of its offsets from UTC. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "data/base/error.h"

typedef struct {
    int64_t start;  /* seconds since 1970 in UTC */
    int32_t offset; /* seconds ahead of UTC */
} ZoneRule;

/* Starts as {0}, which is UTC. */
typedef struct {
    int32_t shift; /* seconds added to every rule's offset */
    size_t rule_count, capacity;
    ZoneRule *rules; /* by start; the first holds for earlier times too */
} Zone;

/* Reads "Europe/Berlin", "+02:00", "UTC-5" or "America/New_York+7". Names come from the system's tz database, and
 * give the rules of 1900 to 2099. The caller destroys `zone`, after a failure too. */
MUST_CHECK bool zone_create(Zone *zone, const char *text, Error *error);
void zone_destroy(Zone *zone);

/* The offset in seconds, shift included, at a time in UTC microseconds. */
int32_t zone_offset_at(const Zone *zone, int64_t time);

/* A local time in UTC: the first, where the clock shows it twice. */
int64_t zone_to_utc(const Zone *zone, int64_t local);

/* The offset in seconds at a local time. A time that the clock shows twice is the first that falls after `previous`,
 * which is in UTC. Returns false for a time that the clock skips, and gives the offset from before the skip. */
bool zone_offset(const Zone *zone, int64_t local, int64_t previous, int32_t *offset);
