/* What `predict` found, as JSON and as tables. */
#pragma once

#include "app/core/prediction/forecast.h"
#include "app/formats/frames/frame.h"
#include "app/formats/json/document.h"

/* Adds to the open object. */
void forecast_put_members(Json *json, const Forecast *forecast);

/* Each has a row for each market, with the keys of the JSON as its columns. The second is for a forecast with orders.
 */
void forecast_fill_markets(Frame *frame, const Forecast *forecast);
void forecast_fill_orders(Frame *frame, const Forecast *forecast);
