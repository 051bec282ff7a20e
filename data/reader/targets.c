#include <math.h>

#include "data/base/memory.h"
#include "data/reader/csv_file.h"
#include "data/reader/reader.h"

/* A target that falls between two bars is acted on at the later one, so it can never be early. */
static bool spread_targets(Series *series, const ReadWarnings *warnings, const Bars *bars, double *targets,
                           Error *error) {
    const double *values = series->fields[ROLE_CLOSE].values;
    for (size_t row = 0; row < series->count; row++)
        if (isnan(values[row])) return FAIL_AT(warnings, series->place[row], error, "the target is missing");
    if (is_daily_step(bars_typical_step(bars))) series_keep_dates(series);
    TRY(series_sort(series, error));
    size_t row = 0;
    bool meets_a_bar = false;
    for (uint32_t t = 0; t < bars->count; t++) {
        while (row < series->count && series->time[row] <= bars->time[t]) row++;
        targets[t] = row ? values[row - 1] : 0;
        meets_a_bar |= row && series->time[row - 1] == bars->time[t];
    }
    return meets_a_bar ||
           FAIL(error, "no time in %s is that of a bar of %s; write them as evotrade inspect --bars does",
                warnings->origins->name, bars->market);
}

/* A lost row would be a lost trade. */
static bool check_rows(const SeriesList *list, const ReadWarnings *warnings, Error *error) {
    static const Flaw LOST_ROWS[] = {FLAW_SHORT_ROW, FLAW_TEXT_ROW};
    for (size_t i = 0; i < COUNT_OF(LOST_ROWS); i++) {
        Tally tally = warnings->tallies[LOST_ROWS[i]];
        if (tally.count) return FAIL_AT(warnings, tally.first, error, "the row is not a time and a target");
    }
    return list->count == 1 || FAIL(error, "%s should hold the targets of one market", warnings->origins->name);
}

bool read_targets(const char *path, const Bars *bars, double *targets, Error *error) {
    Choices choices = {.picks[ROLE_CLOSE] = "target", .dates = ANY_DATE_FORMAT};
    Contents file = {0};
    ByteStream *stream = byte_stream_open(path, error);
    bool ok = stream && csv_file_read(stream, &choices, &file, error);
    if (!ok) error_add_context(error, "targets need a header and rows of time,target");
    ok = ok && check_rows(&file.list, &file.warnings, error);
    if (ok) series_settle_times(file.list.items, &choices.zone);
    ok = ok && spread_targets(file.list.items, &file.warnings, bars, targets, error);
    byte_stream_close(stream);
    contents_destroy(&file);
    return ok;
}
