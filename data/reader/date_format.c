#include "data/reader/date_format.h"

#include <string.h>
#include <time.h>

#include "data/base/memory.h"
#include "data/c_locale.h"
#include "data/calendar.h"
#include "data/words.h"

enum { LONGEST_PATTERN = 255 };

static const struct {
    const char *name;
    TimeForm form;
    DateOrder order;
    int64_t units_a_second;
} NAMED_FORMATS[] = {
    {"dmy", FORM_CALENDAR, ORDER_DMY, 0},
    {"mdy", FORM_CALENDAR, ORDER_MDY, 0},
    {"ymd", FORM_CALENDAR, ORDER_YMD, 0},
    {"day-first", FORM_CALENDAR, ORDER_DMY, 0},
    {"month-first", FORM_CALENDAR, ORDER_MDY, 0},
    {"%F", FORM_CALENDAR, ORDER_YMD, 0},
    {"%s", FORM_EPOCH, ORDER_UNKNOWN, 1},
    {"unix", FORM_EPOCH, ORDER_UNKNOWN, 1},
    {"unix-ms", FORM_EPOCH, ORDER_UNKNOWN, 1000},
    {"unix-us", FORM_EPOCH, ORDER_UNKNOWN, 1000000},
    {"unix-ns", FORM_EPOCH, ORDER_UNKNOWN, 1000000000},
    {"excel", FORM_SERIAL, ORDER_UNKNOWN, 0},
};

enum { YEAR = 1, MONTH = 2, DAY = 4, HOUR = 8, MINUTE = 16, SECOND = 32, OFFSET = 64, HOUR_OF_12 = 128, PM = 256 };

/* strptime's other conversions drop what they read, as %Z does, or use the process's time zone. */
static const struct {
    const char *letters;
    unsigned fields;
    int digits;
} CONVERSIONS[] = {
    {"Y", YEAR, 4},
    {"y", YEAR, 2},
    {"m", MONTH, 2},
    {"bBh", MONTH, 0},
    {"de", DAY, 2},
    {"j", MONTH | DAY, 3},
    {"H", HOUR, 2},
    {"I", HOUR | HOUR_OF_12, 2},
    {"M", MINUTE, 2},
    {"S", SECOND, 2},
    {"p", PM, 0},
    {"z", OFFSET, 0},
    {"R", HOUR | MINUTE, 4},
    {"F", YEAR | MONTH | DAY, 8},
    {"aAf%", 0, 0},
    {"T", HOUR | MINUTE | SECOND, 6},
};

/* The order of day, month and year in %d/%m/%Y or DD.MM.YYYY. An M after a colon or an H is the minute. */
static void pattern_order(const char *pattern, char order[4]) {
    size_t count = 0;
    for (char before = ' '; *pattern && count < 3; pattern++) {
        char letter = (char)(*pattern | 0x20);
        if (*pattern == '%' || (letter == 'm' && strchr(":hH", before))) continue;
        before = *pattern;
        if (letter == 'b') letter = 'm';
        if (strchr("dmy", letter) && !strchr(order, letter)) order[count++] = letter;
    }
}

/* Leaves out a pattern that would misread, such as %d-%M-%Y or %I:%M with no %p: only its order counts. */
static void take_pattern(const char *pattern, DateFormat *format) {
    DateFormat taken = *format;
    unsigned fields = 0;
    int digits = 0;
    bool packed = false;
    for (const char *next = pattern, *end_of_digits = NULL; (next = strchr(next, '%')) != NULL; next++) {
        bool follows_digits = next == end_of_digits;
        next += 1 + (next[1] == '-');
        size_t i = 0;
        while (*next && i < COUNT_OF(CONVERSIONS) && !strchr(CONVERSIONS[i].letters, *next)) i++;
        if (!*next || i == COUNT_OF(CONVERSIONS) || fields & CONVERSIONS[i].fields) return;
        taken.is_plain |= strchr("bBh", *next) || (strchr("YF", *next) && !(fields & (MONTH | DAY)));
        taken.has_short_year |= *next == 'y';
        fields |= CONVERSIONS[i].fields;
        digits += CONVERSIONS[i].digits;
        packed |= follows_digits && CONVERSIONS[i].digits;
        if (CONVERSIONS[i].digits) end_of_digits = next + 1;
    }
    unsigned coarse_to_fine = fields % OFFSET;
    if (!(fields & YEAR) || coarse_to_fine & (coarse_to_fine + 1) || !(fields & HOUR_OF_12) != !(fields & PM)) return;
    taken.form = FORM_CALENDAR;
    taken.pattern = pattern;
    taken.has_clock = fields & HOUR;
    taken.has_offset = fields & OFFSET;
    taken.is_plain |= taken.order == ORDER_UNKNOWN;
    taken.packed_digits = packed ? digits : 0;
    *format = taken;
}

