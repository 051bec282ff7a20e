#include "app/formats/json/results_json.h"

#include <math.h>

static void put_figures(Json *json, const Figures *figures) {
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        json_put_number(json, FIGURE_NAMES[figure], figures->of[figure]);
}

static void put_time(Json *json, const char *key, const Summary *summary, int64_t time) {
    if (summary->exists)
        json_put_time(json, key, time);
    else
        json_put_null(json, key);
}

void summary_put_members(Json *json, const Summary *summary) {
    put_figures(json, &summary->figures);
    put_time(json, "first_time", summary, summary->first_time);
    put_time(json, "last_time", summary, summary->last_time);
    for (Baseline baseline = 0; baseline < BASELINE_COUNT; baseline++) {
        if (baseline != BASELINE_BUY_AND_HOLD && isnan(summary->baselines[baseline].of[FIGURE_BARS])) continue;
        json_begin_object(json, BASELINE_KEYS[baseline]);
        put_figures(json, &summary->baselines[baseline]);
        json_end_object(json);
    }
}

void summary_put_json(Json *json, const char *key, const Summary *summary) {
    if (!summary->exists) {
        json_put_null(json, key);
        return;
    }
    json_begin_object(json, key);
    summary_put_members(json, summary);
    json_end_object(json);
}

void contribution_put_json(Json *json, const char *key, Contribution contribution) {
    if (isnan(contribution.profit)) {
        json_put_null(json, key);
        return;
    }
    json_begin_object(json, key);
    json_put_number(json, "profit", contribution.profit);
    json_put_number(json, "costs_paid", contribution.costs_paid);
    json_put_number(json, "trades", contribution.trades);
    json_put_number(json, "exposure", contribution.exposure);
    json_end_object(json);
}
