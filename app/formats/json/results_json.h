/* Figures, beside those of the baselines, in a JSON document. */
#pragma once

#include "app/core/trading/baselines.h"
#include "app/formats/json/document.h"

/* Adds the figures, the times and an object for each baseline to the open object. */
void summary_put_members(Json *json, const Summary *summary);

/* The same as an object of its own, or null. */
void summary_put_json(Json *json, const char *key, const Summary *summary);

/* An object, or null where it does not exist. */
void contribution_put_json(Json *json, const char *key, Contribution contribution);
