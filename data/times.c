#include "data/times.h"

#include <stdio.h>

#include "data/base/memory.h"
#include "data/c_locale.h"
#include "data/stamps.h"

static char *put_digits(char *text, int64_t value, int width, char after) {
    for (int i = width - 1; i >= 0; i--, value /= 10) text[i] = (char)('0' + value % 10);
    text[width] = after;
    return text + width + 1;
}

char *time_format(int64_t time, char text[TIME_TEXT_SIZE]) {
    Date date = date_from_days(time_to_days(time));
    int64_t within_day = time_since_midnight(time);
    int64_t seconds = within_day / MICROSECONDS_A_SECOND, fraction = within_day % MICROSECONDS_A_SECOND;
    char *end = put_digits(text, MAX(date.year, 0), 4, '-');
    end = put_digits(end, date.month, 2, '-');
    end = put_digits(end, date.day, 2, 'T');
    end = put_digits(end, seconds / 3600, 2, ':');
    end = put_digits(end, seconds / 60 % 60, 2, ':');
    end = put_digits(end, seconds % 60, 2, fraction ? '.' : 'Z');
    if (fraction) end = fraction % 1000 ? put_digits(end, fraction, 6, 'Z') : put_digits(end, fraction / 1000, 3, 'Z');
    *end = '\0';
    return text;
}

char *duration_format(int64_t microseconds, char text[TIME_TEXT_SIZE]) {
    static const struct {
        const char *name;
        double seconds;
    } UNITS[] = {{"day", 86400}, {"hour", 3600}, {"minute", 60}, {"second", 1}};
    double seconds = (double)microseconds / (double)MICROSECONDS_A_SECOND;
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(UNITS) && seconds < UNITS[unit].seconds) unit++;
    double count = seconds / UNITS[unit].seconds;
    locale_t previous = uselocale(c_locale());
    snprintf(text, TIME_TEXT_SIZE, "%.*g %s%s", count < 1000 ? 3 : 9, count < 1000 ? count : (double)(int64_t)count,
             UNITS[unit].name, count == 1 ? "" : "s");
    uselocale(previous);
    return text;
}

bool time_parse(const char *text, int64_t *time) {
    Stamp stamp;
    if (!stamp_parse(text, ORDER_UNKNOWN, &stamp) || !stamp.plain || stamp.clock.offset_kind == OFFSET_NAMED)
        return false;
    *time = stamp.days[__builtin_ctz(stamp.orders)] * MICROSECONDS_A_DAY + stamp.clock.microseconds -
            stamp.clock.offset * MICROSECONDS_A_SECOND;
    return true;
}
