/* What `predict` found, for a person to read. */
#pragma once

#include "app/core/prediction/forecast.h"
#include "app/formats/text/page.h"

/* `label` names the strategy, such as "run 3". */
void page_forecast(Page *page, const Forecast *forecast, const char *label);
