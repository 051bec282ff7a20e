/* The pages that the build makes from the tables of commands and settings. */
#pragma once

#include <string.h>

#include "app/cli/commands.h"
#include "app/workflow/settings/settings.h"

void write_man_page(Buffer *page);
void write_completion(Buffer *page);
void write_reference(Buffer *page);

bool lists_setting(const Command *command, const Setting *setting);

/* Appends the commands whose help shows a setting, or "every command". */
void list_commands_of(const Setting *setting, Buffer *text);

static inline bool starts_section(const Setting *setting) {
    return setting == SETTINGS || strcmp(setting[-1].section, setting->section) != 0;
}
