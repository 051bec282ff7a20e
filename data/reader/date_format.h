/* The `date-format` setting, and dates read by it. */
#pragma once

#include "data/base/error.h"
#include "data/stamps.h"

typedef enum { FORM_UNKNOWN, FORM_CALENDAR, FORM_EPOCH, FORM_SERIAL } TimeForm;

typedef struct {
    TimeForm form;
    DateOrder order;
    int64_t epoch_units_a_second; /* zero to detect */
    const char *pattern;          /* for strptime; or NULL */
    bool has_short_year, has_clock, has_offset;
    bool is_plain;     /* see Stamp */
    int packed_digits; /* how many digits a date has, if nothing parts some of its fields; else zero */
} DateFormat;

#define ANY_DATE_FORMAT ((DateFormat){.order = ORDER_UNKNOWN})

/* `text` must outlive the format. */
MUST_CHECK bool date_format_parse(const char *text, DateFormat *format, Error *error);

/* Reads a calendar date by the pattern, or else as stamp_parse does in the pattern's order. */
bool date_format_read(const DateFormat *format, const char *text, Stamp *stamp);
