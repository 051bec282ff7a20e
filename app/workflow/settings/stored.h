/* Settings as the JSON object that is stored with a run. They read back exactly. */
#pragma once

#include "app/cli/output/json.h"
#include "app/workflow/settings/json_reader.h"
#include "app/workflow/settings/settings.h"

/* The stored settings of one section of the table, or all of them for NULL. */
void settings_put_json(Json *json, const char *key, const Settings *settings, const char *section);

/* A setting that the object lacks is left as it is; so a new setting's default must be the old behaviour. */
MUST_CHECK bool settings_read_json(json_t *object, const char *section, Settings *settings, Error *error);

/* The defaults, and over them a run's stored settings. */
MUST_CHECK bool settings_parse_stored(const char *text, Settings *settings, Error *error);
