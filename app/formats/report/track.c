#include "app/formats/report/track.h"

#include "app/formats/report/chart.h"
#include "data/base/memory.h"

bool track_of_curves(Track *track, const Curve *own, const Curve *const baselines[BASELINE_COUNT], Error *error) {
    *track = (Track){0};
    TRY(ALLOCATE(track->points, own->count, error));
    track->count = own->count;
    for (uint32_t i = 0; i < own->count; i++) {
        TrackPoint *point = &track->points[i];
        *point =
            (TrackPoint){own->time[i], equity_log(own->equity[i]), .net = own->position[i], .gross = own->gross[i]};
        for (int b = 0; b < BASELINE_COUNT; b++)
            point->baselines[b] = baselines[b] ? equity_log(baselines[b]->equity[i]) : NAN;
    }
    return true;
}

bool track_of_comparison(Track *track, const Comparison *comparison, Error *error) {
    const Curve *baselines[BASELINE_COUNT];
    for (int b = 0; b < BASELINE_COUNT; b++)
        baselines[b] = comparison->baselines[b].parts ? replay_curve(&comparison->baselines[b]) : NULL;
    return track_of_curves(track, replay_curve(&comparison->own), baselines, error);
}

void track_destroy(Track *track) {
    memory_free(track->points);
    *track = (Track){0};
}

/* Each is [month, log return, that of buy-and-hold]. */
static void put_months(Json *json, const Track *track) {
    const TrackPoint *before = &(TrackPoint){0};
    json_begin_array(json, "months");
    for (size_t i = 1; i < track->count && isfinite(before->equity); i++) {
        const TrackPoint *point = &track->points[i];
        int64_t month = time_to_months(point->time);
        if (i + 1 < track->count && time_to_months(point[1].time) == month) continue;
        json_begin_array(json, NULL);
        json_put_integer(json, NULL, month);
        put_rounded(json, round_to(point->equity - before->equity, 1e6));
        put_rounded(json,
                    round_to(point->baselines[BASELINE_BUY_AND_HOLD] - before->baselines[BASELINE_BUY_AND_HOLD], 1e6));
        json_end_array(json);
        before = point;
    }
    json_end_array(json);
}

/* The columns are those that page/accounts.js names. */
void track_put_members(Json *json, const Track *track, size_t most_rows) {
    bool has_all_baselines = !isnan(track->points->baselines[BASELINE_EQUAL_WEIGHT]);
    Chart chart = {.width = has_all_baselines ? 8 : 6};
    double peak = 0, held_peak = 0;
    for (const TrackPoint *point = track->points; point < track->points + track->count; point++) {
        double held = point->baselines[BASELINE_BUY_AND_HOLD];
        peak = fmax(peak, point->equity);
        held_peak = fmax(held_peak, held);
        chart_add(&chart, (double[]){milliseconds_of(point->time), round_to(point->equity, 1e6),
                                     round_to(expm1(point->equity - peak), 1e6), round_to(point->net, 100),
                                     round_to(held, 1e6), round_to(expm1(held - held_peak), 1e6),
                                     round_to(point->baselines[BASELINE_EQUAL_WEIGHT], 1e6),
                                     round_to(point->baselines[BASELINE_TREND], 1e6)});
    }
    json_put_integer(json, "bars", (int64_t)track->count);
    put_months(json, track);
    chart_put_json(json, "rows", &chart, most_rows);
}
