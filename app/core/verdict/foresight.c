#include "app/core/verdict/foresight.h"

#include <stdio.h>
#include <string.h>

#include "data/times.h"

static int64_t week_of(int64_t time) { return time_to_days(time) - time_to_weekday(time); }

int slice_of_bar(SliceKind kind, int64_t width, const Bars *bars, uint32_t bar) {
    int64_t time = bars->time[bar], before = bars->time[bar - (bar > 0)];
    bool starts_day = time_to_days(time) != time_to_days(before);
    switch (kind) {
    case AT_TIME_OF_DAY: return (int)(time_since_midnight(time) / width);
    case ON_WEEKDAY: return time_to_weekday(time);
    case ON_DAY_OF_MONTH: return date_from_days(time_to_days(time)).day - 1;
    case FIRST_OF_DAY: return starts_day - 1;
    case FIRST_OF_WEEK: return (starts_day && week_of(time) != week_of(before)) - 1;
    case FIRST_OF_MONTH:
        return (starts_day && date_from_days(time_to_days(time)).day <= time_to_days(time) - time_to_days(before)) - 1;
    default: return 0;
    }
}

bool leak_is_at(const Leak *leak, const Bars *bars, uint32_t bar) {
    return bars->time[bar] >= leak->from && bars->time[bar] <= leak->until &&
           slice_of_bar(leak->slice.kind, leak->slice.width, bars, bar) == leak->slice.number;
}

Range range_with_clues(const Bars *bars) {
    uint32_t first = 1, end = bars->count - MIN(bars->count, 2);
    while (first < end && !bars_in_universe(bars, first)) first++;
    while (first < end && !bars_in_universe(bars, end - 1)) end--;
    return (Range){first, end - MIN(first, end)};
}

Eras eras_of(const Bars *bars, Range range, int64_t since, uint32_t market_count) {
    Eras eras = {.since = since, .least_z = sqrt(25 + 2 * log(market_count))};
    for (uint64_t era = 0; era < ERAS; era++) eras.starts[era] = bars->time[range.first + era * range.count / ERAS];
    eras.starts[ERAS] = bars->time[range.first + range.count - 1] + 1;
    return eras;
}

/* No run of eras has a larger z than the root of the sum of all their squares, so most clues end here. */
static bool may_be_beyond_chance(const Eras *eras, const Foresight sums[ERAS]) {
    float squares = 0;
    for (int era = 0; era < ERAS; era++)
        squares += sums[era].products * sums[era].products / (sums[era].squared_products + 1e-30F);
    return squares > eras->least_z * eras->least_z;
}

bool eras_show_leak(const Eras *eras, const Foresight sums[ERAS], double most_real, Leak *leak) {
    leak->z = 0;
    if (!may_be_beyond_chance(eras, sums)) return false;
    for (int first = 0; first < ERAS; first++) {
        Foresight run = {0};
        for (const Foresight *era = sums + first; era < sums + ERAS; era++) {
            run = foresight_sum(run, *era);
            double z = fabs(foresight_z(run));
            if (z <= MAX(eras->least_z, leak->z) || fabs(foresight_correlation(run)) <= most_real) continue;
            leak->z = z;
            leak->correlation = foresight_correlation(run);
        }
    }
    /* Once it is proved, half as much shows that an era has it too. */
    leak->from = INT64_MAX;
    leak->until = INT64_MIN;
    for (int era = 0; leak->z > 0 && era < ERAS; era++) {
        if (foresight_correlation(sums[era]) * copysign(1, leak->correlation) <= most_real / 2) continue;
        leak->from = MIN(leak->from, eras->starts[era]);
        leak->until = eras->starts[era + 1] - 1;
    }
    return leak->z > 0 && leak->until >= eras->since;
}

bool history_shows_leak(const Eras *eras, const Foresight sums[ERAS], double most_real, Leak *leak) {
    Foresight all = {0};
    for (int era = 0; era < ERAS; era++) all = foresight_sum(all, sums[era]);
    leak->from = eras->starts[0];
    leak->until = eras->starts[ERAS] - 1;
    leak->correlation = foresight_correlation(all);
    leak->z = fabs(foresight_z(all));
    return fabs(leak->correlation) > most_real && leak->z > eras->least_z + 1 && leak->until >= eras->since;
}

static bool are_rivals(const Leak *a, const Leak *b) {
    bool is_one_source = a->clue == b->clue || MAX(a->clue, b->clue) <= CLUE_CALENDAR;
    return is_one_source &&
           (are_one_slice(a->slice, b->slice) || a->slice.kind == EVERY_BAR || b->slice.kind == EVERY_BAR);
}

void leaks_add(Leaks *leaks, Leak leak) {
    uint32_t count = 0;
    for (const Leak *old = leaks->of; old < leaks->of + leaks->count; old++)
        if (are_rivals(old, &leak) && old->z >= leak.z) return;
    for (const Leak *old = leaks->of; old < leaks->of + leaks->count; old++)
        if (!are_rivals(old, &leak)) leaks->of[count++] = *old;
    if (count == MOST_LEAKS && leaks->of[count - 1].z >= leak.z) return;
    uint32_t place = MIN(count, MOST_LEAKS - 1);
    leaks->count = place + 1;
    for (; place > 0 && leaks->of[place - 1].z < leak.z; place--) leaks->of[place] = leaks->of[place - 1];
    leaks->of[place] = leak;
}

