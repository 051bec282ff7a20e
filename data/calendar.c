#include "data/calendar.h"

/* Years are counted from March, so that a leap day is the last of its year. */
enum { DAYS_IN_4_YEARS = 1461, DAYS_IN_400_YEARS = 146097, DAYS_BEFORE_1970 = 719468 };

static int64_t days_before_march_of(int64_t year) {
    return 365 * year + divide_down(year, 4) - divide_down(year, 100) + divide_down(year, 400);
}

bool date_is_valid(Date date) {
    static const int LENGTHS[] = {31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (date.month < 1 || date.month > 12 || date.day < 1 || date.day > LENGTHS[date.month - 1]) return false;
    return date.month != 2 || date.day < 29 || (date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0));
}

int64_t date_to_days(Date date) {
    int months_since_march = (date.month + 9) % 12;
    return days_before_march_of(date.year - (date.month < 3)) + (153 * months_since_march + 2) / 5 + date.day - 1 -
           DAYS_BEFORE_1970;
}

Date date_from_days(int64_t days) {
    days += DAYS_BEFORE_1970;
    int64_t cycle = divide_down(days, DAYS_IN_400_YEARS);
    /* In quarters of a day, a century and a year each have one length. */
    uint32_t of_cycle = 4 * (uint32_t)(days - cycle * DAYS_IN_400_YEARS) + 3,
             of_century = of_cycle % DAYS_IN_400_YEARS | 3;
    int64_t year = 400 * cycle + 100 * (int64_t)(of_cycle / DAYS_IN_400_YEARS) + of_century / DAYS_IN_4_YEARS;
    int day_of_year = (int)(of_century % DAYS_IN_4_YEARS / 4), months_since_march = (5 * day_of_year + 2) / 153;
    return (Date){(int)year + (months_since_march >= 10), (months_since_march + 2) % 12 + 1,
                  day_of_year - (153 * months_since_march + 2) / 5 + 1};
}

int64_t time_to_months(int64_t time) {
    Date date = date_from_days(time_to_days(time));
    return 12 * (int64_t)date.year + date.month - 1;
}

int64_t time_from_months(int64_t months) {
    int64_t year = divide_down(months, 12);
    return date_to_days((Date){(int)year, (int)(months - 12 * year) + 1, 1}) * MICROSECONDS_A_DAY;
}
