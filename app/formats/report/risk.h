/* The risk of an account, and how it moved with buy-and-hold. Ratios, volatility and alpha are yearly. */
#pragma once

#include "app/formats/report/track.h"

/* The bars that the rolling figures take: half a year's, or a third of a shorter track. */
size_t rolling_window(const Track *track);

/* Adds `risk`, `drawdowns`, `rolling` and `exposure` to the open object, for a track of two points or more. Each chart
 * has about `most_rows` at most. */
MUST_CHECK bool risk_put_members(Json *json, const Track *track, size_t window, size_t most_rows, Error *error);
