/* Times as the program writes them. */
#pragma once

#include "data/calendar.h"

enum { TIME_TEXT_SIZE = 32 };

/* Writes 2020-01-31T14:30:00Z, with a fraction of a second only where there is one. Returns `text`. */
char *time_format(int64_t time, char text[TIME_TEXT_SIZE]);

/* Reads an ISO 8601 date, with or without a time and an offset. */
bool time_parse(const char *text, int64_t *time);

/* Writes a length of time in the largest unit that fits, such as "15 minutes" or "1 day". Returns `text`. */
char *duration_format(int64_t microseconds, char text[TIME_TEXT_SIZE]);
