#include "app/formats/report/chart.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "data/base/memory.h"
#include "data/times.h"

enum { MAX_WIDTH = 8 };

bool chart_add(Chart *chart, const double *row, Error *error) {
    if (chart->width > MAX_WIDTH) return FAIL(error, "a chart has at most %d columns", MAX_WIDTH);
    TRY(RESERVE(chart->values, chart->capacity, (chart->count + 1) * chart->width, error));
    memcpy(chart_row(chart, chart->count++), row, chart->width * sizeof *row);
    return true;
}

void chart_destroy(Chart *chart) {
    memory_free(chart->values);
    *chart = (Chart){.width = chart->width};
}

void put_rounded(Json *json, double value) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.*g", fabs(value) >= 1e7 ? 16 : 8, value + 0);
    json_put_raw(json, NULL, isfinite(value) ? digits : "null");
}

static void put_row(Json *json, const Chart *chart, size_t index) {
    json_begin_array(json, NULL);
    for (size_t column = 0; column < chart->width; column++) put_rounded(json, chart_row(chart, index)[column]);
    json_end_array(json);
}

static void put_extremes(Json *json, const Chart *chart, size_t first, size_t end) {
    size_t lowest[MAX_WIDTH], highest[MAX_WIDTH];
    for (size_t column = 1; column < chart->width; column++) {
        lowest[column] = highest[column] = first;
        for (size_t i = first + 1; i < end; i++) {
            double value = chart_row(chart, i)[column];
            if (!isnan(value) && !(value >= chart_row(chart, lowest[column])[column])) lowest[column] = i;
            if (!isnan(value) && !(value <= chart_row(chart, highest[column])[column])) highest[column] = i;
        }
    }
    for (size_t i = first; i < end; i++) {
        bool kept = i == 0 || i + 1 == chart->count;
        for (size_t column = 1; column < chart->width; column++) kept |= i == lowest[column] || i == highest[column];
        if (kept) put_row(json, chart, i);
    }
}

void chart_put_json(Json *json, const char *key, const Chart *chart, size_t most) {
    size_t stretches = chart->count <= most ? chart->count : MAX(most / (2 * (chart->width - 1)), 1);
    json_begin_array(json, key);
    for (size_t i = 0; i < stretches; i++)
        put_extremes(json, chart, i * chart->count / stretches, (i + 1) * chart->count / stretches);
    json_end_array(json);
}

bool read_milliseconds(const char *time, double *milliseconds, Error *error) {
    int64_t microseconds;
    if (!time_parse(time, &microseconds)) return FAIL(error, "the database is damaged: \"%s\" is not a time", time);
    *milliseconds = (double)microseconds / 1000;
    return true;
}