ShortText shortened(const char *name) {
    ShortText start = {{0}};
    size_t length = strnlen(name, sizeof start.text - 1);
    while (length > 0 && (name[length] & 0xc0) == 0x80) length--;
    memcpy(start.text, name, length);
    return start;
}

static ShortText slice_name(Slice slice) {
    static const char *const WEEKDAYS[] = {"Mon", "Tues", "Wednes", "Thurs", "Fri", "Satur", "Sun"};
    static const char *const PERIODS[] = {"day", "week", "month"};
    ShortText name = {""};
    int minutes = (int)(slice.number * slice.width / (60 * MICROSECONDS_A_SECOND));
    if (slice.kind == AT_TIME_OF_DAY)
        snprintf(name.text, sizeof name.text, "at %02d:%02d UTC", minutes / 60, minutes % 60);
    else if (slice.kind == ON_WEEKDAY)
        snprintf(name.text, sizeof name.text, "on %sdays", WEEKDAYS[slice.number]);
    else if (slice.kind == ON_DAY_OF_MONTH)
        snprintf(name.text, sizeof name.text, "on day %d of the month", slice.number + 1);
    else if (slice.kind != EVERY_BAR)
        snprintf(name.text, sizeof name.text, "that start a %s", PERIODS[slice.kind - FIRST_OF_DAY]);
    return name;
}

static bool covers_history(const Leak *leak, const Bars *bars) {
    Range range = range_with_clues(bars);
    return leak->from <= bars->time[range.first] && leak->until >= bars->time[range.first + range.count - 1];
}

/* Such as "in AAA, in the 400 bars at 00:00 UTC from 2015-01-05 to 2019-12-31". */
static void describe_place(const Leak *leak, const Bars *bars, char *text, size_t size) {
    char slice[80] = "", span[40] = "", from[TIME_TEXT_SIZE], until[TIME_TEXT_SIZE];
    if (bars && leak->slice.kind != EVERY_BAR) {
        double count = 0;
        Leak shown = *leak;
        if (covers_history(leak, bars)) shown.from = INT64_MIN, shown.until = INT64_MAX;
        for (uint32_t bar = 0; bar < bars->count; bar++) count += leak_is_at(&shown, bars, bar);
        snprintf(slice, sizeof slice, ", in the %.16s bars %s", format_count(count).text, slice_name(leak->slice).text);
    }
    if (bars && !covers_history(leak, bars))
        snprintf(span, sizeof span, " from about %.10s to %.10s", time_format(leak->from, from),
                 time_format(leak->until, until));
    snprintf(text, size, "in %s%s%s", bars ? shortened(bars->market).text : "the markets' mean", slice, span);
}

/* For each clue: how a sentence starts, what mostly causes it, and the cure. */
static const struct {
    const char *subject, *cause, *cure;
} TEXTS[CLUE_COUNT] = {
    [CLUE_BODY] = {"the move from open to close foretells",
                   "as when prices are smoothed, or open in the middle of the previous body like Heikin-Ashi bars",
                   "Use prices that were really traded."},
    [CLUE_GAP] = {"the move from the close before foretells", "as when bars are smoothed, or out of order",
                  "Use prices that were really traded, each with its real date and time."},
    [CLUE_RANGE] = {"the high and low foretell", "as when a bar holds its whole day, week or month",
                    "Drop or mend those bars."},
    [CLUE_CALENDAR] = {"the time alone foretells", "as when bids dip at a rollover, or a payout is not adjusted for",
                       "Use adjusted prices, midway between the bid and the ask."},
    [CLUE_COLUMN] = {"the column", "so it seems to leak the future",
                     "Move each value to the first bar at whose close it was known."},
    [CLUE_MARKET] = {"the latest return of",
                     "so their stamps seem to differ, as with two time zones, or one file stamped at each bar's end",
                     "Put the files on one clock."},
};

void leak_describe(const Leak *leak, const Bars *bars, char *text, size_t size) {
    char place[180], name[60] = "", ahead[32] = "bar";
    describe_place(leak, bars, place, sizeof place);
    if (leak->name) snprintf(name, sizeof name, " \"%s\" foretells", shortened(leak->name).text);
    if (leak->horizon > 1) snprintf(ahead, sizeof ahead, "%u bars", leak->horizon);
    snprintf(text, size, "%s, %s%s the return of the next %s (a correlation of %.2f), %s", place,
             TEXTS[leak->clue].subject,
             leak->clue == CLUE_MARKET && !leak->name ? " the markets' mean foretells" : name, ahead, leak->correlation,
             TEXTS[leak->clue].cause);
}

const char *leak_cure(const Leak *leak) { return TEXTS[leak->clue].cure; }
