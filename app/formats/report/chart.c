#include "app/formats/report/chart.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "data/base/memory.h"

void chart_add(Chart *chart, const double *row) { buffer_append(&chart->values, row, chart->width * sizeof *row); }

static size_t row_count(const Chart *chart) { return chart->values.size / (chart->width * sizeof(double)); }

static double value_at(const Chart *chart, size_t row, size_t column) {
    return ((const double *)chart->values.bytes)[row * chart->width + column];
}

double round_to(double value, double parts_of_one) { return round(value * parts_of_one) / parts_of_one; }

void put_rounded(Json *json, double value) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.*g", fabs(value) >= 1e7 ? 16 : 8, value + 0);
    json_put_number(json, NULL, strtod(digits, NULL));
}

static void put_row(Json *json, const Chart *chart, size_t index) {
    json_begin_array(json, NULL);
    for (size_t column = 0; column < chart->width; column++) put_rounded(json, value_at(chart, index, column));
    json_end_array(json);
}

static void put_extremes(Json *json, const Chart *chart, size_t first, size_t end) {
    size_t lowest[WIDEST_CHART], highest[WIDEST_CHART];
    for (size_t column = 1; column < chart->width; column++) {
        lowest[column] = highest[column] = first;
        for (size_t i = first + 1; i < end; i++) {
            double value = value_at(chart, i, column);
            if (!isnan(value) && !(value >= value_at(chart, lowest[column], column))) lowest[column] = i;
            if (!isnan(value) && !(value <= value_at(chart, highest[column], column))) highest[column] = i;
        }
    }
    for (size_t i = first; i < end; i++) {
        bool kept = i == 0 || i + 1 == row_count(chart);
        for (size_t column = 1; column < chart->width; column++) kept |= i == lowest[column] || i == highest[column];
        if (kept) put_row(json, chart, i);
    }
}

void chart_put_json(Json *json, const char *key, Chart *chart, size_t most) {
    size_t count = row_count(chart), stretches = count <= most ? count : MAX(most / (2 * (chart->width - 1)), 1);
    json->failed |= chart->values.failed;
    json_begin_array(json, key);
    for (size_t i = 0; i < stretches; i++)
        put_extremes(json, chart, i * count / stretches, (i + 1) * count / stretches);
    json_end_array(json);
    buffer_destroy(&chart->values);
}
