/* Settings as the JSON object that is stored with a run. They read back exactly. */
#pragma once

#include "app/formats/json/document.h"
#include "app/workflow/settings/settings.h"

/* Those that are stored, and that the model takes. */
void settings_put_json(Json *json, const char *key, const Settings *settings);

MUST_CHECK bool settings_append_stored(Buffer *text, const Settings *settings, Error *error);

/* The defaults of the run's model, and over them its stored settings. So a new setting's default must be the old
 * behaviour. */
MUST_CHECK bool settings_parse_stored(const char *text, Settings *settings, Error *error);