bool date_format_parse(const char *text, DateFormat *format, Error *error) {
    char order[4] = "";
    pattern_order(text, order);
    *format = ANY_DATE_FORMAT;
    for (size_t i = 0; i < COUNT_OF(NAMED_FORMATS) && format->form == FORM_UNKNOWN; i++)
        if (equal_in_any_case(text, NAMED_FORMATS[i].name) || strcmp(order, NAMED_FORMATS[i].name) == 0)
            *format = (DateFormat){.form = NAMED_FORMATS[i].form,
                                   .order = NAMED_FORMATS[i].order,
                                   .epoch_units_a_second = NAMED_FORMATS[i].units_a_second};
    if (strlen(text) <= LONGEST_PATTERN) take_pattern(text, format);
    return format->form != FORM_UNKNOWN ||
           FAIL_USAGE(error,
                      "`date-format` \"%.100s\" is unknown; use dmy, mdy, ymd, a pattern such as %%d/%%m/%%Y, unix, "
                      "unix-ms, unix-us, unix-ns or excel",
                      text);
}

/* strptime has no %f, so the pattern is taken in two parts around it. */
static bool match_pattern(const char *pattern, const char *text, struct tm *fields, int64_t *millionths) {
    const char *fraction = strstr(pattern, "%f");
    if (fraction) {
        char before[LONGEST_PATTERN + 1] = "";
        memcpy(before, pattern, (size_t)(fraction - pattern));
        text = strptime_l(text, before, fields, c_locale());
        if (!text || !is_digit(*text)) return false;
        *millionths = take_millionths(&text);
        pattern = fraction + 2;
    }
    text = strptime_l(text, pattern, fields, c_locale());
    return text && !*text;
}

static bool read_by_pattern(const DateFormat *format, const char *text, Stamp *stamp) {
    struct tm fields = {.tm_mday = strstr(format->pattern, "%j") ? 0 : 1};
    int64_t millionths = 0;
    if (!match_pattern(format->pattern, text, &fields, &millionths)) return false;
    /* strptime takes as few digits for a field as it finds, and would read 210315 as the year 2103. */
    int digits = 0;
    for (const char *next = text; *next; next++) digits += is_digit(*next);
    Date date = {fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday};
    if (format->has_short_year) date.year = year_of_two_digits(date.year % 100);
    if (digits < format->packed_digits || !is_believable_date(date) || fields.tm_sec > 59) return false;
    DateOrder order = format->order == ORDER_UNKNOWN ? ORDER_YMD : format->order;
    int64_t seconds = fields.tm_hour * 3600 + fields.tm_min * 60 + fields.tm_sec;
    *stamp = (Stamp){.orders = 1U << order,
                     .plain = format->is_plain,
                     .short_year = format->has_short_year,
                     .has_clock = format->has_clock,
                     .clock = {.microseconds = seconds * MICROSECONDS_A_SECOND + millionths,
                               .offset_kind = format->has_offset ? OFFSET_GIVEN : OFFSET_NONE,
                               .offset = (int32_t)fields.tm_gmtoff}};
    stamp->days[order] = date_to_days(date);
    return true;
}

bool date_format_read(const DateFormat *format, const char *text, Stamp *stamp) {
    if (format->pattern && read_by_pattern(format, text, stamp)) return true;
    if (!format->pattern || format->order != ORDER_UNKNOWN) return stamp_parse(text, format->order, stamp);
    *stamp = (Stamp){0};
    return false;
}
