/* The pages that the build makes from the tables of commands and settings. */
#pragma once

#include <string.h>

#include "app/cli/commands/help.h"

void write_man_page(Buffer *page, const Settings *defaults);
void write_completion(Buffer *page, const Settings *defaults);
void write_reference(Buffer *page, const Settings *defaults);

/* Appends the commands whose help shows a setting, or "every command". */
void list_commands_of(const Setting *setting, Buffer *text);

static inline bool starts_section(const Setting *setting) {
    return setting == SETTINGS || strcmp(setting[-1].section, setting->section) != 0;
}
